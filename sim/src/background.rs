//! Works on errands ahead of their due ticks, on threads that the executor can spare.
//!
//! Nothing here changes a result: an errand that is not ready when due is finished by that tick.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use nextthink_core::engine::{SharedResource, contain};
use nextthink_core::{Tick, WorldState};
use nextthink_jobs::Crew;

use crate::errand::{Errand, Job, Jobs};

struct Task {
    /// Gone once no snapshot has the errand.
    errand: Weak<Errand>,
    job: Arc<Job>,
    level: SharedResource,
}

#[derive(Default)]
struct Queue {
    /// By due tick, then by arrival.
    tasks: BTreeMap<(Tick, u64), Task>,
    arrivals: u64,
    workers: usize,
}

#[derive(Default)]
pub struct Background(Arc<Mutex<Queue>>);

impl Background {
    /// Queues an errand, if there will be a thread to take it.
    pub fn add(&self, errand: &Arc<Errand>, jobs: &Jobs, world: &WorldState, crew: &Crew) {
        if most_workers(crew) > 0
            && !errand.is_answered()
            && let Some(job) = jobs.find(&**errand.request)
            && let Some(level) = job.level(world)
        {
            let queue = &mut *lock(&self.0);
            queue.arrivals += 1;
            let task = Task { errand: Arc::downgrade(errand), job: job.clone(), level };
            queue.tasks.insert((errand.due, queue.arrivals), task);
        }
    }

    /// Forgets what was due by `tick`, and asks for threads for the rest.
    pub fn start(&self, tick: Tick, crew: &Crew) {
        let mut queue = lock(&self.0);
        while let Some(past) = queue.tasks.first_entry().filter(|it| it.key().0 <= tick) {
            past.remove();
        }
        let missing = most_workers(crew).min(queue.tasks.len()).saturating_sub(queue.workers);
        queue.workers += missing;
        drop(queue);
        for _ in 0..missing {
            let worker = Worker(self.0.clone());
            crew.in_background(move || worker.run());
        }
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        lock(&self.0).tasks.clear();
    }
}

/// Half the threads are left to the ticks.
fn most_workers(crew: &Crew) -> usize {
    crew.workers() / 2
}

/// Counted in its queue until it is dropped, whether or not it ran.
struct Worker(Arc<Mutex<Queue>>);

impl Worker {
    fn run(&self) {
        let next = || lock(&self.0).tasks.pop_first();
        while let Some((_, Task { errand, job, level })) = next() {
            // A job that panics does so again on its due tick, which reports it.
            contain(|| _ = errand.upgrade().inspect(|errand| _ = errand.prepare(&job, &level)));
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        lock(&self.0).workers -= 1;
    }
}

fn lock(queue: &Mutex<Queue>) -> MutexGuard<'_, Queue> {
    queue.lock().unwrap_or_else(PoisonError::into_inner)
}
