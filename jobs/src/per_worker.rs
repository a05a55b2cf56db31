//! Storage that each worker of a batch has to itself.

use crate::crew::Crew;
use crate::gate::Worker;
use crate::sync::Mutex;

/// Aligned so that two workers never write to one cache line.
#[derive(Debug)]
#[repr(align(128))]
struct Lane<T>(Mutex<T>);

/// One `T` for each worker of a crew: scratch space, or output whose order does not matter.
///
/// ```
/// use nextthink_jobs::{Crew, Inline, PerWorker};
///
/// let crew = Crew::new(Inline);
/// let mut sums = PerWorker::new(&crew, || 0);
/// crew.for_each(1..=100, |n, job| sums.with(job.worker(), |sum| *sum += n));
/// assert_eq!(sums.iter_mut().map(|sum| *sum).sum::<i32>(), 5050);
/// ```
#[derive(Debug)]
pub struct PerWorker<T>(Box<[Lane<T>]>);

impl<T> PerWorker<T> {
    /// Calls `make` once for each worker of `crew`.
    pub fn new(crew: &Crew, mut make: impl FnMut() -> T) -> Self {
        Self((0..crew.workers()).map(|_| Lane(Mutex::new(make()))).collect())
    }

    /// Lends `worker` its value. Within one batch this never waits, unless calls are nested.
    pub fn with<R>(&self, worker: Worker, visit: impl FnOnce(&mut T) -> R) -> R {
        visit(&mut self.0[worker.index()].0.lock())
    }

    /// Every worker's value, between batches.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut().map(|lane| lane.0.get_mut())
    }
}
