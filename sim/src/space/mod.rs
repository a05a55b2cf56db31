//! Where entities are, and what is near or in sight.
//!
//! An entity with a [`Position`] and a [`Layer`] is in the spatial index of every snapshot.
//!
//! ```
//! use nextthink::prelude::*;
//!
//! const ENEMIES: Layer = Layer(1);
//!
//! let mut world = World::new();
//! let near = world.spawn((Position(Vec3::new(3.0, 0.0, 0.0)), ENEMIES));
//! world.spawn((Position(Vec3::new(0.0, 9.0, 0.0)), ENEMIES));
//! let sim = Simulation::builder().world(world).build()?;
//!
//! let found = sim.snapshot().find(Vec3::ZERO, 24.0).on(ENEMIES).nearest();
//! assert_eq!(found.map(|found| found.entity), Some(near));
//! # Ok::<(), nextthink::BuildError>(())
//! ```

mod balance;
mod ball;
mod bounds;
mod cells;
#[cfg(feature = "net")]
mod census;
mod components;
mod conditions;
mod contact;
mod course;
mod filter;
mod find;
mod found;
mod glance;
mod harvest;
pub(crate) mod index;
pub(crate) mod level;
mod nearest;
pub(crate) mod order;
pub(crate) mod outlook;
mod pairs;
pub(crate) mod past;
mod points;
mod rank;
mod ray;
mod refresh;
mod rewind;
mod searchable;
mod shape;
mod shells;
mod survey;
mod sweep;
mod tile;
mod trace;
mod tree;
pub(crate) mod upkeep;
mod view;

pub use components::{Layer, LayerSet, Layers, Position};
pub use filter::{Filter, InBox, TieBreak};
pub use find::{Find, Results};
pub use found::Found;
#[cfg(feature = "moving-ai")]
pub use level::MovingAiError;
#[cfg(feature = "bsp")]
pub use level::bsp::{BspError, Contents, Hull, Leaf, QuakeLevel, SpawnPoint};
pub use level::{Cluster, ClusterSet, GridError, Impact, Level, OpenSpace, Terrain, TileGrid};
pub use nearest::nearest_of_each;
pub use pairs::Overlaps;
pub use rewind::{RewindError, Rewound};
pub use searchable::Space;
pub use shape::Shape;
pub use trace::{Hit, Trace};
