//! The messages that go beside entities' states, as postcard.

use glam::{DVec3, Vec3};
use nextthink_core::save::engine::guarded;
use nextthink_core::{Entity, Moment, Tick};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::bits::{Malformed, Parsed};
use crate::worlds::WorldId;

/// Of an encoded [`RawInput`].
pub const MOST_INPUT_BYTES: usize = 4 << 10;

/// Names one spell of a client's watching a world. A connection never reuses one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SightId(pub u32);

#[derive(Serialize, Deserialize)]
pub enum ToServer {
    Hello { manifest: Vec<u8>, signature: Vec<String> },
    Input(RawInput),
}

#[derive(Serialize, Deserialize)]
pub struct RawInput {
    pub world: WorldId,
    pub entity: Entity,
    pub view: Moment,
    pub kind: u16,
    pub bytes: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
pub enum ToClient {
    Welcome {
        enums: Vec<u8>,
    },
    /// Sent again if the origin moves.
    Watch {
        sight: SightId,
        world: WorldId,
        origin: DVec3,
    },
    Unwatch {
        sight: SightId,
    },
    /// The body of a packet, for a record that does not fit in one.
    Large(#[serde(with = "serde_bytes")] Vec<u8>),
    Announcement {
        kind: u16,
        bytes: Vec<u8>,
    },
    Effect {
        world: WorldId,
        tick: Tick,
        place: Vec3,
        kind: u16,
        bytes: Vec<u8>,
    },
    /// A whole component, as of a change or with one of its queues filled.
    Note {
        world: WorldId,
        tick: Tick,
        entity: Entity,
        component: u16,
        queue: Option<u16>,
        bytes: Vec<u8>,
    },
}

pub fn encode(message: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(message).expect("the library's own messages can be encoded")
}

/// `T` may be a user's, whose code may panic.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Parsed<T> {
    match guarded(|| Ok(postcard::take_from_bytes(bytes))) {
        Ok(Ok((value, []))) => Ok(value),
        _ => Err(Malformed("a message cannot be decoded")),
    }
}
