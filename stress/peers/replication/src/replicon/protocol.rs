//! The replicated components, in as few bytes as postcard allows, and the app that knows them.

use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use bevy::time::TimePlugin;
use bevy_replicon::prelude::*;
use nextthink::prelude::Vec3;
use serde::{Deserialize, Serialize};

use crate::contender::STEP;

/// Both axes in one varint: five bytes at 100,000 soldiers. `replicate_diff` would save nothing,
/// as a diff takes a tag, an index and a length as well.
#[derive(Component, Serialize, Deserialize, Clone, Copy, PartialEq)]
pub struct Place(u64);

#[derive(Component, Serialize, Deserialize, Clone, Copy, PartialEq)]
pub struct Health(pub u8);

/// Quantises positions on a flat field.
#[derive(Clone, Copy)]
pub struct Packing {
    steps_per_side: u64,
}

impl Packing {
    pub fn new(side: f32) -> Self {
        Self { steps_per_side: steps(side) + 1 }
    }

    pub fn pack(self, position: Vec3) -> Place {
        Place(steps(position.y) * self.steps_per_side + steps(position.x))
    }

    pub fn unpack(self, Place(packed): Place) -> Vec3 {
        let (x, y) = (packed % self.steps_per_side, packed / self.steps_per_side);
        Vec3::new(x as f32, y as f32, 0.0) * STEP
    }
}

fn steps(distance: f32) -> u64 {
    u64::from((distance / STEP + 0.5) as u32)
}

/// As a server, it sends on every update.
pub fn app() -> App {
    let replicon = RepliconPlugins
        .set(RepliconSharedPlugin { auth_method: AuthMethod::None })
        .set(ServerPlugin::new(PostUpdate));
    let mut app = App::new();
    app.add_plugins((TimePlugin, StatesPlugin, replicon));
    app.replicate::<Place>().replicate::<Health>().finish();
    app
}
