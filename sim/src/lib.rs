#![doc = include_str!("../crate.md")]

extern crate self as nextthink;

mod background;
mod builder;
mod classes;
pub mod dynamic;
mod errand;
mod error;
mod event;
mod forecast;
mod gameplay;
mod homes;
mod hook;
mod input;
mod limits;
mod manifest;
mod message;
mod meter;
mod module;
mod mutation;
#[cfg(feature = "net")]
pub mod net;
mod open_enum;
pub mod pace;
mod parallel;
mod recovery;
mod reduction;
mod registration;
mod rollback;
mod routine;
#[cfg(feature = "save")]
pub mod save;
mod select;
mod self_check;
mod simd;
mod simulation;
mod snapshot;
pub mod space;
mod spans;
mod stats;
mod think;
mod tick;
mod transit;
#[cfg(feature = "save")]
pub mod worlds;

pub use builder::Builder;
pub use classes::{Class, Handle, Is, IsA, Member, Spawner, UnknownClass};
pub use error::{BuildError, Culprit, Fault, ModuleError, TickError};
pub use event::Event;
pub use glam;
pub use hook::{Added, Despawned, Removed};
pub use input::{Input, InputError, InputSender};
pub use limits::Limits;
#[cfg(feature = "save")]
pub use manifest::BadManifest;
pub use manifest::{EnumTable, Manifest, ManifestMismatch, ModuleInfo, Numbering};
pub use message::Message;
pub use module::Module;
#[doc(hidden)]
pub use nextthink_core::engine::Overlay as __Overlay;
pub use nextthink_core::traits::{Component, Resource, StateHash};
#[doc(hidden)]
pub use nextthink_core::{__codec, __probe};
pub use nextthink_core::{
    AliasError, ArchetypeStats, AttachError, Blend, Bundle, Changes, Columns, CommitRecord,
    ComponentId, Descriptor, Disabled, Entity, Gone, HashError, Hooks, InterpolateError, Log,
    Lookup, Moment, NameClash, Query, QueryIter, ReadOnly, RegisterError, Remap, RemapError,
    Remapper, SliceQuery, StateHasher, Tick, Timeline, With, Without, World, WorldState,
};
pub use nextthink_derive::{Blend, Component, Message, Resource, StateHash};
pub use nextthink_jobs as jobs;
#[doc(hidden)]
pub use open_enum::VariantName;
pub use open_enum::{Open, Variants};
pub use parallel::ParallelQuery;
pub use recovery::OnPanic;
pub use rollback::RollbackError;
pub use routine::{Ending, IntoPlan, Next, Own, Plan, Routine, Routines, wait};
pub use select::indices_where;
pub use simulation::Simulation;
pub use snapshot::{Reader, Snapshot};
pub use stats::{Phase, ThinkStats, TickStats};
pub use think::{
    Batch, HandlerFn, InnerHandler, InnerThink, NextThink, Random, Step, Think, ThinkFn, ThinkRef,
    Timer,
};

/// Reading the interpolation log, adapters, and the log that a client fills by hand.
pub mod log {
    pub use nextthink_core::{
        Adapter, Angle, Capacity, ClientLog, ComponentTypeId, Encoding, FillError, Natural,
        NetworkId, OpenTick, Pack, ReadLog, Refused, Series, Stepped, Stores, TickShard,
    };
    pub use nextthink_derive::Pack;
}

/// What most games need: `use nextthink::prelude::*;`.
pub mod prelude {
    pub use glam::Vec3;

    pub use crate::log::ReadLog;
    pub use crate::space::{Layer, Position, Shape, Space};
    pub use crate::{
        Added, Batch, Blend, Component, Despawned, Disabled, Ending, Entity, IntoPlan, Message,
        Next, NextThink, Own, ParallelQuery, Removed, Resource, Routine, Routines, Simulation,
        Snapshot, StateHash, Step, Think, Tick, With, Without, World, wait,
    };
    pub use crate::{
        Builder, Class, Handle, InnerHandler, InnerThink, Is, Module, Moment, Open, class,
        open_enum,
    };
}
