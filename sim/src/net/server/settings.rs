//! What the host chooses, for a server and for each client.

use std::time::Duration;

use glam::Vec3;
use nextthink_core::Entity;

/// A [`Server`](super::Server)'s rates and limits.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// Each client is sent to at one in so many calls of `send`, and they take turns. The default is 1.
    pub send_every: u32,
    /// The bytes for a client at each of its sends, from 256 to 128 KiB. The default is 16 KiB.
    pub budget: usize,
    /// An entity leaves a view at this multiple of its radius. The default is 1.1.
    pub leave_factor: f32,
    /// An entity stays in a view for this many ticks after leaving its visible or hearable set. The
    /// default is 15.
    pub linger: u64,
    /// How many ticks back the view time of an input may be. The log limits it too. The default is 15.
    pub most_rewind: u64,
    /// A client that acknowledges nothing for this long is dropped. The default is 10 s.
    pub timeout: Duration,
    /// So is one for which more bytes of reliable data wait. The default is 8 MiB.
    pub most_backlog: usize,
    /// So is one that sends more packets in a second, after a burst of as many. The default is 500.
    pub most_packets_per_second: u32,
    /// So is one with more inputs that have not been taken. The default is 1,024.
    pub most_waiting_inputs: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            send_every: 1,
            budget: 16 << 10,
            leave_factor: 1.1,
            linger: 15,
            most_rewind: 15,
            timeout: Duration::from_secs(10),
            most_backlog: 8 << 20,
            most_packets_per_second: 500,
            most_waiting_inputs: 1024,
        }
    }
}

/// Where a client looks at a world from. The default is from nowhere, so that it sees only what is
/// meant for everyone, its team or itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Viewpoint {
    /// The point.
    pub eye: Eye,
    /// How far it sees and hears. It may be infinite.
    pub radius: f32,
    /// Entities that it is sent whatever their [`Audience`](crate::net::Audience) is.
    pub also: Vec<Entity>,
}

/// The point of a [`Viewpoint`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Eye {
    /// None.
    #[default]
    Nowhere,
    /// This one.
    At(Vec3),
    /// An entity's position or, once it has none, the last that it had.
    Of(Entity),
}

impl Viewpoint {
    /// From a point.
    pub fn at(point: Vec3, radius: f32) -> Self {
        Self { eye: Eye::At(point), radius, also: Vec::new() }
    }

    /// From wherever an entity is.
    pub fn of(entity: Entity, radius: f32) -> Self {
        Self { eye: Eye::Of(entity), radius, also: Vec::new() }
    }
}
