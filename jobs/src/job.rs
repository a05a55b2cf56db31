//! What a running job knows about itself.

use std::time::Duration;

use crate::gate::Worker;

/// A running job's place in its batch.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub(crate) index: usize,
    pub(crate) worker: Worker,
    pub(crate) start: Duration,
    pub(crate) turns: &'a dyn Turns,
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

    /// When it began, on the crew's clock.
    pub fn start(&self) -> Duration {
        self.start
    }

    /// Returns once all earlier jobs have finished, so that the rest of this job can use shared
    /// state in job order. It cannot deadlock, on any executor: earlier jobs that have not started
    /// run on this thread. So hold no lock that they need, and no [`PerWorker`](crate::PerWorker).
    pub fn wait_for_earlier_jobs(&self) {
        self.turns.finish_jobs_before(self.index, self.worker);
    }
}

impl std::fmt::Debug for Job<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "job {} on {:?}", self.index, self.worker)
    }
}

pub trait Turns: Sync {
    fn finish_jobs_before(&self, index: usize, worker: Worker);
}

/// Jobs that run one after another on one thread.
pub struct InOrder;

impl Turns for InOrder {
    fn finish_jobs_before(&self, _: usize, _: Worker) {}
}
