//! Structural edits by the host, in random order where there is a choice.
//!
//! nextthink records edits until a tick takes them, so every sample gets a fresh world. Making and
//! dropping that world is not timed.

use std::hint::black_box;

use divan::Bencher;

use crate::components::{Burning, body};
use crate::engine::{Bevy, Engine, Hecs, Nextthink};

const ENTITIES: u32 = 10_000;

#[divan::bench(types = [Nextthink, Hecs, Bevy], items_count = ENTITIES)]
fn spawn<E: Engine>(bencher: Bencher) {
    bencher.with_inputs(E::default).bench_local_refs(|engine| {
        (0..ENTITIES).for_each(|id| _ = black_box(engine.spawn(body(id))));
    });
}

#[divan::bench(types = [Nextthink, Hecs, Bevy], items_count = ENTITIES)]
fn spawn_batch<E: Engine>(bencher: Bencher) {
    bencher
        .with_inputs(E::default)
        .bench_local_refs(|engine| engine.spawn_batch((0..ENTITIES).map(body)));
}

#[divan::bench(types = [Nextthink, Hecs, Bevy], items_count = ENTITIES)]
fn despawn<E: Engine>(bencher: Bencher) {
    bencher.with_inputs(|| E::populated(ENTITIES)).bench_local_refs(|(engine, entities)| {
        entities.iter().for_each(|&entity| engine.despawn(entity));
    });
}

#[divan::bench(types = [Nextthink, Hecs, Bevy], items_count = ENTITIES)]
fn insert<E: Engine>(bencher: Bencher) {
    bencher.with_inputs(|| E::populated(ENTITIES)).bench_local_refs(|(engine, entities)| {
        entities.iter().for_each(|&entity| engine.insert(entity, Burning(1)));
    });
}

#[divan::bench(types = [Nextthink, Hecs, Bevy], items_count = ENTITIES)]
fn remove<E: Engine>(bencher: Bencher) {
    let burning = || {
        let (mut engine, mut entities) = E::populated(ENTITIES);
        entities.iter().for_each(|&entity| engine.insert(entity, Burning(1)));
        // Inserting has put the rows in the order of the handles.
        fastrand::Rng::with_seed(2).shuffle(&mut entities);
        (engine, entities)
    };
    bencher.with_inputs(burning).bench_local_refs(|(engine, entities)| {
        entities.iter().for_each(|&entity| engine.remove::<Burning>(entity));
    });
}
