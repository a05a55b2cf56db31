//! Change queries and transfers, whose cost must follow the job and not the world.

use std::hint::black_box;
use std::time::{Duration, Instant};

use nextthink::jobs::Inline;
use nextthink::prelude::*;
use nextthink::worlds::{Transfer, WorldId, Worlds};

const RUNS: usize = 21;
const SIZES: [usize; 2] = [10_000, 1_000_000];

#[derive(Component, Clone, PartialEq)]
struct Health(u32);

pub fn run() {
    for size in SIZES {
        for (changed, stride) in [(0, 1), (1, 1), (1000, 1), (1000, size / 1000), (size, 1)] {
            let time = time_changes(size, changed, stride);
            println!("changes: {changed} of {size}, {stride} apart: {time:.1?}");
        }
    }
    for size in SIZES {
        for (groups, members) in [(0, 1), (1, 1), (1000, 1), (1, 1000), (1, 100_000)] {
            let time = time_transfers(size, groups, members);
            println!("transfer and tick: {groups} x {members} beside {size}: {time:.1?}");
        }
    }
}

fn median_of(sample: impl FnMut() -> Duration) -> Duration {
    let mut times: Vec<_> = std::iter::repeat_with(sample).take(RUNS).collect();
    *times.select_nth_unstable(RUNS / 2).1
}

fn populate(world: &mut World, count: usize) -> Vec<Entity> {
    world.spawn_batch((0..count).map(|_| (Health(0), Position(Vec3::ZERO))))
}

fn time_changes(size: usize, changed: usize, stride: usize) -> Duration {
    let mut world = World::new();
    let entities = populate(&mut world, size);
    let before = world.freeze();
    for &entity in entities.iter().step_by(stride).take(changed) {
        world.insert(entity, Health(1)).expect("it is alive");
    }
    median_of(|| {
        let start = Instant::now();
        assert_eq!(black_box(&world).changes_since::<Health>(&before).changed.len(), changed);
        start.elapsed()
    })
}

/// The groups go back and forth between two worlds of `size` bystanders each.
fn time_transfers(size: usize, groups: usize, members: usize) -> Duration {
    let (mut worlds, [mut from, mut to]) = (Worlds::new(Inline), [0, 1].map(WorldId));
    for id in [from, to] {
        let mut sim = Simulation::builder().executor(Inline).build().expect("it has no thinks");
        populate(sim.world_mut(), size);
        worlds.add(id, sim).expect("the ids differ");
    }
    let world = worlds[from].world_mut();
    let mut roots = populate(world, groups);
    for &root in &roots {
        for child in populate(world, members - 1) {
            world.attach(child, root).expect("it is new");
        }
    }
    median_of(|| {
        for &root in &roots {
            worlds[from].world_mut().insert(root, Transfer { to }).expect("it is alive");
        }
        let start = Instant::now();
        worlds.tick().expect("nothing can fail");
        let time = start.elapsed();
        roots = worlds.moves().iter().map(|it| *it.outcome.as_ref().expect("it fits")).collect();
        (from, to) = (to, from);
        time
    })
}
