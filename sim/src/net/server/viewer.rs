//! Decides what one client may see of one tick.

use std::cell::OnceCell;

use glam::Vec3;
use nextthink_core::Entity;
use nextthink_core::engine::{CHUNK_ROWS, Place};

use super::circles::{Circle, TagColumns, Tags};
use super::settings::Settings;
use super::table::Table;
use crate::net::field::Scope;
use crate::net::terms::{Audience, ClientId, Team};
use crate::snapshot::Snapshot;
use crate::space::outlook::Outlook;
use crate::space::{Position, Space};

pub type Filter = dyn Fn(ClientId, Entity, &Snapshot) -> bool + Send + Sync;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Range {
    #[default]
    Beyond,
    /// Near enough to stay in view.
    Margin,
    /// Near enough to come into view.
    Within,
}

/// How far each row is from an eye. It belongs to a worker.
#[derive(Default)]
pub struct Nearby {
    ranges: Vec<Range>,
    /// The rows that were not beyond.
    places: Vec<Place>,
}

impl Nearby {
    pub fn survey(&mut self, table: &Table, eye: Option<Vec3>, radii: [f32; 2]) {
        let Self { ranges, places } = self;
        // Only a panic in a filter leaves any.
        places.drain(..).for_each(|place| ranges[offset(place)] = Range::Beyond);
        ranges.resize(ranges.len().max(table.pages.len() * CHUNK_ROWS), Range::Beyond);
        if let Some(eye) = eye {
            table.snapshot().extra().index.census(eye, radii, |place, is_within| {
                ranges[offset(place)] = if is_within { Range::Within } else { Range::Margin };
                places.push(place);
            });
        }
    }

    /// The rows that are near enough to come into view, and have not been dealt with.
    pub fn take_the_rest(&mut self) -> Vec<Place> {
        let (Self { ranges, places }, mut count) = (self, 0);
        for position in 0..places.len() {
            places[count] = places[position];
            count +=
                usize::from(std::mem::take(&mut ranges[offset(places[count])]) == Range::Within);
        }
        let rest = places[..count].to_vec();
        places.clear();
        rest
    }

    /// The row's range, which then counts as beyond: it has been dealt with.
    #[inline]
    pub fn take(&mut self, place: Place) -> Range {
        std::mem::take(&mut self.ranges[offset(place)])
    }
}

#[inline(always)]
fn offset(place: Place) -> usize {
    place.chunk().index() * CHUNK_ROWS + place.row()
}

pub struct Viewer<'a> {
    pub table: &'a Table,
    pub client: ClientId,
    pub team: Option<Team>,
    pub eye: Option<Vec3>,
    /// Ascending.
    pub also: &'a [Entity],
    pub filter: Option<&'a Filter>,
    pub settings: &'a Settings,
    /// Sight and hearing, once they are needed.
    pub outlooks: [OnceCell<Outlook<'a>>; 2],
}

impl<'a> Viewer<'a> {
    pub fn circles(&self) -> impl Iterator<Item = Circle> + use<> {
        [Circle::Everyone, Circle::Owner(self.client)]
            .into_iter()
            .chain(self.team.map(Circle::Team))
    }

    #[inline]
    pub fn tags(&self, place: Place) -> Tags {
        let chunk = self.table.snapshot().chunk(place.chunk()).expect("it is replicated");
        TagColumns::of(chunk).at(place.row())
    }

    #[inline]
    pub fn scope(&self, tags: Tags) -> Scope {
        match (tags.owner == Some(self.client), tags.team.is_some() && tags.team == self.team) {
            (true, _) => Scope::Owner,
            (false, true) => Scope::Team,
            (false, false) => Scope::Everyone,
        }
    }

    /// Whether the entity is meant for this client wherever it is.
    #[inline]
    pub fn is_addressed(&self, entity: Entity, tags: Tags) -> bool {
        self.is_added(entity) || tags.circle().is_some_and(|it| self.circles().any(|own| own == it))
    }

    #[inline]
    pub fn is_added(&self, entity: Entity) -> bool {
        self.also.binary_search(&entity).is_ok()
    }

    #[inline]
    pub fn allows(&self, entity: Entity) -> bool {
        self.filter.is_none_or(|filter| filter(self.client, entity, self.table.snapshot()))
    }

    /// Whether an entity that is near enough is also in the set that its audience asks for.
    #[inline]
    pub fn senses(&self, audience: Audience, place: Place) -> bool {
        let snapshot = self.table.snapshot();
        audience == Audience::Radius
            || (self.outlook(audience).zip(snapshot.lookup::<Position>().at(place)))
                .is_some_and(|(outlook, at)| outlook.has(at.0, || snapshot.lookup().at(place)))
    }

    pub fn outlook(&self, audience: Audience) -> Option<&Outlook<'a>> {
        let (snapshot, eye) = (self.table.snapshot(), self.eye?);
        let [sight, hearing] = &self.outlooks;
        match audience {
            Audience::Sight => Some(sight.get_or_init(|| Outlook::sight(snapshot.level(), eye))),
            Audience::Hearing => {
                Some(hearing.get_or_init(|| Outlook::hearing(snapshot.level(), eye)))
            }
            _ => None,
        }
    }
}
