//! Works out which hooks a change of the world calls for.
//!
//! Notices are posted one hook at a time, so each entity gets its own in the order of the hooks.

use std::any::TypeId;

use nextthink_core::engine::{Chunk, ChunkId, Place, TypeKey};
use nextthink_core::{CommitRecord, ComponentId, Entity, World, WorldState};

use super::program::{Hooked, Program};
use crate::message::{Hook, Occasion, Post};
use crate::routine::Routines;
use crate::transit::InTransit;

/// How much of a commit record has been dealt with.
#[derive(Clone, Copy, Default)]
pub struct Bookmark {
    spawned: usize,
    pub despawned: usize,
    inserted: usize,
    removed: usize,
}

impl Bookmark {
    pub fn at_end_of(record: &CommitRecord) -> Self {
        let CommitRecord { spawned, despawned, inserted, removed, .. } = record;
        Self {
            spawned: spawned.len(),
            despawned: despawned.len(),
            inserted: inserted.len(),
            removed: removed.len(),
        }
    }
}

/// What is left to do about a change.
#[derive(Default)]
pub struct Notices {
    pub for_living: Post,
    /// For entities that an edit has despawned, and that only an earlier snapshot still has.
    pub for_departed: Post,
    /// Entities whose new parent ended as they were attached.
    pub orphans: Vec<Entity>,
    /// Where each entity of a change was, and is.
    moves: Vec<(Place, Place)>,
    /// The hook of each notice in `for_living`, until the commit.
    expected: Vec<fn(&Chunk) -> bool>,
}

impl Notices {
    pub fn is_empty(&self) -> bool {
        self.for_living.envelopes.is_empty()
            && self.for_departed.envelopes.is_empty()
            && self.orphans.is_empty()
    }

    /// Before a commit: keeps the values that it has been asked to remove. `asked` is sorted.
    pub fn expect_removals(
        &mut self,
        asked: &[(TypeKey, Place)],
        world: &World,
        program: &Program,
    ) {
        for Hooked { hook, .. } in program.hooks(world, Occasion::Removed) {
            let component = hook.component.map(TypeKey::from);
            for &(_, place) in asked.iter().filter(|&&(it, _)| Some(it) == component) {
                if let Some(chunk) = world.chunk(place.chunk()).filter(|it| (hook.applies)(it)) {
                    (hook.post)(&mut self.for_living, chunk, place.row());
                    self.expected.push(hook.applies);
                }
            }
        }
    }

    /// After that commit: keeps the notices of the removals that took place.
    pub fn confirm_removals(&mut self, world: &World) {
        let mut expected = self.expected.drain(..);
        self.for_living.envelopes.retain(|envelope| {
            let still_has = expected.next().expect("each notice has its hook");
            let chunk = world.place(envelope.target).and_then(|it| world.chunk(it.chunk()));
            chunk.is_some_and(|chunk| !still_has(chunk))
        });
    }

    /// After a commit and its chores.
    pub fn add_commit(
        &mut self,
        (before, world): (&WorldState, &World),
        since: Bookmark,
        program: &Program,
    ) {
        self.add_gains(gainers(world.record(), since), before, world, program);
    }

    /// After direct edits, which have made `world` of `before`.
    pub fn add_edits(
        &mut self,
        before: &WorldState,
        world: &World,
        since: Bookmark,
        program: &Program,
    ) {
        let has_hooks = |occasion| program.hooks(before, occasion).next().is_some();
        let record = world.record();
        if has_hooks(Occasion::Removed) {
            self.list_moves(record.removed[since.removed..].iter().map(|it| it.0), before, world);
            let swapped = swapped_routines(&record.removed[since.removed..], world);
            self.post(Occasion::Removed, (before, world), &swapped, program);
        }
        self.add_gains(gainers(record, since), before, world, program);
        if has_hooks(Occasion::Removed) || has_hooks(Occasion::Despawned) {
            let places = |entities: &[Entity]| {
                let mut places: Vec<_> =
                    entities.iter().filter_map(|&it| before.place(it)).collect();
                places.sort_unstable();
                places
            };
            let (mut dead, moved) =
                (places(&record.despawned[since.despawned..]), places(&record.emigrated));
            dead.retain(|place| moved.binary_search(place).is_err());
            post_farewells(&mut self.for_departed, &dead, before, program, false);
            post_farewells(&mut self.for_departed, &moved, before, program, true);
        }
    }

