//! Slow thinks in a world of one chunk, which should still use every core.

use std::time::{Duration, Instant};

use nextthink::prelude::*;

use super::counter::{Count, count};
use super::trial::Trial;
use crate::run::Workers;

const ENTITIES: u32 = 2000;

#[derive(Component, Clone, Copy)]
struct Microseconds(u64);

/// Eight adjacent rows take 500 microseconds each, and the rest next to nothing.
pub fn few(threads: usize) -> Trial {
    with_costs(threads, |row| if (700..708).contains(&row) { 500 } else { 0 })
}

/// Every row takes 20 microseconds.
pub fn all(threads: usize) -> Trial {
    with_costs(threads, |_| 20)
}

fn with_costs(threads: usize, cost: fn(u32) -> u64) -> Trial {
    let mut world = World::new();
    world.spawn_batch((0..ENTITIES).map(|row| (Count(0), Microseconds(cost(row)))));
    let builder = Simulation::builder().world(world).think(ponder);
    Trial::new(builder, ENTITIES, 0).on(Workers::Pool(threads))
}

/// Spins on the clock, so that it takes as long on any machine. The time never reaches the state.
fn ponder(cost: &Microseconds, counter: &mut Count) {
    if cost.0 > 0 {
        let end = Instant::now() + Duration::from_micros(cost.0);
        while Instant::now() < end {}
    }
    count(counter);
}
