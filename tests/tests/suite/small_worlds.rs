//! When a simulation wakes its workers, on a clock that the test moves.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use nextthink::jobs::{Clock, Crew, Executor, Helper};
use nextthink::prelude::*;

use crate::support::*;

#[derive(Clone, Default)]
struct Bench {
    micros: Arc<AtomicU64>,
    calls_for_help: Arc<AtomicU64>,
}

impl Clock for Bench {
    /// Every job takes some time, as zero would mean that it was not measured.
    fn now(&self) -> Duration {
        Duration::from_micros(self.micros.fetch_add(1, Relaxed))
    }
}

impl Executor for Bench {
    fn workers(&self) -> usize {
        16
    }

    fn spawn(&self, _: Helper) {
        self.calls_for_help.fetch_add(1, Relaxed);
    }
}

/// Whether a steady tick of four jobs calls for help. Times are in microseconds.
fn wakes_workers(job: u64, between_ticks: u64) -> bool {
    let bench = Bench::default();
    let micros = bench.micros.clone();
    let builder =
        Simulation::builder().executor(Crew::new(bench.clone()).with_clock(bench.clone()));
    let mut sim =
        builder.think(move |_: &Count| _ = micros.fetch_add(job, Relaxed)).build().unwrap();
    for number in 0..4 {
        let entity = sim.world_mut().spawn(Count(0));
        set_apart(sim.world_mut(), entity, number);
    }
    for _ in 0..5 {
        bench.calls_for_help.store(0, Relaxed);
        bench.micros.fetch_add(between_ticks, Relaxed);
        run(&mut sim, 1);
    }
    bench.calls_for_help.load(Relaxed) > 0
}

#[test]
fn sleeping_workers_are_woken_only_for_a_tick_that_is_worth_it() {
    assert!(!wakes_workers(20, 16_000));
    assert!(wakes_workers(100, 16_000));
    assert!(wakes_workers(20, 0));
}
