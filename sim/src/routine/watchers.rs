//! Who to wake when an entity ends.

use nextthink_core::{Entity, Tick, World};

use super::component::Routines;
use crate::Component;

/// Kept with the entity that is waited for. It may list some that have stopped waiting.
#[derive(Component, Clone, Default)]
#[nextthink(name = "nextthink::Watchers")]
pub struct Watchers {
    pub entities: Vec<Entity>,
    /// How many were left when those were last dropped.
    pruned_len: usize,
}

/// Has `watcher` woken when `target` ends. If that has happened, it sees so in the next tick.
pub fn watch(world: &mut World, target: Entity, watcher: Entity) {
    if world.get::<Watchers>(target).is_none() && world.insert(target, Watchers::default()).is_err()
    {
        return;
    }
    let mut watchers = std::mem::take(world.get_mut::<Watchers>(target).expect("it is there"));
    watchers.entities.push(watcher);
    if watchers.entities.len() > 2 * watchers.pruned_len + 8 {
        let is_waiting = |it: &Routines| it.awaits_end_of(target);
        watchers.entities.sort_unstable();
        watchers.entities.dedup();
        watchers.entities.retain(|&entity| world.get(entity).is_some_and(is_waiting));
        watchers.pruned_len = watchers.entities.len();
    }
    *world.get_mut(target).expect("it is there") = watchers;
}

pub fn wake(world: &mut World, watcher: Entity, tick: Tick) {
    if let Some(routines) = world.get_mut::<Routines>(watcher) {
        routines.wake_by(tick);
    }
}
