//! The tick.

mod agenda;
pub mod audit;
mod chores;
mod conclude;
mod deadlines;
mod deliver;
mod exclusive;
mod farewell;
pub mod inquiry;
mod job;
mod notices;
mod post_office;
pub mod program;
pub mod record;
mod roster;
mod split;
mod stage;
mod stages;
mod stagger;
mod tally;
mod wave;

use inquiry::Attempt;
use nextthink_core::engine::{Arc, CHUNK_ROWS, ChunkId, Frozen};
use nextthink_core::{CommitRecord, Log, Tick, Timeline, World, WorldState};
use nextthink_jobs::Crew;
use program::Program;
use record::Recorder;
use stage::Output;
use stages::Stages;

use crate::background::Background;
use crate::forecast::Round;
use crate::input::Input;
use crate::limits::{Budget, Limits};
use crate::message::Message;
use crate::meter::Meter;
use crate::routine::Routines;
use crate::snapshot::{Snapshot, TickState};
use crate::space::index::Index;
use crate::space::order;
use crate::space::upkeep::Indexer;
use crate::spans::span;
use crate::stats::{Phase, TickStats};
use crate::think::name::ThinkIndex;
use crate::think::trace::Trace;

const TICKS_BETWEEN_COMPACTIONS: u64 = 4;
/// How often the buffers of rare bursts, and the spares of idle tiles, are freed.
const TICKS_BETWEEN_RELEASES: u64 = 512;

/// Buffers and caches. Throwing them away changes no result.
#[derive(Default)]
struct Scratch {
    output: Output,
    indexer: Indexer,
    recorder: Recorder,
    changed: Vec<ChunkId>,
    /// The most entities that these buffers have served.
    most_entities: usize,
}

impl Scratch {
    /// Freezes `world`, and brings the index and the roster up to date with it.
    fn freeze(&mut self, world: &mut World, past: &Snapshot, meter: &mut Meter) -> (Frozen, Index) {
        let state = Frozen::from(world.freeze());
        state.list_chunks_changed_from(past, &mut self.changed);
        self.output.roster.disturb(self.changed.iter().copied());
        let index = self.indexer.update(past, (world, &state), &self.changed, meter);
        (state, index)
    }
}

/// Computes each snapshot from the one before.
pub struct Ticker {
    pub program: Program,
    pub limits: Limits,
    pub meter: Meter,
    /// Whether ticks leave traces for the self-check.
    pub is_audited: bool,
    /// Whether the world may have errands that were never offered to the background.
    pub has_lost_track_of_errands: bool,
    background: Background,
    scratch: Scratch,
}

impl Ticker {
    pub fn new(program: Program, limits: Limits, crew: Crew) -> Self {
        Self {
            program,
            limits,
            meter: Meter::new(crew),
            is_audited: false,
            has_lost_track_of_errands: true,
            background: Background::default(),
            scratch: Scratch::default(),
        }
    }

    /// The snapshot of the set-up.
    pub fn first_snapshot(
        &mut self,
        world: &mut World,
        tick: Tick,
        log: Log,
        seed: u64,
    ) -> Snapshot {
        let (stamp, state) = ((Timeline(0), tick), TickState { seed, ..TickState::default() });
        let nothing =
            Snapshot::new(stamp, WorldState::default(), log, CommitRecord::default(), state);
        order::sort_if_loaded(world, &mut self.meter);
        self.program.reductions.provide(world);
        let first = self.finish(world, tick, &nothing, &nothing, true);
        self.forget_last_tick();
        first
    }

