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

/// The job times of the latest run of a batch.
///
/// Keep one for each batch that repeats: a crew wakes no thread for a batch that was quick last time.
#[derive(Clone, Debug, Default)]
pub struct Timings {
    pub(crate) jobs: Vec<JobTiming>,
    pub(crate) elapsed: Duration,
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

    pub(crate) fn record(&mut self, index: usize, timing: JobTiming) {
        if self.jobs.len() <= index {
            self.jobs.resize(index + 1, timing);
        }
        self.jobs[index] = timing;
    }
}
