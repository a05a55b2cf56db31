//! Routines that have not started, and the ways to combine them.

use std::sync::Arc;

use super::locals::{Locals, Routine};
use crate::StateHash;

/// Plans and races are walked by recursion.
pub const MOST_NESTING: usize = 64;

/// Routines to be run, combined through [`IntoPlan`]. Clones share it, and each run of a routine in
/// it starts from a fresh copy of that routine's locals.
#[derive(Clone, Debug, StateHash)]
pub struct Plan(pub(super) Arc<Node>);

#[derive(Clone, Debug, StateHash)]
pub enum Node {
    Routine(Locals),
    Wait(u64),
    /// With the depth of its nesting.
    Group(Grouping, Vec<Plan>, usize),
}

#[derive(Clone, Copy, Debug, PartialEq, StateHash)]
pub enum Grouping {
    Sequence,
    Race,
    /// Of its one part, so many times.
    Repeat(u64),
}

/// A plan that does nothing for `ticks` ticks. Race it against another to give that a time limit.
pub fn wait(ticks: u64) -> Plan {
    Plan(Arc::new(Node::Wait(ticks)))
}

/// A [`Routine`] or a [`Plan`].
///
/// # Panics
///
/// The combinators panic if they are nested more than 64 deep. A chain of one, such as
/// `a.then(b).then(c)`, is not nested.
#[diagnostic::on_unimplemented(message = "`{Self}` is neither a `Routine` nor a `Plan`")]
pub trait IntoPlan: Sized {
    /// The plan of just this.
    fn into_plan(self) -> Plan;

    /// Runs this and, as soon as it has ended, `next`.
    fn then(self, next: impl IntoPlan) -> Plan {
        self.into_plan().join(Grouping::Sequence, next.into_plan())
    }

    /// Runs both, this one first in each tick, until either ends. The other is then cancelled.
    fn race(self, rival: impl IntoPlan) -> Plan {
        self.into_plan().join(Grouping::Race, rival.into_plan())
    }

    /// Runs this `count` times over, starting it at most once in a tick.
    fn times(self, count: u64) -> Plan {
        Plan::group(Grouping::Repeat(count), vec![self.into_plan()])
    }

    /// Runs this over and over, starting it at most once in a tick.
    fn repeat(self) -> Plan {
        self.times(u64::MAX)
    }
}

impl IntoPlan for Plan {
    fn into_plan(self) -> Plan {
        self
    }
}

impl<R: Routine> IntoPlan for R {
    fn into_plan(self) -> Plan {
        Plan(Arc::new(Node::Routine(Locals::new(self))))
    }
}

impl Plan {
    pub(super) fn group(grouping: Grouping, parts: Vec<Self>) -> Self {
        let depth = parts.iter().map(Self::depth_inside_a_group).max().unwrap_or(1);
        Self(Arc::new(Node::Group(grouping, parts, depth)))
    }

    /// A long chain of one combinator stays flat.
    fn join(mut self, grouping: Grouping, other: Self) -> Self {
        if matches!(*self.0, Node::Group(own, ..) if own == grouping)
            && let Node::Group(_, parts, depth) = Arc::make_mut(&mut self.0)
        {
            *depth = other.depth_inside_a_group().max(*depth);
            parts.push(other);
            return self;
        }
        Self::group(grouping, vec![self, other])
    }

    fn depth_inside_a_group(&self) -> usize {
        let depth = if let Node::Group(.., depth) = *self.0 { depth + 1 } else { 1 };
        assert!(depth <= MOST_NESTING, "a plan is nested more than {MOST_NESTING} deep");
        depth
    }

    /// The part of a sequence or repeat that runs after `done` others.
    pub(super) fn part(&self, done: u64) -> Option<&Self> {
        match &*self.0 {
            Node::Group(Grouping::Repeat(count), parts, _) if done < *count => parts.first(),
            Node::Group(Grouping::Sequence, parts, _) => parts.get(usize::try_from(done).ok()?),
            _ => None,
        }
    }

    pub(super) fn is_repeat(&self) -> bool {
        matches!(*self.0, Node::Group(Grouping::Repeat(_), ..))
    }
}
