//! The battle as a flat array, so that bevy_replicon's side never pays for reading our world.

use nextthink::prelude::*;

use crate::battle::Health;

#[derive(Clone, Copy)]
pub struct Body {
    pub entity: Entity,
    pub position: Vec3,
    pub health: Option<u8>,
}

#[derive(Default)]
pub struct Bodies {
    /// Never shrinks.
    pub by_slot: Vec<Option<Body>>,
}

impl Bodies {
    pub fn copy_from(&mut self, world: &Snapshot) {
        self.by_slot.fill(None);
        for (entity, &Position(position), health) in
            world.query::<(Entity, &Position, Option<&Health>)>()
        {
            let slot = entity.slot() as usize;
            if slot >= self.by_slot.len() {
                self.by_slot.resize(slot + 1, None);
            }
            self.by_slot[slot] = Some(Body { entity, position, health: health.map(|it| it.0) });
        }
    }

    pub fn get(&self, entity: Entity) -> Option<&Body> {
        self.by_slot[entity.slot() as usize].as_ref().filter(|body| body.entity == entity)
    }
}
