//! What can go wrong among worlds.

use nextthink_core::Entity;
use nextthink_core::save::{LoadError, SaveError};

use super::terms::WorldId;
use crate::manifest::{BadManifest, ManifestMismatch};

/// An error of one of the worlds.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("in {world}: {error}")]
#[non_exhaustive]
pub struct WorldError<E> {
    /// Which world.
    pub world: WorldId,
    /// What went wrong there.
    pub error: E,
}

/// A world could not be added, since another has its id.
#[derive(Debug, thiserror::Error)]
#[error("there is a {id} already")]
#[non_exhaustive]
pub struct IdTaken {
    /// The id.
    pub id: WorldId,
    /// The simulation that was not added.
    pub simulation: Box<crate::Simulation>,
}

/// Why entities stayed where they were.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TransferError {
    /// The destination is unknown.
    #[error("there is no {0}; use `Worlds::add`, or `Worlds::link` if another process has it")]
    NoSuchWorld(WorldId),
    /// The destination is the world that they are in.
    #[error("the entity is in {0} already")]
    AlreadyThere(WorldId),
    /// The two worlds do not have the same modules. "Here" is the destination.
    #[error(transparent)]
    Manifest(#[from] ManifestMismatch),
    /// The manifest in a parcel cannot be read.
    #[error(transparent)]
    BadManifest(#[from] BadManifest),
    /// The destination has no room.
    #[error("the world would have {entities} entities, and `Limits::entities` is {limit}")]
    Full {
        /// How many it would have.
        entities: u64,
        /// The most allowed.
        limit: u64,
    },
    /// One of their components or messages cannot be saved.
    #[error(transparent)]
    Pack(#[from] SaveError),
    /// The destination does not know one of their components, messages or scheduled thinks, or
    /// cannot read it or rewrite its handles.
    #[error(transparent)]
    Unpack(#[from] LoadError),
    /// The process that has the destination refused them, in these words.
    #[error("the other process refused: {0}")]
    Remote(String),
}

/// Why a packet was not taken in. Nothing has changed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PacketError {
    /// It is damaged, or is no packet.
    #[error(transparent)]
    Unreadable(#[from] LoadError),
    /// Its destination is not here, or its source is not linked.
    #[error("the packet is from {from} to {to}; the first must be linked, and the second be here")]
    Misaddressed {
        /// Its source.
        from: WorldId,
        /// Its destination.
        to: WorldId,
    },
    /// The source has gone back to an older save since it sent something that the destination took.
    #[error(
        "{to} cannot tell whether it has entity {entity} of {from}, which has forgotten what it \
         sent; if it has not, use `Worlds::recall`"
    )]
    OutOfStep {
        /// The world in which the entity waits.
        from: WorldId,
        /// Its destination.
        to: WorldId,
        /// The entity.
        entity: Entity,
    },
}
