//! Where a client looks from: a soldier, and when that dies the nearest other.

use nextthink::net::Viewpoint;
use nextthink::prelude::*;

use crate::workloads::battle::replicated::{nearest_soldier, soldiers};

/// At battle's density, this holds about 1,000 soldiers and rockets.
pub const RADIUS: f32 = 128.0;

pub struct Camera {
    soldier: Option<Entity>,
    pub eye: Vec3,
}

impl Camera {
    pub fn near(eye: Vec3) -> Self {
        Self { soldier: None, eye }
    }

    /// Returns the client's viewpoint if it has to change.
    pub fn follow(&mut self, world: &Snapshot) -> Option<Viewpoint> {
        if let Some(position) = self.soldier.and_then(|it| world.get::<Position>(it)) {
            self.eye = position.0;
            return None;
        }
        let soldier =
            nearest_soldier(world, self.eye, RADIUS).or_else(|| soldiers(world).next())?;
        (self.soldier, self.eye) = (Some(soldier), world.get::<Position>(soldier)?.0);
        Some(Viewpoint::of(soldier, RADIUS))
    }
}
