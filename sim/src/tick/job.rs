//! What think jobs and delivery jobs have in common.

use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

use nextthink_core::Tick;
use nextthink_core::engine::{ChunkMut, Row, Rows};
use nextthink_jobs::{Crew, Job};

use super::program::{Program, Timing};
use crate::error::{Culprit, TickError};
use crate::forecast::{Round, Undealt};
use crate::limits::Budget;
use crate::snapshot::Snapshot;
use crate::spans::{Span, span};
use crate::think::NextThink;
use crate::think::name::ThinkIndex;
use crate::think::outbox::{Outbox, Sample};
use crate::think::pass::Pass;
use crate::think::runner::ThinkRunner;

const TIMED_RUNS: usize = 32;

/// What all the jobs of a stage read.
pub struct Scene<'a> {
    pub program: &'a Program,
    /// The state that the stage began with.
    pub past: &'a Snapshot,
    /// While entities that an edit has despawned get their hooks: the state that still has them.
    pub departed: Option<&'a Snapshot>,
    pub tick: Tick,
    pub undealt: Undealt,
    pub budget: &'a Budget,
    pub round: Round,
    pub mode: Mode,
}

/// How the thinks of a round are run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Usual,
    /// Going on after an entity panics.
    Inquiry,
    /// Leaving traces for the self-check.
    Audit,
}

/// One job: a chunk, and the outbox for what its entities do.
pub struct ChunkJob<'a> {
    pub program: &'a Program,
    pub pass: Pass<'a>,
    pub chunk: ChunkMut<'a>,
    pub out: &'a mut Outbox,
    pub crew: &'a Crew,
    pub round: Round,
    pub mode: Mode,
    /// Whether its entities are gone, and only here for their hooks.
    pub has_departed: bool,
    lap_start: Duration,
}

impl<'a> Scene<'a> {
    /// The state whose rows the jobs work on.
    #[inline]
    pub fn rows(&self) -> &'a Snapshot {
        self.departed.unwrap_or(self.past)
    }

    /// Runs `work` as a job. A panic goes on as a [`TickError`] that says where it happened.
    pub fn run_job(
        &self,
        (mut chunk, out): (ChunkMut<'_>, &mut Outbox),
        (job, crew): (Job<'_>, &Crew),
        work: impl FnOnce(&mut ChunkJob<'_>),
    ) {
        let Self { program, past, departed, tick, ref undealt, budget, round, mode } = *self;
        let entities =
            self.rows().chunk(chunk.id()).expect("chunks last until the commit").entities();
        let has_next_think = chunk.has::<NextThink>();
        let schedulable = &program.schedulable;
        let pass = Pass {
            world: past,
            tick,
            schedulable,
            classes: &program.classes,
            registry: &program.registry,
            budget,
            undealt,
            job,
            entities,
            has_next_think,
            key: 0,
            shared_allowance: None,
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            out.reset(chunk.id());
            let lap_start = job.start();
            work(&mut ChunkJob {
                program,
                pass,
                chunk: chunk.reborrow(),
                out,
                crew,
                round,
                mode,
                has_departed: departed.is_some(),
                lap_start,
            });
            out.tab.settle(budget);
            match departed {
                None => out.commands.finish(&mut chunk, past),
                Some(_) => out.commands.finish_homeless(),
            }
            out.has_extras = !out.chores.is_empty() || !out.parts.is_empty();
            if out.has_extras {
                program.reductions.condense(&mut out.parts);
            }
            out.seal_post(past);
        }));
        if let Err(panic) = outcome {
            let think = name_running(out, program);
            let culprit = out.culprit.or(entities.first().copied().map(Culprit::Chunk));
            resume_unwind(TickError::from_panic(panic, tick, think.as_deref(), culprit));
        }
    }
}

/// The routine or else the function that a job is in.
pub fn name_running<'a>(out: &Outbox, program: &'a Program) -> Option<Cow<'a, str>> {
    let function = program.function(out.running?);
    Some(out.routine.map_or(Cow::Borrowed(&*function.name), |name| name()))
}

