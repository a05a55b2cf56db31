//! Hands out a batch's jobs, each exactly once.
//!
//! Every worker has a lane of jobs whose data it probably has in cache. It takes them from the
//! front, then steals from the back of other lanes. Each lane is in job order.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use smallvec::SmallVec;

use crate::clock::Clock;
use crate::gate::{Panic, Worker};
use crate::job::{Job, Turns};
use crate::sync::{Condvar, Mutex, wait};
use crate::timings::JobTiming;

/// Runs single jobs, and keeps the panic of the earliest that has one.
pub struct Runner<'a, F> {
    run: F,
    clock: &'a dyn Clock,
    earliest_panic: Mutex<Option<(usize, Panic)>>,
}

impl<'a, F> Runner<'a, F> {
    pub fn new(run: F, clock: &'a dyn Clock) -> Self {
        Self { run, clock, earliest_panic: Mutex::new(None) }
    }

    #[inline]
    pub fn run<T>(&self, item: T, job: Job<'_>) -> JobTiming
    where
        F: Fn(T, Job<'_>),
    {
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| (self.run)(item, job))) {
            let mut earliest = self.earliest_panic.lock();
            if earliest.as_ref().is_none_or(|(index, _)| job.index < *index) {
                *earliest = Some((job.index, panic));
            }
        }
        let Job { worker, start, .. } = job;
        JobTiming { worker, start, duration: self.clock.now().saturating_sub(start) }
    }

    pub fn into_panic(mut self) -> Option<Panic> {
        self.earliest_panic.get_mut().take().map(|(_, panic)| panic)
    }
}

pub struct Entry<T> {
    pub index: usize,
    pub lane: usize,
    pub item: Option<T>,
    pub timing: JobTiming,
}

/// Aligned so that a worker in its own lane shares no cache line.
#[repr(align(128))]
struct Lane<'a, T> {
    state: Mutex<LaneState<'a, T>>,
    job_finished: Condvar,
}

struct LaneState<'a, T> {
    waiting: &'a mut [Entry<T>],
    running: SmallVec<[usize; 4]>,
}

#[derive(Clone, Copy)]
enum End {
    Back,
    /// If the job there is earlier than this.
    FrontBefore(usize),
}

pub struct Queue<'a, T, F> {
    lanes: Vec<Lane<'a, T>>,
    runner: &'a Runner<'a, F>,
}

impl<'a, T: Send, F: Fn(T, Job<'_>) + Sync> Queue<'a, T, F> {
    /// `entries` are in job order, and their lanes are below `lanes`.
    pub fn new(mut entries: &'a mut [Entry<T>], lanes: usize, runner: &'a Runner<'a, F>) -> Self {
        entries.sort_unstable_by_key(|entry| (entry.lane, entry.index));
        let lane = |lane| {
            let count = entries.partition_point(|entry| entry.lane == lane);
            let waiting = entries.split_off_mut(..count).expect("the count is in range");
            let state = Mutex::new(LaneState { waiting, running: SmallVec::new() });
            Lane { state, job_finished: Condvar::new() }
        };
        Self { lanes: (0..lanes).map(lane).collect(), runner }
    }

    /// Runs jobs until none is waiting.
    pub fn work(&self, worker: Worker) {
        let mut now = self.runner.clock.now();
        let (before, from_own) = self.lanes.split_at(worker.index());
        for (position, lane) in from_own.iter().chain(before).enumerate() {
            let end = if position == 0 { End::FrontBefore(usize::MAX) } else { End::Back };
            while let Some(finish) = self.run_one(lane, end, worker, now) {
                now = finish;
            }
        }
    }

    /// Runs a job of `lane`, if it has one, and returns when that finished.
    fn run_one(
        &self,
        lane: &Lane<'a, T>,
        end: End,
        worker: Worker,
        start: Duration,
    ) -> Option<Duration> {
        let mut state = lane.state.lock();
        let entry = match end {
            End::Back => state.waiting.split_off_last_mut()?,
            End::FrontBefore(limit) if state.waiting.first()?.index >= limit => return None,
            End::FrontBefore(_) => state.waiting.split_off_first_mut()?,
        };
        let index = entry.index;
        state.running.push(index);
        drop(state);

        let item = entry.item.take().expect("an entry leaves its lane once");
        entry.timing = self.runner.run(item, Job { index, worker, start, turns: self });
        lane.state.lock().running.retain(|running| *running != index);
        lane.job_finished.notify_all();
        Some(entry.timing.end())
    }
}

impl<T: Send, F: Fn(T, Job<'_>) + Sync> Turns for Queue<'_, T, F> {
    /// Runs the earlier jobs that nobody has taken, since their worker may never come, and then
    /// waits for the rest. The earliest job that is running never waits, so all finish.
    fn finish_jobs_before(&self, index: usize, worker: Worker) {
        let front = |lane: &Lane<'_, T>| lane.state.lock().waiting.first().map(|it| it.index);
        // Earliest first, so that a job run here finds none to run beneath itself in turn.
        while let Some((earliest, lane)) = (self.lanes.iter())
            .filter_map(|lane| Some((front(lane).filter(|&it| it < index)?, lane)))
            .min_by_key(|&(front, _)| front)
        {
            self.run_one(lane, End::FrontBefore(earliest + 1), worker, self.runner.clock.now());
        }
        for lane in &self.lanes {
            let mut state = lane.state.lock();
            while state.running.iter().any(|&running| running < index) {
                state = wait(&lane.job_finished, state);
            }
        }
    }
}
