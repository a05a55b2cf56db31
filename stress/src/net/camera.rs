//! Where a client looks from: a soldier, and when that dies the nearest other.

use nextthink::net::{ClientId, Viewpoint};
use nextthink::prelude::*;

use crate::workloads::battle::replicated::{nearest_soldier, soldiers};

/// At battle's density, this holds about 1,000 soldiers and rockets.
pub const RADIUS: f32 = 128.0;

#[derive(Default)]
pub struct Camera {
    soldier: Option<Entity>,
    pub eye: Vec3,
}

impl Camera {
    /// Returns the client's viewpoint if it has to change.
    pub fn follow(&mut self, client: ClientId, world: &Snapshot) -> Option<Viewpoint> {
        if let Some(position) = self.soldier.and_then(|it| world.get::<Position>(it)) {
            self.eye = position.0;
            return None;
        }
        let nearest = self.soldier.and_then(|_| nearest_soldier(world, self.eye, RADIUS));
        // Rows are in spatial order, so this spreads the clients over the field.
        let share = (client.0 as f64 * 0.618_034 + 0.5).fract();
        let any = || soldiers(world).nth((share * soldiers(world).count() as f64) as usize);
        let soldier = nearest.or_else(any)?;
        (self.soldier, self.eye) = (Some(soldier), world.get::<Position>(soldier)?.0);
        Some(Viewpoint::of(soldier, RADIUS))
    }
}
