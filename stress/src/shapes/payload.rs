//! A component of eight numbers, one of which every entity writes every tick.

use nextthink::prelude::*;

use super::trial::Trial;

const ENTITIES: u32 = 100_000;
const ITEMS: usize = 8;

#[derive(Component, Clone)]
struct OnHeap(Vec<u32>);

#[derive(Component, Clone, Copy)]
struct InPlace([u32; ITEMS]);

pub fn vec() -> Trial {
    written(OnHeap(vec![0; ITEMS]), |items| items.0[0] = items.0[0].wrapping_add(1))
}

pub fn array() -> Trial {
    written(InPlace([0; ITEMS]), |items| items.0[0] = items.0[0].wrapping_add(1))
}

fn written<T: Component>(items: T, write: impl Fn(&mut T) + Send + Sync + 'static) -> Trial {
    let mut world = World::new();
    world.spawn_batch((0..ENTITIES).map(|_| (items.clone(),)));
    let builder = Simulation::builder().world(world).think(move |items: &mut T| write(items));
    Trial::new(builder, ENTITIES, 0)
}
