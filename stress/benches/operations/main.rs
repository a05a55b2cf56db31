//! Each public operation, in a small and a large world that nothing was tuned to.
//!
//! `cargo bench -p nextthink-stress --bench operations -- [part of an operation's name]`

mod host;
mod reading;
mod scene;
mod whole;

use std::time::{Duration, Instant};

use scene::Scene;

const SIZES: [usize; 2] = [300, 300_000];
/// For each operation and size.
const BUDGET: Duration = Duration::from_millis(150);

/// Does any set-up, and returns what [`time`] gave for the rest.
type Operation = fn(&mut Scene) -> f64;

/// The nanoseconds of `work`, for each of `count` things that it does.
fn time<R>(count: usize, work: impl FnOnce() -> R) -> f64 {
    let start = Instant::now();
    let result = std::hint::black_box(work());
    let elapsed = start.elapsed();
    drop(result);
    elapsed.as_secs_f64() * 1e9 / count as f64
}

fn median(operation: Operation, size: usize) -> f64 {
    let (mut scene, mut samples) = (Scene::new(size), Vec::new());
    let start = Instant::now();
    while samples.len() < 3 || start.elapsed() < BUDGET && samples.len() < 101 {
        samples.push(operation(&mut scene));
    }
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

fn main() {
    let filter = std::env::args().skip(1).find(|it| !it.starts_with('-')).unwrap_or_default();
    println!("{:<52}{:>12}{:>12}", "median nanoseconds, among", SIZES[0], SIZES[1]);
    let operations = [host::OPERATIONS, reading::OPERATIONS, whole::OPERATIONS].concat();
    for (name, operation) in operations.into_iter().filter(|(name, _)| name.contains(&filter)) {
        let [small, large] = SIZES.map(|size| median(operation, size));
        println!("{name:<52}{small:>12.1}{large:>12.1}");
    }
}
