//! The tick.

mod agenda;
pub mod audit;
mod deadlines;
mod deliver;
pub mod inquiry;
mod job;
mod post_office;
pub mod program;
pub mod record;
mod roster;
mod split;
mod stage;
mod stagger;
mod tally;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use inquiry::Attempt;
use job::{Mode, Scene};
use nextthink_core::engine::{Arc, CHUNK_ROWS, ChunkId, Frozen};
use nextthink_core::{CommitRecord, Log, StateHasher, Tick, Timeline, World, WorldState};
use nextthink_jobs::Crew;
use program::{Code, Program, Stage};
use record::Recorder;
use stage::{Output, StageRun};

use crate::error::TickError;
use crate::forecast::{Round, Undealt};
use crate::input::Input;
use crate::limits::{Budget, Limits};
use crate::message::{Message, Parcel};
use crate::meter::Meter;
use crate::snapshot::{Snapshot, TickState};
use crate::space::index::Index;
use crate::space::order;
use crate::space::upkeep::Indexer;
use crate::stats::{Phase, TickStats};
use crate::think::Step;
use crate::think::name::ThinkIndex;
use crate::think::outbox::Sample;
use crate::think::trace::{Hashes, Trace};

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
    /// Messages that came with entities from another world. They are part of the host's edits.
    pub forwarded: Vec<Parcel>,
    pub meter: Meter,
    /// Whether ticks leave traces for the self-check.
    pub is_audited: bool,
    scratch: Scratch,
}

impl Ticker {
    pub fn new(program: Program, limits: Limits, crew: Crew) -> Self {
        Self {
            program,
            limits,
            forwarded: Vec::new(),
            meter: Meter::new(crew),
            is_audited: false,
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
        let first = self.finish(world, tick, &nothing, &nothing);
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
        Attempt { banned, inquiry }: Attempt<'_>,
    ) -> Snapshot {
        let (tick, budget) = (latest.tick() + 1, &Budget::new(self.limits));
        self.release_memory(world, tick);
        self.scratch.output.start_tick();
        self.meter.homes.deal_if_due(world, self.meter.crew.workers());
        let mut has_changed = order::sort_if_loaded(world, &mut self.meter);
        let mut sealed: Option<Arc<Snapshot>> = None;
        for number in 0..self.program.stages.len() {
            for &(_, offender) in banned.iter().filter(|&&(stage, _)| stage as usize == number) {
                has_changed |= world.despawn(offender);
            }
            if has_changed {
                sealed = Some(self.seal(world, sealed.as_deref().unwrap_or(start)));
                self.meter.lap(Phase::Record);
            }
            let past = sealed.as_deref().unwrap_or(start);
            has_changed = match &self.program.stages[number] {
                Stage::Thinks(thinks) => {
                    let held = latest.extra().mail.iter().chain(&self.forwarded);
                    let mail = held.chain(inputs.iter().map(|it| &it.0));
                    let scene = Scene {
                        program: &self.program,
                        past,
                        tick,
                        undealt: Undealt::default(),
                        budget,
                        round: Round::default(),
                        mode: if self.is_audited { Mode::Audit } else { Mode::Usual },
                    };
                    let (output, meter) = (&mut self.scratch.output, &mut self.meter);
                    let stage =
                        StageRun { number: number as u32, inquiry, scene, world, output, meter };
                    stage.run(thinks, mail.take_while(|_| number == 0))
                }
                &Stage::Exclusive(index) => {
                    self.run_exclusive(index, world, past, tick);
                    if self.is_audited {
                        self.audit_exclusive(index, world, number as u32);
                    }
                    true
                }
            };
            budget.check_entities(world.len());
        }
        self.scratch.output.end_tick();
        if tick.0.is_multiple_of(TICKS_BETWEEN_COMPACTIONS) {
            world.compact();
        }
        order::gather_strays(world, latest, tick, &mut self.meter);
        let next = self.finish(world, tick, latest, sealed.as_deref().unwrap_or(start));
        self.meter.lap(Phase::Record);
        next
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
            mail: if held.is_empty() && mail.is_empty() { mail.clone() } else { held.into() },
            forecast: forecast.after(tick, &mut output.demand),
            past: latest.extra().past.after(&log, &index),
            level: self.program.level,
            index,
        };
        Snapshot::new((latest.timeline(), tick), state, log, record, extra)
    }

    fn run_exclusive(
        &mut self,
        index: ThinkIndex,
        world: &mut World,
        before: &Snapshot,
        tick: Tick,
    ) {
        let (function, crew) = (self.program.function(index), &self.meter.crew);
        let Code::Exclusive(step) = &function.code else { unreachable!("the builder pairs them") };
        let start = crew.now();
        if let Err(panic) =
            catch_unwind(AssertUnwindSafe(|| step(world, &Step { tick, before, crew })))
        {
            resume_unwind(TickError::from_panic(panic, tick, Some(&function.name), None));
        }
        let sample = Sample { think: index, calls: 1, time: crew.now().saturating_sub(start) };
        self.scratch.output.add_outbox().samples.push(sample);
        self.meter.lap(Phase::Think);
    }

    fn audit_exclusive(&mut self, think: ThinkIndex, world: &WorldState, stage: u32) {
        let mut hasher = StateHasher::default();
        hasher.add(world);
        let hashes = hasher.finish().map(|made| Hashes { made, ..Hashes::default() });
        let trace = Trace { round: Round { stage, number: 0 }, place: None, think, hashes };
        self.scratch.output.add_outbox().traces.push(trace);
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
        self.scratch.output.outboxes().iter().flat_map(|outbox| outbox.events.of_type())
    }

    pub fn stats(&self) -> TickStats {
        tally::add_counts(self.meter.stats(), &self.scratch.output, &self.program)
    }
}
