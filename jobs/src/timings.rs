//! What a batch cost, job by job.

use std::time::Duration;

use crate::gate::Worker;

/// When and where one job ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JobTiming {
    /// The worker that ran it.
    pub worker: Worker,
    /// When it began, on the crew's clock.
    pub start: Duration,
    /// How long it took.
    pub duration: Duration,
}

impl JobTiming {
    pub(crate) fn end(&self) -> Duration {
        self.start + self.duration
    }
}

/// The job times of the latest run of a batch.
///
/// Keep one for each batch that repeats: a crew wakes no thread for a batch that was quick last time.
#[derive(Clone, Debug, Default)]
pub struct Timings {
    pub(crate) jobs: Vec<JobTiming>,
    pub(crate) elapsed: Duration,
    reluctance: Duration,
}

impl Timings {
    /// The jobs, in job order.
    pub fn jobs(&self) -> &[JobTiming] {
        &self.jobs
    }

    /// The time from the batch's start to its end.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }

    /// The sum of the jobs' times.
    pub fn work(&self) -> Duration {
        self.jobs.iter().map(|job| job.duration).sum()
    }

    /// Has later runs count as quick with this much more work. Waking threads that have slept for
    /// long costs far more than handing a batch to those that linger after another.
    pub fn set_reluctance(&mut self, extra: Duration) {
        self.reluctance = extra;
    }

    /// Zero work means that nothing was measured.
    pub(crate) fn was_quick(&self) -> bool {
        (Duration::from_nanos(1)..self.cost_of_sharing(self.jobs.len())).contains(&self.work())
    }

    /// Whether a batch that was quick last time, and has done `jobs` so far, should go on alone.
    pub(crate) fn is_still_quick(&self, elapsed: Duration, jobs: usize) -> bool {
        elapsed / 3 < self.cost_of_sharing(jobs)
    }

    /// Roughly the work below which `jobs` are done sooner alone: sharing wakes a thread, and moves
    /// a few cache lines between cores for each job.
    fn cost_of_sharing(&self, jobs: usize) -> Duration {
        Duration::from_nanos(10_000 + 500 * jobs as u64).saturating_add(self.reluctance)
    }

    pub(crate) fn record(&mut self, index: usize, timing: JobTiming) {
        if self.jobs.len() <= index {
            self.jobs.resize(index + 1, timing);
        }
        self.jobs[index] = timing;
    }
}
