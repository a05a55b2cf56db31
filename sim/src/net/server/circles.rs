//! The entities whose audience does not depend on place, and which of them have changed lately.

use std::collections::VecDeque;

use hashbrown::{HashMap, HashSet};
use nextthink_core::Entity;
use nextthink_core::engine::Chunk;

use crate::net::field::Stamp;
use crate::net::terms::{Audience, ClientId, Owner, Team};

/// A set of clients.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Circle {
    Everyone,
    Team(Team),
    Owner(ClientId),
}

/// The components that say who gets an entity.
#[derive(Clone, Copy, PartialEq)]
pub struct Tags {
    pub audience: Audience,
    pub owner: Option<ClientId>,
    pub team: Option<Team>,
}

/// Those of a chunk that has an audience. The other two may be empty.
#[derive(Clone, Copy)]
pub struct TagColumns<'a>(&'a [Audience], &'a [Owner], &'a [Team]);

impl<'a> TagColumns<'a> {
    #[inline]
    pub fn of(chunk: &'a Chunk) -> Self {
        let audiences = chunk.column().unwrap_or_default();
        Self(audiences, chunk.column().unwrap_or_default(), chunk.column().unwrap_or_default())
    }

    #[inline]
    pub fn at(&self, row: usize) -> Tags {
        let (owner, team) = (self.1.get(row).map(|it| it.0), self.2.get(row).copied());
        Tags { audience: self.0[row], owner, team }
    }

    /// Whether any row may be in a circle.
    pub fn has_circles(&self) -> bool {
        self.0.iter().fold(false, |any, audience| any | !audience.is_spatial())
    }

    /// Whether the rows that both have are sure to be equal.
    pub fn is_like(&self, other: &Self) -> bool {
        fn is_like<T: PartialEq>(a: &[T], b: &[T]) -> bool {
            let are_equal = || a.iter().zip(b).fold(true, |all, (a, b)| all & (a == b));
            a.is_empty() == b.is_empty() && (std::ptr::eq(a, b) || are_equal())
        }
        is_like(self.0, other.0) && is_like(self.1, other.1) && is_like(self.2, other.2)
    }
}

impl Tags {
    #[inline]
    pub fn circle(&self) -> Option<Circle> {
        match self.audience {
            Audience::Everyone => Some(Circle::Everyone),
            Audience::Team => self.team.map(Circle::Team),
            Audience::Owner => self.owner.map(Circle::Owner),
            Audience::Nobody | Audience::Radius | Audience::Sight | Audience::Hearing => None,
        }
    }
}

#[derive(Clone, Copy)]
pub enum Happening {
    Joined,
    Changed,
    Left,
}

#[derive(Default)]
struct Members {
    all: HashSet<Entity>,
    /// Oldest first.
    journal: VecDeque<(Stamp, Entity)>,
}

#[derive(Default)]
pub struct Circles {
    members: HashMap<Circle, Members>,
    /// The circles that each tick added to.
    touched: VecDeque<(Stamp, Circle)>,
}

impl Circles {
    pub fn note(&mut self, stamp: Stamp, (circle, entity, happening): (Circle, Entity, Happening)) {
        let Members { all, journal } = self.members.entry(circle).or_default();
        match happening {
            Happening::Joined => _ = all.insert(entity),
            Happening::Changed => {}
            Happening::Left => _ = all.remove(&entity),
        }
        if journal.back().is_none_or(|&(last, _)| last < stamp) {
            self.touched.push_back((stamp, circle));
        }
        journal.push_back((stamp, entity));
    }

    pub fn forget_up_to(&mut self, stamp: Stamp) {
        while let Some((_, circle)) = self.touched.pop_front_if(|it| it.0 <= stamp) {
            let Some(Members { all, journal }) = self.members.get_mut(&circle) else { continue };
            journal.drain(..journal.partition_point(|it| it.0 <= stamp));
            if all.is_empty() && journal.is_empty() {
                self.members.remove(&circle);
            }
        }
    }

    pub fn members(&self, circle: Circle) -> impl Iterator<Item = Entity> {
        self.members.get(&circle).into_iter().flat_map(|it| &it.all).copied()
    }

    /// Those that have joined, changed or left after `stamp`, perhaps with repeats.
    pub fn touched_after(&self, circle: Circle, stamp: Stamp) -> impl Iterator<Item = Entity> {
        let journal = self.members.get(&circle).into_iter().map(|it| &it.journal);
        journal
            .flat_map(move |it| it.range(it.partition_point(|it| it.0 <= stamp)..))
            .map(|it| it.1)
    }
}
