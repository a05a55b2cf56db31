//! The values of chosen components over the last few ticks.
//!
//! A page is one chunk's column, shared with the snapshot that had it, so recording copies nothing.
//! A log tick holds its pages and its slot table, and never a snapshot or another tick.

mod adapter;
mod blend;
mod client;
mod marks;
mod pack;
mod read;
#[cfg(feature = "save")]
mod save;
mod server;
mod write;

pub use adapter::{Adapter, Angle, Encoding, Natural, Stepped};
pub use blend::Blend;
pub use client::{
    Capacity, ClientLog, ComponentTypeId, FillError, NetworkId, OpenTick, Refused, TickShard,
};
use hashbrown::HashMap;
pub use pack::Pack;
pub use read::{InterpolateError, ReadLog, Series, Stores};
pub use write::{LogLayout, Shard};

use crate::entity::Entity;
use crate::storage::buffer::Buffer;
use crate::storage::slots::SlotTable;
use crate::sync::Counted;
use crate::tick::Tick;

type Page = Counted<Buffer>;

/// One component's page for each chunk.
type Track = Vec<Option<Page>>;

struct LogTick {
    slots: Counted<SlotTable>,
    /// In the order of the layout.
    tracks: Vec<Counted<Track>>,
    /// The latest teleport of each entity that has had one in the ticks held, up to this one.
    teleports: Counted<HashMap<Entity, Tick>>,
}

/// The logged components of every entity, exactly, for each of the most recent ticks.
#[derive(Clone, Default)]
pub struct Log {
    layout: std::sync::Arc<LogLayout>,
    oldest: Tick,
    /// Consecutive, from `oldest`.
    ticks: Vec<Counted<LogTick>>,
}

impl std::fmt::Debug for Log {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Log").field(&self.span()).finish()
    }
}
