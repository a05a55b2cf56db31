//! One stage of a tick: think, deliver, commit.

use std::ops::Range;
use std::sync::Arc;

use nextthink_core::World;
use nextthink_core::engine::{ChunkId, ChunkMut, clear_for_reuse};
use nextthink_jobs::{Crew, Job};

use super::agenda::Agenda;
use super::farewell::Farewell;
use super::inquiry::{self, Attempt};
use super::job::{Mode, Scene};
use super::notices::Notices;
use super::post_office::{PostOffice, Sorting};
use super::roster::Roster;
use super::wave::Wave;
use crate::errand::Errand;
use crate::forecast::{Quota, Round};
use crate::message::Parcel;
use crate::meter::{BatchKind, Meter};
use crate::spans::span;
use crate::stats::Phase;
use crate::think::name::ThinkIndex;
use crate::think::outbox::Outbox;

/// Replies that are still under way after this many rounds wait for the next tick.
pub const DELIVERY_ROUNDS: u32 = 8;

const OPENING_ROUND: u32 = 0;
const THINK_ROUND: u32 = 1;

/// The output of the tick's jobs so far. The buffers are kept from tick to tick.
#[derive(Default)]
pub struct Output {
    /// One for each job, in job order. The first `used` are of this tick.
    pub(super) outboxes: Vec<Outbox>,
    pub(super) used: usize,
    used_before: usize,
    pub post_office: PostOffice,
    pub roster: Roster,
    pub demand: Vec<Quota>,
    pub ignored_commands: u64,
    /// The round that began last.
    pub round: Round,
    pub farewell: Farewell,
    pub notices: Notices,
    /// Those that were started in this tick.
    pub errands: Vec<Arc<Errand>>,
    awake: Vec<ChunkId>,
}

impl Output {
    pub fn start_tick(&mut self) {
        self.used_before = self.used_before.max(std::mem::take(&mut self.used));
        (self.ignored_commands, self.post_office.dead_letters) = (0, 0);
    }

    /// Lets go of what is left in the outboxes that this tick did not need.
    pub fn end_tick(&mut self) {
        self.outboxes.truncate(2 * self.used + 16);
        let idle =
            self.outboxes.iter_mut().take(std::mem::take(&mut self.used_before)).skip(self.used);
        idle.for_each(|outbox| outbox.reset(ChunkId::default()));
    }

    /// Forgets the last tick, and what it said of the chunks.
    pub fn forget(&mut self) {
        self.start_tick();
        self.roster = Roster::default();
    }

    pub fn outboxes(&self) -> &[Outbox] {
        &self.outboxes[..self.used]
    }

    /// An outbox for work that is not a job on a chunk.
    pub fn add_outbox(&mut self) -> &mut Outbox {
        let index = self.claim(1).start;
        self.outboxes[index].reset(ChunkId::default());
        &mut self.outboxes[index]
    }

    fn claim(&mut self, count: usize) -> Range<usize> {
        let first = self.used;
        self.used += count;
        if self.outboxes.len() < self.used {
            self.outboxes.resize_with(self.used, Outbox::default);
        }
        first..self.used
    }
}

pub struct StageRun<'a> {
    pub number: u32,
    pub attempt: Attempt<'a>,
    pub scene: Scene<'a>,
    pub world: &'a mut World,
    pub output: &'a mut Output,
    pub meter: &'a mut Meter,
}

