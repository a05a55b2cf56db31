//! Taking the latest snapshot and letting go of it, with no writer at work.

use arc_swap::ArcSwap;
use divan::Bencher;
use nextthink::Simulation;
use nextthink::jobs::Inline;

#[divan::bench]
fn nextthink(bencher: Bencher) {
    let sim = Simulation::builder().executor(Inline).build().unwrap();
    let reader = sim.reader();
    bencher.bench_local(|| reader.latest().tick());
}

/// `load_full`, since a snapshot too may be kept for any length of time.
#[divan::bench]
fn arc_swap(bencher: Bencher) {
    let latest = ArcSwap::from_pointee(0u64);
    bencher.bench_local(|| *latest.load_full());
}
