//! One world, quantised. All clients' packets are made from it.

use std::sync::Arc;

use glam::DVec3;
use hashbrown::HashMap;
use nextthink_core::engine::{Chunk, ChunkId, Place, pick_mut};
use nextthink_core::{Disabled, Entity, WorldState};
use nextthink_jobs::{Crew, Timings};

use super::circles::{Circles, Happening, TagColumns};
use super::notes::{Occasion, PlacedEffect, Recent};
use super::page::{NumberedClass, Page, Step, Work};
use crate::net::class::{CHANGED, ClassKey, NetClass, TELEPORT, TELEPORT_BITS};
use crate::net::control::{ToClient, encode};
use crate::net::field::{Stamp, VALUE_BITS};
use crate::net::protocol::{Capture, Protocol};
use crate::net::schema::Schema;
use crate::net::terms::Audience;
use crate::snapshot::Snapshot;
use crate::worlds::{Origin, WorldId};

/// Something could not be sent as it is.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "cannot send `{what}`{}: {problem}{}",
    entity.map(|it| format!(" of entity {it}")).unwrap_or_default(),
    if *others > 0 { format!(" (and {others} more)") } else { String::new() }
)]
#[non_exhaustive]
pub struct Unsendable {
    /// Whose it is, unless it is a message.
    pub entity: Option<Entity>,
    /// The component and its field, or the message.
    pub what: String,
    /// What is wrong with it.
    pub problem: String,
    /// How many other values of the tick could not be sent.
    pub others: usize,
}

impl Unsendable {
    pub(super) fn message(name: &str, problem: String) -> Self {
        Self { entity: None, what: name.into(), problem, others: 0 }
    }
}

pub struct Table {
    world: WorldId,
    pub stamp: Stamp,
    snapshot: Option<nextthink_core::engine::Arc<Snapshot>>,
    /// By chunk.
    pub pages: Vec<Page>,
    pub circles: Circles,
    pub recent: Recent,
    classes: HashMap<ClassKey, NumberedClass>,
    changed: Vec<ChunkId>,
    work: Vec<Work>,
    timings: [Timings; 2],
}

impl Table {
    pub fn new(world: WorldId) -> Self {
        let (stamp, snapshot, pages, circles, recent, classes, changed, work, timings) =
            Default::default();
        Self { world, stamp, snapshot, pages, circles, recent, classes, changed, work, timings }
    }

    #[inline]
    pub fn snapshot(&self) -> &Snapshot {
        self.snapshot.as_ref().expect("a table is made for a tick")
    }

    pub fn has(&self, snapshot: &Snapshot) -> bool {
        self.snapshot.as_deref().is_some_and(|own| std::ptr::eq(own, snapshot))
    }

    pub fn origin(&self) -> DVec3 {
        self.snapshot().resource::<Origin>().map_or(DVec3::ZERO, |origin| origin.0)
    }

    /// Where the entity is, if it is replicated.
    #[inline]
    pub fn place(&self, entity: Entity) -> Option<Place> {
        self.snapshot().place(entity).filter(|it| self.pages[it.chunk().index()].class.is_some())
    }

    /// Drops the news that every client has been sent.
    pub fn forget_up_to(&mut self, stamp: Stamp) {
        self.circles.forget_up_to(stamp);
        self.recent.forget_up_to(stamp);
    }

