//! A world too small to share out, whose workers should sleep.

use nextthink::prelude::*;

use super::counter::{Count, count};
use super::pace::Pace;
use super::trial::Trial;
use crate::run::Workers;

const EACH: u32 = 25;

#[derive(Component, Clone, Copy)]
struct Kind<const N: u8>;

#[derive(Message, Clone, Copy)]
struct Nudge;

/// Four archetypes make four jobs in each batch, so there is something to call helpers for.
pub fn world(workers: Workers, pace: Pace) -> Trial {
    let mut world = World::new();
    populate::<0>(&mut world);
    populate::<1>(&mut world);
    populate::<2>(&mut world);
    populate::<3>(&mut world);
    let builder = Simulation::builder().world(world).log::<Position>().think(drift);
    let builder = builder.on_message(|_: &Nudge, counter: &mut Count| count(counter));
    Trial::new(builder, 4 * EACH, 4 * EACH).on(workers).paced(pace)
}

fn populate<const N: u8>(world: &mut World) {
    let place = |row| Position(Vec3::new(row as f32, N.into(), 0.0));
    world.spawn_batch((0..EACH).map(|row| (place(row), Layer(0), Count(0), Kind::<N>)));
}

fn drift(cx: &mut Think, me: Entity, at: &mut Position) {
    at.0.x += 0.01;
    cx.send(me, Nudge);
}
