//! About 10% of the world is replaced each tick, and 2% changes archetype.

use nextthink::prelude::*;

use super::hashing::{Dice, Digest, sum};
use super::{Id, Velocity, Workload, advance};

#[derive(Component, Clone, Copy)]
struct Life(u32);

/// The tick at which the spark caught fire.
#[derive(Component, Clone, Copy)]
struct Burning(u32);

pub fn set_up(entities: u32, seed: u64) -> Workload {
    let (mut world, dice) = (World::new(), Dice::new(seed));
    world.spawn_batch((0..entities).map(|id| spark(&dice, id, Tick(0))));

    let age = move |cx: &mut Think, id: &Id, life: &mut Life| {
        life.0 -= 1;
        if life.0 == 0 {
            cx.despawn();
            cx.spawn(spark(&dice, id.0.wrapping_add(entities), cx.tick()));
        }
    };
    let ignite = move |cx: &mut Think, id: &Id, life: &Life, burning: Option<&Burning>| {
        if dice.roll(id.0, cx.tick()).below(7, 50) == 0 && life.0 > 0 {
            match burning {
                Some(_) => cx.remove::<Burning>(cx.entity()),
                None => cx.insert(cx.entity(), Burning(cx.tick().0 as u32)),
            }
        }
    };
    let builder = Simulation::builder().world(world).think(advance);
    Workload { builder: builder.think(age).named("age").think(ignite).named("ignite"), checksum }
}

fn spark(dice: &Dice, id: u32, tick: Tick) -> (Id, Position, Velocity, Life) {
    let roll = dice.roll(id, tick);
    let life = Life(1 + roll.below(6, 20));
    (Id(id), Position(roll.unit3(0) * 1000.0), Velocity(roll.unit3(3) - 0.5), life)
}

fn checksum(snapshot: &Snapshot) -> u64 {
    let sparks = snapshot.query::<(&Id, &Position, &Life, Option<&Burning>)>();
    sum(sparks.map(|(id, position, life, burning)| {
        Digest::default().int(id.0).vector(position.0).int(life.0).int(burning.map_or(0, |it| it.0))
    }))
}
