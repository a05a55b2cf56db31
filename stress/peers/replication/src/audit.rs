//! Checks a client against the whole world by brute force, each time that it is sent to.

use std::collections::HashSet;

use nextthink::prelude::*;

use crate::battle::Health;
use crate::contender::{ENTER_RADIUS, Held, LEAVE_RADIUS, SEND_EVERY, STEP};

/// An entity this near the edge of a view may fall on either side, by rounding.
const EDGE: f32 = STEP;

#[derive(Default)]
pub struct Audit {
    held_before: HashSet<Entity>,
    unchecked_ticks: u64,
}

impl Audit {
    /// Call it once a tick. A client must be right after each send, and when one is skipped.
    pub fn is_due(&mut self, was_sent_to: bool) -> bool {
        self.unchecked_ticks += 1;
        was_sent_to || self.unchecked_ticks >= SEND_EVERY
    }

    pub fn check(&mut self, world: &Snapshot, eye: Vec3, held: &[Held]) -> Result<(), String> {
        held.iter().try_for_each(|copy| check_values(world, copy))?;
        let held: HashSet<Entity> = held.iter().map(|copy| copy.entity).collect();
        for (entity, position) in world.query::<(Entity, &Position)>() {
            let distance = position.0.distance(eye);
            let radius =
                if self.held_before.contains(&entity) { LEAVE_RADIUS } else { ENTER_RADIUS };
            let is_held = held.contains(&entity);
            if is_held != (distance <= radius) && (distance - radius).abs() > EDGE {
                let fault = if is_held { "holds" } else { "lacks" };
                return Err(format!(
                    "{fault} {entity:?}, {distance} away with a radius of {radius}"
                ));
            }
        }
        *self = Self { held_before: held, unchecked_ticks: 0 };
        Ok(())
    }

    pub fn held_count(&self) -> usize {
        self.held_before.len()
    }
}

fn check_values(world: &Snapshot, copy: &Held) -> Result<(), String> {
    let Some(&Position(position)) = world.get(copy.entity) else {
        return Err(format!("holds {copy:?}, which is gone"));
    };
    let health = world.get::<Health>(copy.entity).map(|health| health.0);
    if !copy.position.abs_diff_eq(position, STEP / 2.0) || copy.health != health {
        return Err(format!("holds {copy:?}, which is at {position} with health {health:?}"));
    }
    Ok(())
}