    /// For the first tick, to which every entity is new.
    pub fn add_everything(&mut self, world: &World, program: &Program) {
        let chunks = (0..world.chunk_count()).filter_map(|it| world.chunk(ChunkId::new(it)));
        let entities = chunks.flat_map(Chunk::entities).copied();
        self.add_gains(entities, &WorldState::default(), world, program);
    }

    fn add_gains(
        &mut self,
        entities: impl Iterator<Item = Entity>,
        before: &WorldState,
        world: &World,
        program: &Program,
    ) {
        if program.hooks(world, Occasion::Added).next().is_some() {
            self.list_moves(entities, before, world);
            self.post(Occasion::Added, (before, world), &[], program);
        }
    }

    /// Leaves out the entities that are gone.
    fn list_moves(
        &mut self,
        entities: impl Iterator<Item = Entity>,
        before: &WorldState,
        world: &WorldState,
    ) {
        let trace = |it| Some((before.place(it).unwrap_or(Place::NOWHERE), world.place(it)?));
        self.moves.clear();
        self.moves.extend(entities.filter_map(trace));
        self.moves.sort_by_key(|&(was, is)| (was.chunk(), is));
        self.moves.dedup();
    }

    fn post(
        &mut self,
        occasion: Occasion,
        (before, world): (&WorldState, &World),
        swapped: &[Entity],
        program: &Program,
    ) {
        let chunks = |&(was, is): &(Place, Place)| (was.chunk(), is.chunk());
        let groups: Vec<_> = self.moves.chunk_by(|a, b| chunks(a) == chunks(b)).collect();
        for hooked @ Hooked { hook, .. } in program.hooks(world, occasion) {
            for &group in &groups {
                let (was, is) = chunks(&group[0]);
                let (was, is) = (before.chunk(was), world.chunk(is).expect("they are alive"));
                let post = &mut self.for_living;
                match (was.filter(|it| (hook.applies)(it)), (hook.applies)(is), occasion) {
                    _ if !program.is_handled(hooked, is) => {}
                    (None, true, Occasion::Added) => {
                        group.iter().for_each(|(_, place)| (hook.post)(post, is, place.row()));
                    }
                    (Some(was), false, Occasion::Removed) => {
                        group.iter().for_each(|(place, _)| (hook.post)(post, was, place.row()));
                    }
                    (Some(was), true, Occasion::Removed) if is_routines(hook) => {
                        let is_swapped = |place: &&(Place, Place)| {
                            let entity = is.entities()[place.1.row()];
                            swapped.binary_search(&entity).is_ok()
                        };
                        let swapped = group.iter().filter(is_swapped);
                        swapped.for_each(|(place, _)| (hook.post)(post, was, place.row()));
                    }
                    _ => {}
                }
            }
        }
    }
}

fn is_routines(hook: &Hook) -> bool {
    hook.component == Some(TypeId::of::<Routines>())
}

/// The entities, in order, whose routines were taken out and then replaced by ones that have not
/// begun. That is no net change, but the old ones must still close.
fn swapped_routines(removed: &[(Entity, ComponentId)], world: &World) -> Vec<Entity> {
    let routines = world.component_id::<Routines>();
    let bereft = removed.iter().filter(|it| Some(it.1) == routines).map(|it| it.0);
    let mut swapped: Vec<_> =
        bereft.filter(|&it| world.get(it).is_some_and(Routines::has_nothing_open)).collect();
    swapped.sort_unstable();
    swapped
}

fn gainers(record: &CommitRecord, since: Bookmark) -> impl Iterator<Item = Entity> {
    let inserted = record.inserted[since.inserted..].iter().map(|&(entity, _)| entity);
    record.spawned[since.spawned..].iter().copied().chain(inserted)
}

/// Posts the notices of the entities at `places`, which are ending. Those of a chunk are together.
pub fn post_farewells(
    post: &mut Post,
    places: &[Place],
    world: &WorldState,
    program: &Program,
    have_emigrated: bool,
) {
    let groups: Vec<_> = places.chunk_by(|a, b| a.chunk() == b.chunk()).collect();
    for hooked in program.farewells(world) {
        // Those who live on elsewhere only part with their components here.
        let is_for_the_dead = hooked.hook.component.is_none() || is_routines(&hooked.hook);
        for &group in &groups {
            let chunk = world.chunk(group[0].chunk()).expect("the places are of this world");
            let is_spared = is_for_the_dead && (have_emigrated || chunk.has::<InTransit>());
            if !is_spared && (hooked.hook.applies)(chunk) && program.is_handled(hooked, chunk) {
                group.iter().for_each(|place| (hooked.hook.post)(post, chunk, place.row()));
            }
        }
    }
}
