//! About 1% of the world wakes each tick.

use nextthink::prelude::*;

use super::hashing::{Dice, Digest, Roll, sum};
use super::{Id, Workload};

#[derive(Component, Clone, Copy)]
struct Count(u32);

/// The workload, for this many entities.
pub fn set_up(entities: u32, seed: u64) -> Workload {
    let builder = Simulation::builder().declare_resource::<Dice>().think_when_due(wake);
    Workload { builder, populate: Box::new(move |world| populate(world, entities, seed)), checksum }
}

fn populate(world: &mut World, entities: u32, seed: u64) {
    let dice = Dice::new(seed);
    world.insert_resource(dice);
    world.spawn_batch((0..entities).map(|id| {
        let roll = dice.roll(id, Tick(0));
        (Id(id), Position(roll.unit3(0) * 1000.0), Count(0), NextThink::at(Tick(nap(roll)), wake))
    }));
}

fn nap(roll: Roll<'_>) -> u64 {
    1 + u64::from(roll.below(3, 200))
}

fn wake(cx: &mut Think, id: &Id, position: &mut Position, count: &mut Count) {
    let roll = cx.resource::<Dice>().roll(id.0, cx.tick());
    position.0 += roll.unit3(0) - 0.5;
    count.0 += 1;
    cx.think_in(nap(roll), wake);
}

fn checksum(snapshot: &Snapshot) -> u64 {
    let sleepers = snapshot.query::<(&Id, &Position, &Count)>();
    sum(sleepers
        .map(|(id, position, count)| Digest::default().int(id.0).vector(position.0).int(count.0)))
}