impl StageRun<'_> {
    /// Runs the stage, after delivering `opening_mail`. Returns whether any job ran.
    pub fn run<'m>(
        mut self,
        thinks: &Range<ThinkIndex>,
        opening_mail: impl Iterator<Item = &'m Parcel>,
    ) -> bool {
        let first = self.output.used;
        let mut unsorted = first;
        let mut opening_mail = opening_mail.peekable();
        if opening_mail.peek().is_some() {
            let outbox = self.output.add_outbox();
            opening_mail.for_each(|parcel| parcel.post(&mut outbox.post));
            outbox.seal_post(self.scene.past);
            self.deliver(&mut unsorted, OPENING_ROUND, Sorting::Opening);
        }

        self.think(thinks);
        self.deliver_replies(&mut unsorted, 0);
        self.conclude(first, Wave::MAIN)
    }

    /// Delivers what the outboxes from `unsorted` on have sent, and the replies, in a block of rounds.
    pub(super) fn deliver_replies(&mut self, unsorted: &mut usize, block: u32) {
        for round in 0..=DELIVERY_ROUNDS {
            let sorting = if round < DELIVERY_ROUNDS { Sorting::Middle } else { Sorting::Last };
            if !self.deliver(unsorted, block + THINK_ROUND + 1 + round, sorting) {
                break;
            }
        }
    }

    fn begin_round(&mut self, number: u32) -> Round {
        self.output.round = Round { stage: self.number, number };
        self.scene.round = self.output.round;
        // No round follows that of an inquiry.
        if self.attempt.inquiry == Some(self.output.round) {
            self.scene.mode = Mode::Inquiry;
        }
        self.output.round
    }

    fn think(&mut self, thinks: &Range<ThinkIndex>) {
        let _span = span!(INFO, "think");
        let (stage, mut awake) = (self.number as usize, std::mem::take(&mut self.output.awake));
        self.output.roster.list_awake(stage, self.world, self.scene.tick, &mut awake);
        let round = self.begin_round(THINK_ROUND);
        let claimed = self.output.claim(awake.len());
        let Output { outboxes, roster, demand, .. } = &mut *self.output;
        let outboxes = &mut outboxes[claimed];
        deal(&mut self.scene, round, &awake, outboxes);

        let scene = &self.scene;
        let run =
            |(mut chunk, out): (ChunkMut<'_>, &mut Outbox), job: Job<'_>, crew: &Crew, is_heavy| {
                Agenda::with(&mut chunk, scene.program, |chunk, agenda| {
                    scene.run_job((chunk.reborrow(), out), (job, crew), |it| {
                        agenda.run(it, thinks, is_heavy)
                    });
                });
            };
        let is_heavy = roster.is_heavy(stage, &awake, self.meter.crew.workers());
        let mut jobs = self.world.chunks_mut(&awake).zip(&mut *outboxes);
        // A heavy chunk runs alone, between batches, so that its thinks can use every worker.
        for chunks in awake.chunk_by(|&a, &b| !is_heavy(a) && !is_heavy(b)) {
            let jobs = jobs.by_ref().take(chunks.len());
            if is_heavy(chunks[0]) {
                let crew = &self.meter.crew;
                crew.for_each(jobs, |work, job| run(work, job, crew, true));
            } else {
                let run = |work, job: Job<'_>, crew: &Crew| run(work, job, crew, false);
                self.meter.run(BatchKind::Think, jobs, |it| Some(it.0.id()), run);
                self.meter.note_homes(chunks);
            }
        }
        drop((jobs, is_heavy));
        roster.note(stage, &awake, outboxes);
        end_round(scene, demand, round, &awake, outboxes);
        clear_for_reuse(&mut awake);
        self.output.awake = awake;
        self.meter.lap(Phase::Think);
    }

    /// Delivers the messages of the outboxes from `unsorted` on. Returns whether there were any.
    pub(super) fn deliver(&mut self, unsorted: &mut usize, number: u32, sorting: Sorting) -> bool {
        let senders = std::mem::replace(unsorted, self.output.used)..self.output.used;
        let Output { outboxes, post_office, .. } = &mut *self.output;
        if outboxes[senders.clone()].iter().all(|outbox| !outbox.has_post) {
            return false;
        }
        let _span = span!(INFO, "deliver");
        post_office.sort(&outboxes[senders.clone()], &self.scene, sorting, self.meter);

        let round = self.begin_round(number);
        let claimed = self.output.claim(self.output.post_office.addressed.len());
        let (earlier, outboxes) = self.output.outboxes[..claimed.end].split_at_mut(claimed.start);
        let (chunks, inboxes) = self.output.post_office.inboxes();
        deal(&mut self.scene, round, chunks, outboxes);
        let (scene, senders) = (&self.scene, &earlier[senders]);
        let jobs = self.world.chunks_mut(chunks).zip(&mut *outboxes).zip(inboxes);
        self.meter.run(
            BatchKind::Deliver,
            jobs,
            |it| Some(it.0.0.id()),
            |(work, inbox), job, crew| {
                scene.run_job(work, (job, crew), |job| inbox.deliver(job, senders));
            },
        );
        self.output.roster.disturb(chunks.iter().copied());
        end_round(scene, &mut self.output.demand, round, chunks, outboxes);
        self.meter.lap(Phase::Deliver);
        true
    }
}

fn deal(scene: &mut Scene<'_>, round: Round, chunks: &[ChunkId], outboxes: &mut [Outbox]) {
    let jobs = chunks.iter().copied().zip(outboxes.iter_mut().map(|it| &mut it.allowance));
    let undealt = scene.undealt.0.get_mut();
    *undealt = scene.past.extra().forecast.deal(scene.program.stable(round), *undealt, jobs);
}

fn end_round(
    scene: &Scene<'_>,
    demand: &mut Vec<Quota>,
    round: Round,
    chunks: &[ChunkId],
    outboxes: &mut [Outbox],
) {
    if scene.mode == Mode::Inquiry {
        inquiry::conclude(outboxes, scene.budget.is_exceeded());
    }
    let round = scene.program.stable(round);
    demand
        .extend(chunks.iter().zip(outboxes).filter_map(|(&id, it)| it.allowance.demand(round, id)));
}
