//! Every entity sends one message a tick.

use nextthink::prelude::*;

use super::counter::Count;
use super::trial::Trial;

const SENDERS: u32 = 100_000;

#[derive(Component, Clone, Copy)]
struct Sender {
    target: Entity,
    heals: bool,
}

#[derive(Message, Clone)]
struct Hit(u32);

#[derive(Message, Clone)]
struct Heal(u32);

/// Every entity gets one message, and all are of one type.
pub fn spread() -> Trial {
    send(far_row, |_| false)
}

pub fn one_target() -> Trial {
    send(|_| 0, |_| false)
}

/// As [`spread`], where neighbouring rows send different types.
pub fn two_types() -> Trial {
    send(far_row, |row| row % 2 == 1)
}

/// A permutation, since the factor is a prime that does not divide the count.
fn far_row(row: usize) -> usize {
    row * 7919 % SENDERS as usize
}

fn send(target: fn(usize) -> usize, heals: fn(usize) -> bool) -> Trial {
    let mut world = World::new();
    let entities = world.spawn_batch((0..SENDERS).map(|_| (Count(0),)));
    for (row, &entity) in entities.iter().enumerate() {
        let sender = Sender { target: entities[target(row)], heals: heals(row) };
        world.insert(entity, (sender,)).expect("it was just spawned");
    }
    let builder = Simulation::builder()
        .world(world)
        .think(
            |cx: &mut Think, &Sender { target, heals }: &Sender| {
                if heals { cx.send(target, Heal(1)) } else { cx.send(target, Hit(1)) }
            },
        )
        .on_message(|hit: &Hit, count: &mut Count| count.0 = count.0.wrapping_sub(hit.0))
        .on_message(|heal: &Heal, count: &mut Count| count.0 = count.0.wrapping_add(heal.0));
    Trial::new(builder, SENDERS, SENDERS)
}
