//! Thinks of two chunks spawn side by side, in a whole simulation.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use nextthink::jobs::{Executor, Helper};
use nextthink::{Component, Entity, Message, Simulation, Think, World};

use crate::support::{Value, model, spawn};

#[derive(Component, Clone)]
struct Parent;
#[derive(Component, Clone)]
struct Apart;
#[derive(Message, Clone)]
struct Born(Entity);

/// Runs one helper each time it is armed, and drops the rest: loom allows only five threads.
#[derive(Default)]
struct OneHelper {
    is_armed: AtomicBool,
}

impl Executor for OneHelper {
    fn workers(&self) -> usize {
        2
    }

    fn spawn(&self, helper: Helper) {
        if self.is_armed.swap(false, Ordering::Relaxed) {
            spawn(|| helper.run());
        }
    }
}

/// The first tick earns each job a run of slots, and the second needs more than that run.
fn breed(cx: &mut Think, _: &Parent) {
    for _ in 0..if cx.tick().0 == 1 { 1 } else { 12 } {
        let child = cx.spawn(Value(0));
        cx.emit(Born(child));
    }
}

/// The children of the second tick.
fn children(has_helper: bool) -> Vec<Entity> {
    let mut world = World::new();
    world.spawn(Parent);
    world.spawn((Parent, Apart));
    let executor = Arc::new(OneHelper::default());
    let builder = Simulation::builder().world(world).executor(executor.clone()).input_capacity(1);
    let mut sim = builder.think(breed).build().unwrap();
    sim.tick().unwrap();
    executor.is_armed.store(has_helper, Ordering::Relaxed);
    sim.tick().unwrap();

    let children: Vec<_> = sim.events::<Born>().map(|born| born.0).collect();
    let slots: HashSet<_> = children.iter().map(|child| child.slot()).collect();
    assert_eq!(slots.len(), 24, "a slot was given out twice");
    assert!(children.iter().all(|&child| sim.snapshot().contains(child)));
    children
}

#[test]
fn parallel_spawns_get_distinct_slots_and_the_same_ones_as_serial_spawns() {
    static SERIAL: OnceLock<Vec<Entity>> = OnceLock::new();
    model(|| _ = SERIAL.set(children(false)));
    model(|| assert_eq!(Some(&children(true)), SERIAL.get(), "handles depend on timing"));
}
