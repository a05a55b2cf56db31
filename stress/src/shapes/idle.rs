//! A little activity among much that is idle, which should cost next to nothing.

use nextthink::Builder;
use nextthink::prelude::*;

use super::counter::{Count, count};
use super::trial::Trial;

const ACTIVE: u32 = 100;
/// Scheduled, but later than any run reaches.
const MUCH_LATER: Tick = Tick(1 << 30);

#[derive(Component, Clone, Copy)]
struct Active;

#[derive(Component, Clone, Copy)]
struct Absent(u32);

fn wake(cx: &mut Think, counter: &mut Count) {
    count(counter);
    cx.think_in(1, wake);
}

/// The active entities have an archetype of their own, and think every tick.
pub fn apart(sleepers: u32) -> Trial {
    let mut world = World::new();
    world.spawn_batch((0..sleepers).map(|_| (Count(0), NextThink::at(MUCH_LATER, wake))));
    world.spawn_batch((0..ACTIVE).map(|_| (Count(0), Active)));
    let builder = Simulation::builder().world(world).think_when_due(wake);
    Trial::new(builder.think(|counter: &mut Count, _: With<Active>| count(counter)), ACTIVE, 0)
}

/// The active entities lie evenly among the sleepers, and schedule themselves for every tick.
pub fn scattered(sleepers: u32) -> Trial {
    Trial::new(scatter(sleepers, |_| NextThink::at(MUCH_LATER, wake)), ACTIVE, 0)
}

/// As [`scattered`], where the sleepers wait for `others` different thinks.
pub fn scheduled_thinks(sleepers: u32, others: u32) -> Trial {
    let name = |index| format!("later {}", index % others);
    let builder = scatter(sleepers, |row| NextThink::at(MUCH_LATER, name(row).as_str()));
    let add = |builder: Builder, index| builder.think_when_due(count).named(name(index));
    Trial::new((0..others).fold(builder, add), ACTIVE, 0)
}

/// As [`scattered`], beside `others` thinks of various periods that match no entity.
pub fn periodic_thinks(sleepers: u32, others: u32) -> Trial {
    let builder = scatter(sleepers, |_| NextThink::at(MUCH_LATER, wake));
    let add = |builder: Builder, index| {
        builder.think_every(1 + index % 8, |absent: &mut Absent| absent.0 += 1)
    };
    Trial::new((0..others).fold(builder, add), ACTIVE, 0)
}

fn scatter(sleepers: u32, asleep: impl Fn(u32) -> NextThink) -> Builder {
    let (mut world, stride) = (World::new(), sleepers / ACTIVE + 1);
    world.spawn_batch((0..stride * ACTIVE).map(|row| {
        (Count(0), if row % stride == 0 { NextThink::at(Tick(1), wake) } else { asleep(row) })
    }));
    Simulation::builder().world(world).think_when_due(wake)
}
