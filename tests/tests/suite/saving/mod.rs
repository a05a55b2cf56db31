//! Saves, replays and diffs.

mod bad_files;
mod diff;
mod evolution;
mod game;
mod golden;
mod paths;
mod replays;
mod resume;
mod values;

use nextthink::prelude::*;

use crate::support::{bytes_of, inline};

/// A simulation without thinks, with an entity for each value.
fn holding<T: Component>(values: impl IntoIterator<Item = T>) -> Simulation {
    let mut world = World::new();
    values.into_iter().for_each(|value| _ = world.spawn(value));
    inline().world(world).build().unwrap()
}

fn all<T: Component>(sim: &Simulation) -> Vec<T> {
    sim.snapshot().query::<&T>().cloned().collect()
}
