//! Archetypes that have come and gone, which should leave no cost behind.

use std::alloc::Layout;

use nextthink::Descriptor;
use nextthink::prelude::*;

use super::counter::Count;
use super::idle;
use super::trial::Trial;

/// Long enough for the engine to let go of what the archetypes needed.
const WARMUP: u32 = 1000;

#[derive(Component, Clone, Copy)]
struct Latecomer;

/// Fills `count` archetypes for two ticks. A latecomer is spawned meanwhile, and stays: its chunk
/// then comes after all of theirs.
pub fn emptied(count: u32, has_latecomer: bool) -> Trial {
    let mut visitors = Vec::new();
    idle::apart(10_000).warmup(WARMUP).before_tick(move |sim| match sim.snapshot().tick().0 {
        0 => visitors = (1..=count).map(|kind| visitor(sim.world_mut(), kind)).collect(),
        1 if has_latecomer => _ = sim.world_mut().spawn(Latecomer),
        2 => visitors.drain(..).for_each(|entity| _ = sim.world_mut().despawn(entity)),
        _ => {}
    })
}

/// Has a marker for each bit of `kind`.
fn visitor(world: &mut World, kind: u32) -> Entity {
    let entity = world.spawn(Count(0));
    for bit in (0..u32::BITS).filter(|bit| kind >> bit & 1 == 1) {
        let marker = Descriptor::bytes(format!("bit {bit}"), Layout::new::<()>());
        let marker = world.register(&marker).expect("each name has one layout");
        world.insert_bytes(entity, marker, &[]).expect("it has just been spawned");
    }
    entity
}
