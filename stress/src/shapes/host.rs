//! What a host may do around the ticks.

use std::collections::VecDeque;

use nextthink::prelude::*;

use super::counter::{Count, count};
use super::trial::Trial;

const ENTITIES: u32 = 100_000;

#[derive(Component, Clone, Copy)]
struct Place(Vec3);

/// Every entity writes both of its components every tick.
pub fn busy() -> Trial {
    let mut world = World::new();
    world.spawn_batch((0..ENTITIES).map(|_| (Count(0), Place(Vec3::ZERO))));
    let builder = Simulation::builder().world(world).think(count);
    Trial::new(builder.think(|place: &mut Place| place.0 += Vec3::ONE), 2 * ENTITIES, 0)
}

/// Keeps the last `depth` snapshots, as a host that rolls back would.
pub fn retaining(trial: Trial, depth: u32) -> Trial {
    let mut kept = VecDeque::new();
    trial.warmup(2 * depth).before_tick(move |sim| {
        kept.push_front(sim.snapshot().clone());
        kept.truncate(depth as usize);
    })
}

/// Writes one component of one entity before every tick.
pub fn editing(trial: Trial) -> Trial {
    let mut chosen = None;
    trial.before_tick(move |sim| {
        let first = || sim.world().query::<Entity>().next().expect("the world has entities");
        let entity = *chosen.get_or_insert_with(first);
        count(sim.world_mut().get_mut(entity).expect("every entity counts"));
    })
}
