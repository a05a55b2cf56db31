//! A crew whose helpers are loom's threads.

use loom::cell::UnsafeCell;
use loom::sync::atomic::{AtomicUsize, Ordering};
use nextthink_jobs::{Crew, Executor, Helper};

use crate::support::{model, spawn};

struct ThreadPerHelper;

impl Executor for ThreadPerHelper {
    fn workers(&self) -> usize {
        2
    }

    fn spawn(&self, helper: Helper) {
        spawn(|| helper.run());
    }
}

/// Loom checks that the cells' writes happen before the caller's reads. The second batch may meet
/// the first one's helper.
#[test]
fn jobs_are_done_when_their_batch_returns() {
    model(|| {
        let crew = Crew::new(ThreadPerHelper);
        let mut cells = [UnsafeCell::new(()), UnsafeCell::new(())];
        for _ in 0..2 {
            let mut runs = [0; 2];
            crew.for_each(cells.iter_mut().zip(&mut runs), |(cell, runs), _| {
                cell.with_mut(|_| *runs += 1);
            });
            cells.iter().for_each(|cell| cell.with(|_| ()));
            assert_eq!(runs, [1, 1]);
        }
    });
}

#[test]
fn jobs_that_wait_take_turns_in_order() {
    model(|| {
        let turn = AtomicUsize::new(0);
        Crew::new(ThreadPerHelper).for_each(0..3, |index, job| {
            job.wait_for_earlier_jobs();
            assert_eq!(turn.fetch_add(1, Ordering::Relaxed), index);
        });
    });
}
