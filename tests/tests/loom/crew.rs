//! A crew whose helpers are loom's threads.

use loom::cell::UnsafeCell;
use loom::sync::atomic::{AtomicUsize, Ordering};
use nextthink_jobs::Crew;

use crate::support::{ThreadPerHelper, model};

/// Loom checks that the cells' writes happen before the caller's reads. The second batch may meet
/// the first one's helper.
#[test]
fn jobs_are_done_when_their_batch_returns() {
    model(|| {
        let crew = Crew::new(ThreadPerHelper(2));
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
        Crew::new(ThreadPerHelper(2)).for_each(0..3, |index, job| {
            job.wait_for_earlier_jobs();
            assert_eq!(turn.fetch_add(1, Ordering::Relaxed), index, "out of turn");
        });
    });
}

/// Each lane has two jobs, so its owner and a thief can meet in the middle.
#[test]
fn every_job_is_claimed_exactly_once() {
    model(|| {
        let runs = [(); 4].map(|()| AtomicUsize::new(0));
        Crew::new(ThreadPerHelper(2)).for_each(&runs, |runs, _| {
            runs.fetch_add(1, Ordering::Relaxed);
        });
        assert_eq!(runs.map(AtomicUsize::into_inner), [1; 4], "runs of each job");
    });
}

/// Per-worker storage relies on this.
#[test]
fn no_two_threads_are_the_same_worker() {
    model(|| {
        let users = [(); 3].map(|()| AtomicUsize::new(0));
        Crew::new(ThreadPerHelper(3)).for_each(0..3, |_, job| {
            let users = &users[job.worker().index()];
            assert_eq!(users.fetch_add(1, Ordering::Relaxed), 0, "the worker is taken");
            users.fetch_sub(1, Ordering::Relaxed);
        });
    });
}
