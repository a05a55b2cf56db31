//! Hands out a batch's jobs, each once and in order.
//!
//! The order is what lets a job wait for all earlier ones: each of those is already running on some
//! thread, and the earliest never waits.

use std::iter::{Enumerate, Peekable};
use std::panic::{AssertUnwindSafe, catch_unwind};

use smallvec::SmallVec;

use crate::clock::Clock;
use crate::gate::{Panic, Worker};
use crate::sync::{Condvar, Mutex, wait};
use crate::timings::{JobTiming, Timings};

/// A running job's place in its batch.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    index: usize,
    worker: Worker,
    queue: &'a dyn Turns,
}

impl Job<'_> {
    /// The job's position in the batch.
    pub fn index(&self) -> usize {
        self.index
    }

    /// The worker that runs it.
    pub fn worker(&self) -> Worker {
        self.worker
    }

    /// Blocks until all earlier jobs have finished, so that the rest of this job can use shared
    /// state in job order. It cannot deadlock, on any executor.
    pub fn wait_for_earlier_jobs(&self) {
        self.queue.wait_for_jobs_before(self.index);
    }
}

impl std::fmt::Debug for Job<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "job {} on {:?}", self.index, self.worker)
    }
}

trait Turns: Sync {
    fn wait_for_jobs_before(&self, index: usize);
}

pub struct Queue<'a, I: Iterator> {
    state: Mutex<State<'a, I>>,
    job_finished: Condvar,
    clock: &'a dyn Clock,
}

struct State<'a, I: Iterator> {
    waiting: Peekable<Enumerate<I>>,
    /// In ascending order.
    running: SmallVec<[usize; 16]>,
    timings: &'a mut Timings,
    earliest_panic: Option<(usize, Panic)>,
}

impl<'a, I: Iterator<Item: Send> + Send> Queue<'a, I> {
    pub fn new(items: I, timings: &'a mut Timings, clock: &'a dyn Clock) -> Self {
        timings.jobs.clear();
        let waiting = items.enumerate().peekable();
        let state = State { waiting, running: SmallVec::new(), timings, earliest_panic: None };
        Self { state: Mutex::new(state), job_finished: Condvar::new(), clock }
    }

    /// At most how many jobs nobody has taken.
    pub fn most_waiting(&mut self) -> usize {
        let waiting = &mut self.state.get_mut().waiting;
        match waiting.peek() {
            Some(_) => waiting.size_hint().1.unwrap_or(usize::MAX),
            None => 0,
        }
    }

    /// Runs jobs until none is left, or `go_on` declines at the end of one.
    pub fn work(
        &self,
        worker: Worker,
        run: &impl Fn(I::Item, Job<'_>),
        go_on: impl Fn(std::time::Duration) -> bool,
    ) {
        let mut start = self.clock.now();
        let mut state = self.state.lock();
        while let Some((index, item)) = state.waiting.next() {
            state.running.push(index);
            drop(state);
            let job = Job { index, worker, queue: self };
            let outcome = catch_unwind(AssertUnwindSafe(|| run(item, job)));
            let end = self.clock.now();

            state = self.state.lock();
            state.running.retain(|running| *running != index);
            self.job_finished.notify_all();
            let duration = end.saturating_sub(start);
            state.timings.record(index, JobTiming { worker, start, duration });
            if let Err(panic) = outcome
                && state.earliest_panic.as_ref().is_none_or(|(earliest, _)| index < *earliest)
            {
                state.earliest_panic = Some((index, panic));
            }
            if !go_on(end) {
                return;
            }
            start = end;
        }
    }

    /// The panic of the earliest job that had one.
    pub fn into_panic(mut self) -> Option<Panic> {
        self.state.get_mut().earliest_panic.take().map(|(_, panic)| panic)
    }
}

impl<I: Iterator<Item: Send> + Send> Turns for Queue<'_, I> {
    fn wait_for_jobs_before(&self, index: usize) {
        let mut state = self.state.lock();
        while state.running[0] != index {
            state = wait(&self.job_finished, state);
        }
    }
}
