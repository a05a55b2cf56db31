//! Runs batches of jobs on the calling thread and an executor's.

use std::panic::resume_unwind;
use std::time::Duration;

use crate::clock::{Clock, DefaultClock};
use crate::executor::Executor;
use crate::gate::{self, Gate, Work, Worker};
use crate::job::{InOrder, Job};
use crate::queue::{Entry, Queue, Runner};
use crate::sync::Arc;
use crate::timings::{JobTiming, Timings};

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
        items: impl IntoIterator<Item = T>,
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
        items: impl IntoIterator<Item = T>,
        run: impl Fn(T, Job<'_>) + Sync,
    ) {
        self.for_each_placed(timings, items, |_| None, run);
    }

    /// Like [`for_each_timed`](Self::for_each_timed), where `home` may name the index of the worker
    /// that has an item's data in cache. That worker gets the job unless another runs out first.
    /// Jobs without a home are dealt out in runs, the same way every time.
    pub fn for_each_placed<T: Send>(
        &self,
        timings: &mut Timings,
        items: impl IntoIterator<Item = T>,
        home: impl Fn(&T) -> Option<usize>,
        run: impl Fn(T, Job<'_>) + Sync,
    ) {
        let was_quick = timings.was_quick();
        timings.jobs.clear();
        timings.elapsed = Duration::ZERO;
        let mut items = items.into_iter().enumerate().peekable();
        if items.peek().is_none() {
            return;
        }

        let (runner, start) = (Runner::new(run, &*self.clock), self.now());
        let mut now = start;
        let is_alone = self.workers == 1 || items.size_hint().1 == Some(1);
        while let Some((index, item)) = items.next_if(|(done, _)| {
            is_alone || was_quick && timings.is_still_quick(now.saturating_sub(start), *done)
        }) {
            let job = Job { index, worker: Worker::CALLER, start: now, turns: &InOrder };
            timings.jobs.push(runner.run(item, job));
            now = timings.jobs[index].end();
        }

        if items.peek().is_some() {
            let timing = JobTiming { worker: Worker::CALLER, start, duration: Duration::ZERO };
            let mut entries = Vec::with_capacity(items.size_hint().1.unwrap_or(0).min(1 << 12));
            entries.extend(items.map(|(index, item)| Entry {
                index,
                lane: 0,
                item: Some(item),
                timing,
            }));
            let (count, lanes) = (entries.len(), entries.len().min(self.workers));
            for (position, entry) in entries.iter_mut().enumerate() {
                let home = entry.item.as_ref().and_then(&home);
                entry.lane = home.map_or(position * lanes / count, |home| home % lanes);
            }
            let queue = Queue::new(&mut entries, lanes, &runner);
            self.share(lanes, &|worker| queue.work(worker));
            drop(queue);
            entries.iter().for_each(|entry| timings.record(entry.index, entry.timing));
            now = self.now();
        }
        timings.elapsed = now.saturating_sub(start);
        if let Some(panic) = runner.into_panic() {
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

    /// Offers `task` to one of the executor's threads, and returns at once. It may run late or be
    /// dropped, so nothing may wait for it to start. Its panic goes no further than the panic hook.
    pub fn in_background(&self, task: impl FnOnce() + Send + 'static) {
        gate::offer(Box::new(task), |helper| self.executor.spawn(helper));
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
