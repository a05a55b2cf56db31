//! Shares one slow think of one chunk among the workers.
//!
//! Where the rows are cut depends on timing, so it must not show: the pieces' outputs are joined in
//! row order, and they take entity handles in row order too. Slice thinks could tell, so they are
//! never cut.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;
use std::time::Duration;

use nextthink_core::engine::{CHUNK_ROWS, Rows};
use nextthink_jobs::Timings;

use super::job::ChunkJob;
use crate::error::TickError;
use crate::spans::span;
use crate::think::name::ThinkIndex;
use crate::think::outbox::Outbox;
use crate::think::pass::Pass;
use crate::think::runner::ThinkRunner;

/// A quicker think is not worth cutting.
pub const SLOW: Duration = Duration::from_micros(40);
const PIECES_PER_WORKER: usize = 8;

/// How one think of a chunk is cut.
pub struct Split {
    pub think: ThinkIndex,
    /// The row after each piece.
    ends: Vec<usize>,
    outboxes: Vec<Outbox>,
}

impl Split {
    pub fn new(think: ThinkIndex, rows: usize, workers: usize) -> Self {
        let count = (PIECES_PER_WORKER * workers).min(rows).max(1);
        Self {
            think,
            ends: (1..=count).map(|piece| piece * rows / count).collect(),
            outboxes: Vec::new(),
        }
    }

    /// Runs the think in pieces, and returns their total time. No earlier job may be unfinished.
    pub fn run(
        &mut self,
        job: &mut ChunkJob<'_>,
        runner: &dyn ThinkRunner,
        rows: Rows<'_>,
    ) -> Duration {
        let (pass, crew, home) = (job.pass, job.crew, job.chunk.id());
        self.ends.retain(|&end| end < pass.entities.len());
        self.ends.push(pass.entities.len());
        self.outboxes.resize_with(self.ends.len(), Outbox::default);

        let name = &job.program.function(self.think).name;
        let allowance = Mutex::new(std::mem::take(&mut job.out.allowance));
        let pieces =
            runner.cut(job.chunk.reborrow(), rows, &self.ends).into_iter().zip(&mut self.outboxes);
        let mut timings = Timings::default();
        crew.for_each_placed(
            &mut timings,
            pieces.enumerate(),
            |it| Some(it.0),
            |(_, (piece, out)), job| {
                let _span = span!(DEBUG, "job", kind = "piece", function = &**name);
                out.reset(home);
                let pass = Pass { job, shared_allowance: Some(&allowance), ..pass };
                if let Err(panic) = catch_unwind(AssertUnwindSafe(|| {
                    piece(&pass, out);
                    out.tab.settle(pass.budget);
                })) {
                    resume_unwind(TickError::from_panic(panic, pass.tick, Some(name), out.culprit));
                }
            },
        );
        job.out.allowance = allowance.into_inner().expect("no piece has panicked");
        self.outboxes.iter_mut().for_each(|piece| job.out.absorb(piece));

        self.recut(&timings, crew.workers());
        let work = timings.work();
        job.out.split_batches.push(timings);
        work
    }

    /// Cuts slow pieces finer and joins quick ones, so that a slow entity ends up on its own.
    fn recut(&mut self, timings: &Timings, workers: usize) {
        let target = (timings.work() / (PIECES_PER_WORKER * workers) as u32).max(SLOW / 8);
        let (mut start, mut joined) = (0, Duration::MAX);
        for (end, timing) in std::mem::take(&mut self.ends).into_iter().zip(timings.jobs()) {
            joined = joined.saturating_add(timing.duration);
            if joined < target / 2 {
                self.ends.pop();
            } else {
                joined = timing.duration;
            }
            let wanted = (timing.duration.div_duration_f32(target) as usize).min(CHUNK_ROWS);
            let count = wanted.min(end - start).max(1);
            self.ends.extend((1..=count).map(|piece| start + piece * (end - start) / count));
            start = end;
        }
    }
}
