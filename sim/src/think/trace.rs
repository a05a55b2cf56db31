//! What the self-check remembers of one run of a think over a chunk.

use nextthink_core::engine::ChunkId;
use nextthink_core::{Entity, HashError};

use super::name::ThinkIndex;
use crate::forecast::Round;

#[derive(Clone)]
pub struct Trace {
    pub round: Round,
    /// The chunk and its first entity. An exclusive step has none.
    pub place: Option<(ChunkId, Entity)>,
    pub think: ThinkIndex,
    pub hashes: Result<Hashes, HashError>,
}

#[derive(Clone, Copy, Default)]
pub struct Hashes {
    /// Of its components and messages, before it ran.
    pub given: u64,
    pub spawns: usize,
    /// Of the handles that it was dealt, which depend on what others spawned.
    pub handles: u64,
    /// Of its components afterwards, and all that it sent and commanded.
    pub made: u64,
}

impl Hashes {
    pub fn disagrees_with(&self, other: &Self) -> bool {
        self.given == other.given
            && (self.spawns != other.spawns
                || self.handles == other.handles && self.made != other.made)
    }
}
