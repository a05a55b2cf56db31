//! Entities move between worlds exactly once.

mod bad_packets;
mod local;
mod remote;
mod routines;
mod traffic;

use nextthink::glam::DVec3;
use nextthink::jobs::Inline;
use nextthink::prelude::*;
use nextthink::worlds::{Arrived, Origin, Refused, Transfer, WorldId, Worlds};
use nextthink::{Builder, Timer};

use crate::support::*;

const WEST: WorldId = WorldId(1);
const EAST: WorldId = WorldId(2);

const ARRIVED: u64 = 100;
const REFUSED: u64 = 200;
const RANG: u64 = 300;

fn rules(builder: Builder) -> Builder {
    builder
        .declare::<(Count, Link, Tag)>()
        .timer::<Note>()
        .on_message(write_down)
        .on_message(|it: &Arrived, diary: &mut Diary| diary.0.push(ARRIVED + it.from.0))
        .on_message(|it: &Refused, diary: &mut Diary| diary.0.push(REFUSED + it.to.0))
}

/// A process with these worlds, linked to whichever it lacks. Each lies 10 east of the one before.
fn process<const N: usize>(builders: [(WorldId, Builder); N]) -> Worlds {
    let mut worlds = Worlds::new(Inline);
    for (id, builder) in builders {
        let mut sim = builder.build().unwrap();
        sim.world_mut().insert_resource(Origin(DVec3::X * 10.0 * id.0 as f64));
        worlds.add(id, sim).unwrap();
    }
    [WEST, EAST].into_iter().for_each(|id| worlds.link(id));
    worlds
}

/// A rider who asks to go east, with a horse, a disabled saddlebag on that, and a timer.
fn party(world: &mut World) -> [Entity; 4] {
    let rider = world.spawn((Position(Vec3::X * 12.0), Diary::default(), Transfer { to: EAST }));
    let horse = world.spawn((Link(rider), Diary::default()));
    let bag = world.spawn((Count(5), Disabled));
    let timer = world.spawn(Timer::at(Tick(4), Note(RANG)).to(horse));
    for (child, parent) in [(horse, rider), (bag, horse), (timer, rider)] {
        world.attach(child, parent).unwrap();
    }
    [rider, horse, bag, timer]
}

fn advance(worlds: &mut Worlds, ticks: u64) {
    (0..ticks).for_each(|_| worlds.tick().unwrap());
}

/// Ticks `worlds`, and takes the one packet that is then ready.
fn only_packet(worlds: &mut Worlds) -> Vec<u8> {
    advance(worlds, 1);
    let [packet] = worlds.take_packets().try_into().unwrap();
    packet.bytes
}