    /// Runs the tick after `latest`. `start` is `latest` with the host's edits, and equals `world`.
    /// If this panics, `world` and the scratch must be thrown away.
    pub fn run(
        &mut self,
        world: &mut World,
        latest: &Snapshot,
        start: &Snapshot,
        inputs: &[Input],
        (attempt, budget): (Attempt<'_>, &Budget),
    ) -> Snapshot {
        let tick = latest.tick() + 1;
        self.release_memory(world, tick);
        self.scratch.output.start_tick();
        self.meter.homes.deal_if_due(world, self.meter.crew.workers());
        let has_changed =
            order::sort_if_loaded(world, &mut self.meter) | self.program.reductions.provide(world);
        let stages = Stages {
            ticker: self,
            world,
            latest,
            start,
            sealed: None,
            has_changed,
            budget,
            attempt,
        };
        let sealed = stages.run(inputs);

        let _span = span!(INFO, "record");
        let jobs = self.scratch.output.outboxes().iter().filter(|it| it.has_extras);
        self.program.reductions.publish(world, jobs.map(|it| &it.parts));
        self.scratch.output.end_tick();
        if tick.0.is_multiple_of(TICKS_BETWEEN_COMPACTIONS) {
            world.compact();
        }
        order::gather_strays(world, latest, tick, &mut self.meter);
        let next = self.finish(world, tick, latest, sealed.as_deref().unwrap_or(start), false);
        self.start_errands(&next);
        self.meter.lap(Phase::Record);
        next
    }

    /// Offers the tick's new errands to spare threads.
    fn start_errands(&mut self, world: &Snapshot) {
        let (jobs, crew) = (&self.program.registry.jobs, &self.meter.crew);
        if jobs.is_empty() {
            return;
        }
        let add = |errand: &_| self.background.add(errand, jobs, world, crew);
        if std::mem::take(&mut self.has_lost_track_of_errands) {
            world.query::<&Routines>().for_each(|routines| routines.for_each_errand(add));
        } else {
            self.scratch.output.errands.iter().for_each(add);
        }
        self.scratch.output.errands.clear();
        self.background.start(world.tick(), crew);
    }

    /// `world` as a snapshot for thinks to read, in the middle of the tick after `past`.
    pub fn seal(&mut self, world: &mut World, past: &Snapshot) -> Arc<Snapshot> {
        let (state, index) = self.scratch.freeze(world, past, &mut self.meter);
        let (stamp, extra) =
            ((past.timeline(), past.tick()), TickState { index, ..past.extra().clone() });
        Arc::new(Snapshot::new(
            stamp,
            state,
            past.log().clone(),
            past.commit_record().clone(),
            extra,
        ))
    }

    fn finish(
        &mut self,
        world: &mut World,
        tick: Tick,
        latest: &Snapshot,
        past: &Snapshot,
        is_set_up: bool,
    ) -> Snapshot {
        let (state, index) = self.scratch.freeze(world, past, &mut self.meter);
        let (Scratch { output, recorder, .. }, record) = (&mut self.scratch, world.take_record());
        let log = recorder.log_tick(
            (latest.log(), latest),
            (tick, &state),
            &record.teleported,
            &mut self.meter,
        );
        let TickState { seed, mail, forecast, .. } = past.extra();
        let held = std::mem::take(&mut output.post_office.held);
        let extra = TickState {
            #[cfg(feature = "save")]
            think_names: self.program.loading.think_names.clone(),
            #[cfg(feature = "save")]
            manifest: self.program.manifest.clone(),
            seed: *seed,
            is_set_up,
            mail: if held.is_empty() && mail.is_empty() { mail.clone() } else { held.into() },
            forecast: forecast.after(tick, &mut output.demand),
            past: latest.extra().past.after(&log, &index),
            level: self.program.level,
            index,
        };
        Snapshot::new((latest.timeline(), tick), state, log, record, extra)
    }

    /// What the last tick left for the self-check.
    pub fn traces(&self) -> Vec<Trace> {
        self.scratch.output.outboxes().iter().flat_map(|it| &it.traces).cloned().collect()
    }

    pub fn name_of(&self, think: ThinkIndex) -> &str {
        &self.program.function(think).name
    }

    /// Frees buffers that a spike has left far too large.
    fn release_memory(&mut self, world: &mut World, tick: Tick) {
        let has_shrunk = self.scratch.most_entities > 4 * world.len() + CHUNK_ROWS;
        if has_shrunk {
            self.drop_scratch();
        }
        if has_shrunk || tick.0.is_multiple_of(TICKS_BETWEEN_RELEASES) {
            self.scratch.output.post_office = Default::default();
            self.scratch.indexer.release_idle();
            world.release_scratch();
        }
        self.scratch.most_entities = self.scratch.most_entities.max(world.len());
    }

    /// The round that began last.
    pub fn round(&self) -> Round {
        self.scratch.output.round
    }

    /// Drops the events and counts of the last tick, and whatever a failed one left half done.
    pub fn drop_scratch(&mut self) {
        self.scratch = Scratch::default();
    }

    /// `drop_scratch`, and the times too.
    pub fn forget_last_tick(&mut self) {
        self.meter.start_tick();
        self.drop_scratch();
    }

    /// Like `forget_last_tick`, but keeps the buffers, so that tick must have succeeded.
    pub fn rewind(&mut self) {
        self.meter.start_tick();
        self.scratch.output.forget();
        self.scratch.indexer.rewind();
    }

    pub fn events<E: Message>(&self) -> impl Iterator<Item = &E> {
        self.event_letters().flat_map(|letters| letters.of_type())
    }

    pub fn event_letters(&self) -> impl Iterator<Item = &crate::message::Letters> {
        self.scratch.output.outboxes().iter().map(|outbox| &outbox.events)
    }

    pub fn stats(&self) -> TickStats {
        tally::add_counts(self.meter.stats(), &self.scratch.output, &self.program)
    }
}
