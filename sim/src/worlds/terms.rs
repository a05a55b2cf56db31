//! What game code sees of other worlds.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::{Component, Message, Resource, StateHash};

/// Names a world among all that exchange entities, in this process or another.
#[derive(
    StateHash, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct WorldId(pub u64);

nextthink_core::__plain_as! {
    WorldId as u64: |WorldId(number)| number, |number| Some(WorldId(number));
}

impl std::fmt::Display for WorldId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "world {}", self.0)
    }
}

/// Where a world's zero lies on the map that all worlds share. Without this resource, it is at zero.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq)]
#[nextthink(name = "nextthink::Origin")]
pub struct Origin(pub DVec3);

/// Insert this to move an entity and its descendants to another world, before the next tick. It is
/// removed whatever the outcome. Below an entity that has one too, it is overruled.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[nextthink(name = "nextthink::Transfer")]
pub struct Transfer {
    /// The destination.
    pub to: WorldId,
}

/// The first message that an entity gets after its [`Transfer`].
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[nextthink(name = "nextthink::Arrived")]
pub struct Arrived {
    /// The world that it left.
    pub from: WorldId,
}

/// Tells an entity that its [`Transfer`] failed. The host is told why.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[nextthink(name = "nextthink::Refused")]
pub struct Refused {
    /// The world that it asked for.
    pub to: WorldId,
}
