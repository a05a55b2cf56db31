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
mod bounds;
mod cells;
mod components;
mod find;
mod glance;
mod grid;
pub(crate) mod index;
pub(crate) mod order;
mod points;
mod refresh;
mod survey;
mod tile;
mod tree;
pub(crate) mod upkeep;

pub use components::{Layer, LayerSet, Layers, Position};
pub use find::{Filter, Find, Found, Space, TieBreak, nearest_of_each};
pub use grid::{GridError, Terrain, TileGrid};
