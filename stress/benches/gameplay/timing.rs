//! Times whole ticks on one thread.

use std::time::Instant;

use nextthink::jobs::Inline;
use nextthink::{Builder, Simulation};

pub fn inline() -> Builder {
    Simulation::builder().executor(Inline)
}

pub fn nanoseconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1e9
}

pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// The median nanoseconds of a tick of each simulation. They take turns of several ticks.
pub fn median_ticks<const N: usize>(mut sims: [Simulation; N]) -> [f64; N] {
    let mut samples = [const { Vec::new() }; N];
    for _ in 0..8 {
        for (sim, samples) in sims.iter_mut().zip(&mut samples) {
            let times = (0..8).map(|_| nanoseconds(|| sim.tick().expect("the scene is sound")));
            samples.extend(times.collect::<Vec<_>>().drain(2..));
        }
    }
    samples.map(median)
}