    pub fn record(
        &mut self,
        capture: Capture,
        (protocol, schema): (&Protocol, &Schema),
        crew: &Crew,
    ) -> Result<(), Unsendable> {
        let (Capture { snapshot, is_resimulated, effects, faults, .. }, nothing) =
            (capture, WorldState::default());
        let earlier = self.snapshot.replace(snapshot.clone());
        self.stamp += 1;
        let (world, tick, stamp) = (self.world, snapshot.tick(), self.stamp);
        let step = Step {
            before: earlier.as_deref().map_or(&nothing, |it| it),
            after: &snapshot,
            columns: protocol.components.all(),
            occasion: Occasion { schema, world, tick, stamp },
        };
        self.update_pages(&step, protocol, crew);
        self.mark_teleports(&snapshot);

        let work = &mut self.work[..self.changed.len()];
        let happenings = work.iter_mut().flat_map(|it| it.happenings.drain(..));
        happenings.for_each(|happening| self.circles.note(stamp, happening));
        let effects = effects.into_iter().map(|(audience, place, kind, bytes)| {
            let message = encode(&ToClient::Effect { world, tick, place, kind, bytes });
            PlacedEffect { audience, place, message }
        });
        let notes = work.iter_mut().flat_map(|it| it.notes.drain(..)).filter(|_| !is_resimulated);
        self.recent.add(stamp, notes, effects.collect());

        let count = work.iter_mut().map(|it| std::mem::take(&mut it.fault_count)).sum::<usize>();
        let others = (count + faults.len()).saturating_sub(1);
        let first = work.iter_mut().filter_map(|it| it.fault.take()).reduce(|first, _| first);
        let first =
            first.map(|(it, what, problem)| Unsendable { entity: Some(it), what, problem, others });
        let message = faults.into_iter().next().map(|(name, it)| Unsendable::message(&name, it));
        first.or(message).map_or(Ok(()), |first| Err(Unsendable { others, ..first }))
    }

    fn update_pages(&mut self, step: &Step<'_>, protocol: &Protocol, crew: &Crew) {
        let Self { pages, classes, changed, work, timings: [surveys, updates], .. } = self;
        step.after.list_chunks_changed_from(step.before, changed);
        pages.resize_with(pages.len().max(step.after.chunk_count()), Page::default);
        let is_replicated = |id| step.after.chunk(id).is_some_and(has_audience);
        changed.retain(|&id| pages[id.index()].class.is_some() || is_replicated(id));
        work.resize_with(changed.len().max(work.len().min(2 * changed.len())), Work::default);
        for (&id, work) in changed.iter().zip(&mut *work) {
            work.class = step.after.chunk(id).filter(|it| has_audience(it)).map(|chunk| {
                let number = classes.len() as u32;
                let make = |key: &ClassKey| {
                    (number, Arc::new(NetClass::new(key.clone(), step.occasion.schema)))
                };
                classes.entry(key_of(chunk, protocol)).or_insert_with_key(make).clone()
            });
        }
        crew.for_each_timed(surveys, changed.iter().zip(&mut *work), |(&id, work), _| {
            work.survey(id, pages, step, is_replicated);
        });
        let jobs =
            changed.iter().zip(work).zip(pick_mut(pages, changed.iter().map(|id| id.index())));
        crew.for_each_timed(updates, jobs, |((&id, work), page), _| work.update(id, page, step));
    }

    fn mark_teleports(&mut self, snapshot: &Snapshot) {
        let (now, mark) = (self.stamp << VALUE_BITS, self.stamp % ((1 << TELEPORT_BITS) - 1) + 1);
        for &entity in &snapshot.commit_record().teleported {
            let Some(place) = self.place(entity) else { continue };
            let Page { class: Some((_, class)), cells, .. } =
                &mut self.pages[place.chunk().index()]
            else {
                continue;
            };
            let cells = &mut cells[place.row() * class.cells..];
            (cells[TELEPORT], cells[CHANGED]) = (now | mark, now);
            let tags = snapshot.chunk(place.chunk()).map(|it| TagColumns::of(it).at(place.row()));
            if let Some(circle) = tags.and_then(|tags| tags.circle()) {
                self.circles.note(self.stamp, (circle, entity, Happening::Changed));
            }
        }
    }
}

fn has_audience(chunk: &Chunk) -> bool {
    chunk.has::<Audience>() && !chunk.has::<Disabled>()
}

fn key_of(chunk: &Chunk, protocol: &Protocol) -> ClassKey {
    let classes = (1..).zip(protocol.classes.all()).filter(|(_, class)| (class.has)(chunk));
    let components = (0..).zip(protocol.components.all()).filter(|(_, it)| it.is_in(chunk));
    ClassKey {
        class: classes.max_by_key(|(_, class)| class.lineage.len()).map_or(0, |(number, _)| number),
        components: components.map(|(number, _)| number).collect(),
    }
}
