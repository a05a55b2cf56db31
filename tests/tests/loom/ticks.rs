//! A whole simulation ticks while another thread reads it.

use nextthink::jobs::Inline;
use nextthink::{Entity, Simulation, World};

use crate::support::{Value, model, spawn};

/// Its entity's value is always the number of the tick.
fn counter() -> (Simulation, Entity) {
    let mut world = World::new();
    let entity = world.spawn(Value(0));
    let builder = Simulation::builder().world(world).executor(Inline).input_capacity(1);
    let builder = builder.think(|value: &mut Value| value.0 += 1).log::<Value>().history(1);
    (builder.build().unwrap(), entity)
}

/// Three ticks, so that the first snapshot is taken apart and its buffer written again.
#[test]
fn the_world_and_the_log_are_of_the_same_tick() {
    model(|| {
        let (mut sim, entity) = counter();
        let reader = sim.reader();
        let reading = spawn(move || {
            let seen = reader.latest();
            let (tick, log) = (seen.tick(), seen.log());
            assert_eq!(seen.get(entity), Some(&Value(tick.0)), "the world is of another tick");
            assert_eq!(log.span(), Some(tick..=tick));
            assert_eq!(log.locate(tick, entity), seen.get::<Value>(entity), "the log disagrees");
        });
        (0..3).for_each(|_| sim.tick().unwrap());
        reading.join().unwrap();
    });
}

#[test]
fn timeline_and_tick_never_go_backwards() {
    model(|| {
        let (mut sim, _) = counter();
        let (reader, start) = (sim.reader(), sim.snapshot().clone());
        let reading = spawn(move || {
            let stamps = [(); 2].map(|()| reader.latest()).map(|it| (it.timeline(), it.tick()));
            assert!(stamps.is_sorted(), "went backwards: {stamps:?}");
        });
        sim.tick().unwrap();
        sim.restore(&start);
        sim.tick().unwrap();
        reading.join().unwrap();
    });
}
