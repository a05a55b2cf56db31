//! Before a commit: finds who is about to end, takes their descendants with them, and unlinks them.

use hashbrown::HashSet;
use nextthink_core::engine::{Chunk, Commands, Family, Place, RowSet};
use nextthink_core::{Entity, World, WorldState};

use super::notices::post_farewells;
use super::program::Program;
use crate::message::Post;
use crate::routine::watchers::Watchers;
use crate::think::chore::Chore;
use crate::think::outbox::Outbox;

/// For one stage. The buffers are kept.
#[derive(Default)]
pub struct Farewell {
    /// By chunk: the rows that have been dealt with.
    known: Vec<RowSet>,
    /// All of those, the latest pass's last.
    ending: Vec<Place>,
    /// Children that are changing parent, and so do not end with the one that they have.
    leaving: HashSet<Entity>,
    asked: Vec<Place>,
    pub post: Post,
    /// Despawns of descendants, for the commit.
    pub descendants: Vec<Entity>,
    /// To be woken after the commit.
    pub watchers: Vec<Entity>,
}

impl Farewell {
    /// Whether a despawn in this world can be more than a despawn.
    pub fn is_needed(world: &WorldState, program: &Program) -> bool {
        world.component_id::<Family>().is_some()
            || world.component_id::<Watchers>().is_some()
            || program.farewells(world).next().is_some()
    }

    /// Deals with the despawns that `jobs` asked for. No row of `world` has moved since they began.
    pub fn add(&mut self, jobs: &[Outbox], world: &mut World, program: &Program) {
        let first = self.ending.len();
        self.known.resize_with(world.chunk_count(), RowSet::default);
        let relinked = jobs.iter().filter(|it| it.has_extras).flat_map(|it| &it.chores);
        self.leaving.extend(relinked.filter_map(|chore| match *chore {
            Chore::Relink { child, .. } => Some(child),
            _ => None,
        }));
        for job in jobs {
            self.list_asked(&job.commands, world, program);
        }

        let mut next = first;
        while let Some(&place) = self.ending.get(next) {
            next += 1;
            let chunk = world.chunk(place.chunk()).expect("it is alive");
            let watchers = chunk.column::<Watchers>().map(|it| &it[place.row()].entities);
            self.watchers.extend(watchers.into_iter().flatten());
            if chunk.has::<Family>() {
                self.add_children(chunk.entities()[place.row()], world);
            }
        }
        self.ending[first..].sort();
        post_farewells(&mut self.post, &self.ending[first..], world, program, false);
        // From here on they handle only hooks, and their routines only close.
        for group in self.ending[first..].chunk_by(|a, b| a.chunk() == b.chunk()) {
            for mut chunk in world.chunks_mut(&[group[0].chunk()]) {
                group.iter().for_each(|place| chunk.doomed().insert(place.row()));
            }
        }
    }

    /// Once no more will end: cuts the links between them and those who stay.
    pub fn finish(&mut self, world: &mut World) {
        let is_ending = |world: &World, entity| {
            let place = world.place(entity);
            place.is_some_and(|it| self.known[it.chunk().index()].contains(it.row()))
        };
        for &place in &self.ending {
            let chunk = world.chunk(place.chunk()).expect("it is alive");
            let entity = chunk.entities()[place.row()];
            if !chunk.has::<Family>() {
                continue;
            }
            if !self.leaving.is_empty() {
                let staying = world.children(entity).filter(|&it| !is_ending(world, it));
                for child in staying.collect::<Vec<_>>() {
                    world.detach(child);
                }
            }
            if world.parent(entity).is_some_and(|parent| !is_ending(world, parent)) {
                world.detach(entity);
            }
        }
        for group in self.ending.chunk_by(|a, b| a.chunk() == b.chunk()) {
            self.known[group[0].chunk().index()].clear();
        }
        self.ending.clear();
        self.leaving.clear();
    }

    fn list_asked(&mut self, commands: &Commands, world: &World, program: &Program) {
        let mut last = None;
        let is_of_note = |id| match last {
            Some((known, answer)) if known == id => answer,
            _ => last.insert((id, world.chunk(id).is_some_and(|it| is_of_note(it, program)))).1,
        };
        let mut asked = std::mem::take(&mut self.asked);
        commands.list_despawns(world, is_of_note, &mut asked);
        asked.drain(..).for_each(|place| _ = self.note(place));
        self.asked = asked;
    }

    fn add_children(&mut self, parent: Entity, world: &World) {
        for child in world.children(parent) {
            if !self.leaving.contains(&child) && world.place(child).is_some_and(|it| self.note(it))
            {
                self.descendants.push(child);
            }
        }
    }

    /// Returns whether it is news.
    fn note(&mut self, place: Place) -> bool {
        let known = &mut self.known[place.chunk().index()];
        let is_new = !known.contains(place.row());
        if is_new {
            known.insert(place.row());
            self.ending.push(place);
        }
        is_new
    }
}

fn is_of_note(chunk: &Chunk, program: &Program) -> bool {
    chunk.has::<Family>() || chunk.has::<Watchers>() || program.has_farewell(chunk)
}
