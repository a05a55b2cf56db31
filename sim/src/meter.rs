//! Runs a tick's parallel batches, and keeps their times.

use std::time::Duration;

use nextthink_core::engine::{ChunkId, CommitPass, Spread};
use nextthink_jobs::{Crew, Job, Timings};

use crate::homes::Homes;
use crate::spans::span;
use crate::stats::{Phase, TickStats};

/// A kind of batch. The nth of a kind in one tick predicts the cost of the nth in the next.
#[derive(Clone, Copy)]
pub enum BatchKind {
    Think,
    Sort,
    Deliver,
    Depart,
    Arrive,
    Reslot,
    Survey,
    Refresh,
    Order,
    Log,
}

impl BatchKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Think => "thinks",
            Self::Sort => "sort messages",
            Self::Deliver => "handlers",
            Self::Depart => "remove rows",
            Self::Arrive => "add rows",
            Self::Reslot => "update slots",
            Self::Survey => "find movers",
            Self::Refresh => "update index",
            Self::Order => "order rows",
            Self::Log => "log",
        }
    }
}

const KINDS: usize = BatchKind::Log as usize + 1;

/// After a gap this long between ticks, the helpers are asleep and their caches are cold.
const NAP: Duration = Duration::from_millis(1);
/// A tick with less work than this costs less than waking them.
const COST_OF_WAKING: Duration = Duration::from_micros(200);

pub struct Meter {
    pub crew: Crew,
    pub homes: Homes,
    timings: [Vec<Timings>; KINDS],
    runs: [usize; KINDS],
    /// The kind and number of each batch of this tick.
    order: Vec<(usize, usize)>,
    phases: [Duration; Phase::ALL.len()],
    lap_start: Duration,
    /// How much more work than usual a batch of this tick needs to be shared.
    reluctance: Duration,
}

impl Meter {
    pub fn new(crew: Crew) -> Self {
        let (homes, timings, runs, order, phases, lap_start, reluctance) = Default::default();
        Self { crew, homes, timings, runs, order, phases, lap_start, reluctance }
    }

    pub fn start_tick(&mut self) {
        let now = self.crew.now();
        let works = self.order.iter().map(|&(kind, number)| self.timings[kind][number].work());
        let is_small_and_cold =
            now.saturating_sub(self.lap_start) > NAP && works.sum::<Duration>() < COST_OF_WAKING;
        self.reluctance = if is_small_and_cold { COST_OF_WAKING } else { Duration::ZERO };
        (self.runs, self.phases) = Default::default();
        self.order.clear();
        self.lap_start = now;
    }

    /// Counts the time since the last lap towards `phase`.
    pub fn lap(&mut self, phase: Phase) {
        let now = self.crew.now();
        self.phases[phase as usize] += now.saturating_sub(self.lap_start);
        self.lap_start = now;
    }

    /// Runs a batch. `chunk` names one whose data the job uses, so that it can go to the worker
    /// that has that in cache.
    pub fn run<T: Send>(
        &mut self,
        kind: BatchKind,
        jobs: impl Iterator<Item = T>,
        chunk: impl Fn(&T) -> Option<ChunkId>,
        run: impl Fn(T, Job<'_>, &Crew) + Sync,
    ) {
        let (crew, homes) = (&self.crew, &self.homes);
        let (timings, number) = (&mut self.timings[kind as usize], self.runs[kind as usize]);
        if timings.len() == number {
            timings.push(Timings::default());
        }
        timings[number].set_reluctance(self.reluctance);
        self.runs[kind as usize] += 1;
        self.order.push((kind as usize, number));
        let home = |job: &T| match kind {
            BatchKind::Think => homes.usual(chunk(job)?),
            _ => homes.latest(chunk(job)?),
        };
        crew.for_each_placed(&mut timings[number], jobs, home, |item, job| {
            let _span = span!(DEBUG, "job", kind = kind.name());
            run(item, job, crew)
        });
    }

    /// Notes where the last batch, a job for each of `chunks`, has left their data.
    pub fn note_homes(&mut self, chunks: &[ChunkId]) {
        if let Some(&(kind, number)) = self.order.last() {
            self.homes.note(chunks, &self.timings[kind][number]);
        }
    }

    /// The times of the last tick.
    pub fn stats(&self) -> TickStats {
        let batches = self.order.iter().map(|&(kind, number)| &self.timings[kind][number]);
        let elapsed: Duration = self.phases.iter().sum();
        let job_times = |batch: &Timings| batch.jobs().iter().map(|job| job.duration).collect();
        TickStats {
            elapsed,
            serial: elapsed.saturating_sub(batches.clone().map(Timings::elapsed).sum()),
            batches: batches.filter(|batch| !batch.jobs().is_empty()).map(job_times).collect(),
            phases: self.phases,
            ..TickStats::default()
        }
    }
}

impl Spread for Meter {
    fn for_each<T: Send>(
        &mut self,
        pass: CommitPass,
        jobs: impl Iterator<Item = T>,
        chunk: impl Fn(&T) -> Option<ChunkId>,
        run: impl Fn(T) + Sync,
    ) {
        let kind = match pass {
            CommitPass::Depart => BatchKind::Depart,
            CommitPass::Arrive => BatchKind::Arrive,
            CommitPass::Reslot => BatchKind::Reslot,
        };
        self.run(kind, jobs, chunk, |job, _, _| run(job));
    }
}
