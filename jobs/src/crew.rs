//! Runs batches of jobs on the calling thread and an executor's.

use std::panic::resume_unwind;
use std::time::Duration;

use crate::clock::{Clock, DefaultClock};
use crate::executor::Executor;
use crate::gate::{self, Gate, Work, Worker};
use crate::queue::{Job, Queue};
use crate::sync::Arc;
use crate::timings::Timings;

/// Less work than this is done sooner alone than shared.
const WORTH_SHARING: Duration = Duration::from_micros(12);

/// The calling thread and the helpers that an [`Executor`] lends it.
///
/// Each item of a batch is one job, so give it chunks of cheap items, not the items. If jobs panic,
/// the others still run, and the panic of the earliest resumes on the caller. A batch started while
/// another is running on the same crew, or on a clone of it, gets no helpers.
#[derive(Clone)]
pub struct Crew {
    executor: std::sync::Arc<dyn Executor>,
    workers: usize,
    clock: std::sync::Arc<dyn Clock>,
    gate: Arc<Gate>,
}

impl Crew {
    /// A crew on `executor`, timed by the system clock where there is one.
    pub fn new(executor: impl Executor) -> Self {
        Self {
            workers: executor.workers().max(1),
            executor: std::sync::Arc::new(executor),
            clock: std::sync::Arc::new(DefaultClock::default()),
            gate: Arc::default(),
        }
    }

    /// Times jobs with `clock` instead.
    #[must_use]
    pub fn with_clock(self, clock: impl Clock) -> Self {
        Self { clock: std::sync::Arc::new(clock), ..self }
    }

    /// The most threads that work on a batch.
    pub fn workers(&self) -> usize {
        self.workers
    }

    /// Reads the crew's clock.
    pub fn now(&self) -> Duration {
        self.clock.now()
    }

    /// Calls `run` with each item, in parallel.
    pub fn for_each<T: Send>(
        &self,
        items: impl IntoIterator<Item = T, IntoIter: Send>,
        run: impl Fn(T, Job<'_>) + Sync,
    ) {
        self.for_each_timed(&mut Timings::default(), items, run);
    }

    /// Like [`for_each`](Self::for_each), and replaces `timings` with those of this run. If they
    /// show that the last run was quick, the caller starts alone and calls for help only if this
    /// one proves slower.
    pub fn for_each_timed<T: Send>(
        &self,
        timings: &mut Timings,
        items: impl IntoIterator<Item = T, IntoIter: Send>,
        run: impl Fn(T, Job<'_>) + Sync,
    ) {
        // Zero means that nothing was measured.
        let was_quick = (Duration::from_nanos(1)..WORTH_SHARING).contains(&timings.work());
        let mut queue = Queue::new(items.into_iter(), timings, &*self.clock);
        if queue.most_waiting() == 0 {
            drop(queue);
            timings.elapsed = Duration::ZERO;
            return;
        }
        let start = self.now();
        if was_quick {
            let is_quick = |now: Duration| now.saturating_sub(start) < 2 * WORTH_SHARING;
            self.share(1, &|worker| queue.work(worker, &run, is_quick));
        }
        let waiting = queue.most_waiting();
        if waiting > 0 {
            self.share(waiting, &|worker| queue.work(worker, &run, |_| true));
        }
        let panic = queue.into_panic();
        timings.elapsed = self.now().saturating_sub(start);
        if let Some(panic) = panic {
            resume_unwind(panic);
        }
    }

    /// Calls `run` with each item, in parallel, and returns the results in the items' order.
    pub fn map<T: Send, R: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        run: impl Fn(T) -> R + Sync,
    ) -> Vec<R> {
        let items: Vec<T> = items.into_iter().collect();
        let mut results: Vec<Option<R>> = items.iter().map(|_| None).collect();
        let jobs = items.into_iter().zip(&mut results);
        self.for_each(jobs, |(item, result), _| *result = Some(run(item)));
        results.into_iter().flatten().collect()
    }

    /// Calls `work` once on each of up to `most` workers.
    pub(crate) fn share(&self, most: usize, work: Work<'_>) {
        match most.min(self.workers) {
            0 | 1 => work(Worker::CALLER),
            workers => gate::lend(&self.gate, workers - 1, |it| self.executor.spawn(it), work),
        }
    }
}

impl<E: Executor> From<E> for Crew {
    fn from(executor: E) -> Self {
        Self::new(executor)
    }
}

impl std::fmt::Debug for Crew {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Crew").field("workers", &self.workers).finish_non_exhaustive()
    }
}
