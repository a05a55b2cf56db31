//! The data half of nextthink: entities, copy-on-write storage, snapshots and the interpolation log.
//!
//! Games use the `nextthink` crate, which re-exports what they need from here and adds the tick.
//!
//! ```
//! use nextthink_core::{Component, World};
//!
//! #[derive(Component, Clone, Debug, PartialEq)]
//! struct Health(i32);
//!
//! let mut world = World::new();
//! let soldier = world.spawn(Health(100));
//! let before = world.freeze();
//! world.despawn(soldier);
//! assert_eq!(world.get::<Health>(soldier), None);
//! assert_eq!(before.get::<Health>(soldier), Some(&Health(100)));
//! ```

extern crate self as nextthink_core;

mod bundle;
mod changes;
#[cfg(feature = "save")]
#[doc(hidden)]
pub mod codec;
mod commit;
mod component;
mod contain;
mod disabled;
pub mod dynamic;
mod entity;
mod family;
mod hash;
mod log;
mod lookup;
mod name;
mod overlay;
mod pick;
mod prefetch;
mod publish;
mod query;
mod record;
mod remap;
mod resource;
#[cfg(feature = "save")]
pub mod save;
mod shelf;
mod snapshot;
mod state;
mod storage;
mod store;
mod sync;
mod tick;
mod type_map;
mod usage;
mod world;

pub use bundle::Bundle;
pub use changes::Changes;
pub use component::Component;
pub use disabled::Disabled;
pub use entity::Entity;
pub use family::AttachError;
pub use hash::{HashError, StateHash, StateHasher};
pub use log::{
    Adapter, Angle, Capacity, ClientLog, ComponentTypeId, Encoding, FillError, Natural, NetworkId,
    OpenTick, Pack, ReadLog, Refused, Series, Stepped, Stores, TickShard,
};
pub use log::{Blend, InterpolateError, Log};
pub use lookup::Lookup;
pub use nextthink_derive::{
    CoreComponent as Component, CoreResource as Resource, CoreStateHash as StateHash,
};
pub use publish::Reader;
pub use query::{AliasError, Columns, Query, QueryIter, ReadOnly, SliceQuery, With, Without};
pub use record::CommitRecord;
pub use remap::{Remap, RemapError, Remapper};
pub use resource::Resource;
pub use snapshot::Snapshot;
pub use state::WorldState;
pub use storage::descriptor::{Descriptor, Hooks};
pub use storage::registry::{ComponentId, NameClash, RegisterError};
pub use tick::{Moment, Tick, Timeline};
pub use usage::ArchetypeStats;
pub use world::{Gone, World};

/// Drops what a derive wrote for saving, since a derive cannot see this crate's features.
#[cfg(not(feature = "save"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __codec {
    ($($unused:tt)*) => {};
}

/// What the derives choose with.
#[doc(hidden)]
pub mod __probe {
    pub use crate::hash::probe::*;
    pub use crate::remap::probe::*;
}

/// The traits without their derives, for crates that bring derives of their own.
#[doc(hidden)]
pub mod traits {
    pub use crate::component::Component;
    pub use crate::hash::StateHash;
    pub use crate::resource::Resource;
}

/// The parts that a tick is built from. Games have no use for them.
pub mod engine {
    #[doc(hidden)]
    pub use crate::bundle::{Sink, TypeVisitor};
    pub use crate::commit::{Commands, CommitPass, Spread};
    pub use crate::contain::{Contained, contain};
    pub use crate::family::Family;
    pub use crate::log::{LogLayout, Shard};
    pub use crate::lookup::Frozen;
    pub use crate::name::{short_name, without_modules};
    pub use crate::overlay::Overlay;
    pub use crate::pick::pick_mut;
    pub use crate::prefetch::prefetch;
    pub use crate::publish::Publisher;
    #[doc(hidden)]
    pub use crate::query::terms::BorrowVisitor;
    pub use crate::query::{Access, Warmed};
    pub use crate::resource::SharedResource;
    pub use crate::shelf::{Shelf, capacity_to_keep, clear_for_reuse};
    pub use crate::storage::chunk::Chunk;
    pub use crate::storage::free::FreeSlots;
    pub use crate::storage::journal::Mark;
    pub use crate::storage::recycle::Spares;
    pub use crate::storage::row::{CHUNK_ROWS, ChunkId, Place, Row, RowSet, Rows, mask_of, ones};
    pub use crate::storage::workshop::ChunkMut;
    pub use crate::sync::{Arc, Counted};
    pub use crate::type_map::{KeyMap, TypeKey, TypeMap};
}
