//! A parallel loop on a worker for each core, over 64 jobs of the given number of items.

use divan::Bencher;
use nextthink::jobs::{Crew, Pool};
use rayon::prelude::*;

const JOBS: usize = 64;
/// From nothing but overhead to hardly any.
const ITEMS: [usize; 3] = [1, 1024, 65_536];

fn scramble(items: &mut [u64]) {
    items.iter_mut().for_each(|item| *item = (*item ^ *item >> 30).wrapping_mul(0x9E37_79B9));
}

#[divan::bench(args = ITEMS)]
fn nextthink(bencher: Bencher, items: usize) {
    let (crew, mut data) = (Crew::new(Pool::per_core().unwrap()), vec![1; JOBS * items]);
    bencher.bench_local(|| crew.for_each(data.chunks_mut(items), |job, _| scramble(job)));
}

#[divan::bench(args = ITEMS)]
fn rayon(bencher: Bencher, items: usize) {
    let mut data = vec![1; JOBS * items];
    // The first call starts rayon's threads.
    data.par_chunks_mut(items).for_each(scramble);
    bencher.bench_local(|| data.par_chunks_mut(items).for_each(scramble));
}