impl ChunkJob<'_> {
    /// Runs the running think in one piece, in the way that the mode asks for.
    #[inline]
    pub fn run_whole(&mut self, runner: &dyn ThinkRunner, rows: Rows<'_>) {
        let run = |job: &mut Self| runner.run(job.chunk.reborrow(), rows, &job.pass, job.out);
        match self.mode {
            Mode::Usual => run(self),
            Mode::Inquiry => self.run_past_offenders(runner, rows),
            Mode::Audit => self.audit((rows, None), runner.column_hash(), run),
        }
    }

    /// Steps the routines of `rows`, which ascend.
    pub fn run_routines(&mut self, rows: &[Row]) {
        let think = self.program.last();
        if let Some((runner, _)) = self.program.think(think).filter(|_| !rows.is_empty()) {
            let _span = self.span(think, rows.len());
            self.begin(think, self.program.stable(self.round).salt());
            self.run_whole(runner, Rows::Only(rows));
            self.end(rows.len(), None);
        }
    }

    /// Marks a run of `think` for profilers.
    #[inline]
    pub fn span(&self, think: ThinkIndex, entities: usize) -> Span {
        span!(TRACE, "call", function = &*self.program.function(think).name, entities = entities)
    }

    /// Whether the next run of a handler is one of those that are timed.
    #[inline]
    pub fn is_timing(&self) -> bool {
        self.out.samples.len() < TIMED_RUNS
    }

    /// Makes `think` the one that is running. `salt` sets its random draws apart from other rounds'.
    #[inline]
    pub fn begin(&mut self, think: ThinkIndex, salt: u32) {
        (self.out.running, self.out.routine) = (Some(think), None);
        self.pass.key = self.program.function(think).id.with_salt(salt);
    }

    /// Books the time since the last call to the running think, and writes what it scheduled.
    /// `work` replaces that time if several workers took part. Returns what was booked.
    #[inline]
    pub fn end(&mut self, calls: usize, work: Option<Duration>) -> Duration {
        if !self.out.reschedules.is_empty() {
            self.write_reschedules();
        }
        let now = self.crew.now();
        let elapsed = now.saturating_sub(std::mem::replace(&mut self.lap_start, now));
        let time = work.unwrap_or(elapsed);
        self.out.work += time;
        let think = self.out.running.take().expect("`begin` comes first");
        self.out.samples.push(Sample { think, calls: calls as u32, time });
        self.out.culprit = None;
        time
    }

    /// `end`, for a handler. Reading the clock costs more than a message does, so after the first
    /// few runs of a job, the rest are only counted until `book_untimed`.
    #[inline]
    pub fn end_handler(&mut self, calls: usize) {
        if self.is_timing() {
            self.end(calls, None);
            return;
        }
        if !self.out.reschedules.is_empty() {
            self.write_reschedules();
        }
        let think = self.out.running.take().expect("`begin` comes first");
        match self.out.samples[TIMED_RUNS..].iter_mut().find(|sample| sample.think == think) {
            Some(sample) => sample.calls += calls as u32,
            None => {
                self.out.samples.push(Sample { think, calls: calls as u32, time: Duration::ZERO })
            }
        }
    }

    /// Shares the time of the untimed runs among their handlers, by the number of messages.
    pub fn book_untimed(&mut self) {
        if let Some(untimed) = self.out.samples.get_mut(TIMED_RUNS..).filter(|it| !it.is_empty()) {
            let time = self.crew.now().saturating_sub(self.lap_start);
            let calls: f64 = untimed.iter().map(|sample| f64::from(sample.calls)).sum();
            untimed
                .iter_mut()
                .for_each(|it| it.time = time.mul_f64(f64::from(it.calls) / calls.max(1.0)));
        }
    }

    fn write_reschedules(&mut self) {
        let Outbox { reschedules, scratch_rows: rows, running, .. } = &mut *self.out;
        rows.clear();
        // A scheduled think's rows have been claimed already.
        if !matches!(running.and_then(|it| self.program.think(it)), Some((_, Timing::WhenDue))) {
            rows.extend(reschedules.iter().map(|&(.., row)| row));
        }
        let column =
            self.chunk.write::<NextThink>(Rows::Only(rows)).expect("checked by `think_in`");
        reschedules
            .drain(..)
            .for_each(|(tick, id, row)| column[usize::from(row)] = NextThink::new(tick, id));
    }
}
