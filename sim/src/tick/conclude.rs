//! The end of a stage: the hooks of those who are ending, the commit, and what follows from it.

use nextthink_core::engine::Place;
use nextthink_core::{Entity, World, WorldState};

use super::chores::{self, Leftovers};
use super::farewell::Farewell;
use super::notices::Bookmark;
use super::post_office::Sorting;
use super::stage::{Output, StageRun};
use super::wave::Wave;
use crate::message::{Occasion, Post};
use crate::routine::watchers;
use crate::snapshot::Snapshot;
use crate::spans::span;
use crate::stats::Phase;

impl<'a> StageRun<'a> {
    /// Runs the hooks that are waiting, as a stage of their own. `before` has the departed.
    pub fn run_hooks(mut self, wave: Wave, before: &'a Snapshot) {
        let (first, block) = (self.output.used, wave.block(0));
        let mut notices = std::mem::take(&mut self.output.notices);
        // Offenders that were only just spawned could not be despawned before the stage.
        let offenders = self.attempt.banned.iter().filter(|it| it.0 == self.number);
        notices.orphans.extend(offenders.map(|it| it.1).filter(|&it| self.world.contains(it)));
        for place in notices.orphans.iter().filter_map(|&it| self.scene.past.place(it)) {
            let chunks = [place.chunk()];
            self.world.chunks_mut(&chunks).for_each(|mut it| it.doomed().insert(place.row()));
        }
        self.despawn(&mut notices.orphans);

        self.announce(&mut notices.for_living, block);
        if !notices.for_departed.envelopes.is_empty() {
            let present = std::mem::replace(self.world, World::from(WorldState::clone(before)));
            self.scene.departed = Some(before);
            self.announce(&mut notices.for_departed, block + 1);
            (self.scene.departed, *self.world) = (None, present);
        }
        self.output.notices = notices;
        self.deliver_replies(&mut { first }, block);
        self.conclude(first, wave);
    }

    /// Commits the jobs from `first` on, and leaves the notices that this calls for. Returns whether
    /// there were any jobs.
    pub(super) fn conclude(&mut self, first: usize, wave: Wave) -> bool {
        if Farewell::is_needed(self.world, self.scene.program) {
            self.bid_farewell(first, wave);
        }
        let _span = span!(INFO, "commit");
        let Self { world, scene, .. } = self;
        let Output { outboxes, used, notices, farewell, errands, ignored_commands, .. } =
            self.output;
        let (jobs, program) = (&mut outboxes[first..*used], scene.program);

        if program.hooks(world, Occasion::Removed).next().is_some() {
            let asked = jobs.iter().flat_map(|job| job.commands.removals(scene.past));
            let mut asked: Vec<(_, Place)> = asked.collect();
            asked.sort_by_key(|&(component, place)| (place, component));
            asked.dedup();
            notices.expect_removals(&asked, world, program);
        }
        let bookmark = Bookmark::at_end_of(world.record());
        *ignored_commands += world.commit(jobs, self.meter) as u64;

        notices.confirm_removals(world);
        let mut left = Leftovers { orphans: &mut notices.orphans, errands };
        for chore in jobs.iter_mut().filter(|it| it.has_extras).flat_map(|it| it.chores.drain(..)) {
            *ignored_commands += u64::from(!chores::carry_out(chore, world, &mut left));
        }
        farewell.watchers.drain(..).for_each(|it| watchers::wake(world, it, scene.tick + 1));
        notices.add_commit((scene.past, world), bookmark, program);
        self.meter.lap(Phase::Commit);
        !jobs.is_empty()
    }

    /// Runs the hooks of the entities that the jobs from `first` on despawn, while they are whole.
    fn bid_farewell(&mut self, first: usize, wave: Wave) {
        let (mut farewell, mut unread) = (std::mem::take(&mut self.output.farewell), first);
        for pass in 1.. {
            farewell.add(&self.output.outboxes()[unread..], self.world, self.scene.program);
            self.despawn(&mut farewell.descendants);
            unread = self.output.used;
            if farewell.post.envelopes.is_empty() {
                break;
            }
            self.announce(&mut farewell.post, wave.block(pass));
            self.deliver_replies(&mut { unread }, wave.block(pass));
        }
        farewell.finish(self.world);
        self.output.farewell = farewell;
    }

    /// Delivers notices in a round of their own, and empties `notices`.
    fn announce(&mut self, notices: &mut Post, round: u32) {
        if !self.attempt.banned.is_empty() {
            let silenced = self.attempt.silenced();
            notices.envelopes.retain(|it| silenced.binary_search(&it.target).is_err());
        }
        let (index, rows) = (self.output.used, self.scene.rows());
        let outbox = self.output.add_outbox();
        std::mem::swap(&mut outbox.post, notices);
        outbox.seal_post(rows);
        self.deliver(&mut { index }, round, Sorting::Opening);
        let outbox = &mut self.output.outboxes[index];
        std::mem::swap(&mut outbox.post, notices);
        outbox.has_post = false;
        notices.clear();
    }

    /// Empties `entities` into a job that despawns them.
    fn despawn(&mut self, entities: &mut Vec<Entity>) {
        if !entities.is_empty() {
            let commands = &mut self.output.add_outbox().commands;
            entities.drain(..).for_each(|entity| commands.despawn(0, entity));
            commands.finish_homeless();
        }
    }
}
