//! Reading a component by handle, in random order.

use std::hint::black_box;

use divan::Bencher;
use nextthink::Simulation;
use nextthink::jobs::Inline;

use crate::components::Health;
use crate::engine::{Bevy, Engine, Hecs, Nextthink};

const ENTITIES: u32 = 100_000;

fn read_all<H: Copy>(bencher: Bencher, entities: &[H], get: impl Fn(H) -> Option<Health>) {
    let total = || black_box(entities).iter().map(|&it| u64::from(get(it).unwrap().0)).sum::<u64>();
    assert_eq!(total(), (0..u64::from(ENTITIES)).sum());
    bencher.counter(entities.len()).bench_local(total);
}

#[divan::bench(types = [Nextthink, Hecs, Bevy])]
fn world<E: Engine>(bencher: Bencher) {
    let (engine, entities) = E::populated(ENTITIES);
    read_all(bencher, &entities, |entity| engine.get(entity));
}

/// The routes that find the component's type once, for many handles.
mod prepared {
    use super::*;

    #[divan::bench]
    fn nextthink_snapshot(bencher: Bencher) {
        let (Nextthink(world), entities) = Nextthink::populated(ENTITIES);
        let sim = Simulation::builder().world(world).executor(Inline).build().unwrap();
        let lookup = sim.snapshot().lookup::<Health>();
        read_all(bencher, &entities, |entity| lookup.get(entity).copied());
    }

    #[divan::bench]
    fn hecs_view(bencher: Bencher) {
        let (Hecs(world), entities) = Hecs::populated(ENTITIES);
        let view = world.view::<&Health>();
        read_all(bencher, &entities, |entity| view.get(entity).copied());
    }

    #[divan::bench]
    fn bevy_query(bencher: Bencher) {
        let (Bevy(mut world), entities) = Bevy::populated(ENTITIES);
        let mut state = world.query::<&Health>();
        let query = state.query(&world);
        read_all(bencher, &entities, |entity| query.get(entity).ok().copied());
    }
}

/// What a think's `cx.world().get` does. The other engines have only their world.
#[divan::bench]
fn nextthink_snapshot(bencher: Bencher) {
    let (Nextthink(world), entities) = Nextthink::populated(ENTITIES);
    let sim = Simulation::builder().world(world).executor(Inline).build().unwrap();
    let snapshot = sim.snapshot();
    read_all(bencher, &entities, |entity| snapshot.get(entity).copied());
}
