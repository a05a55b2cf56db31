//! Saves, replays and the differences between snapshots. `docs/saving.md` is the manual.
//!
//! ```
//! use nextthink::prelude::*;
//!
//! #[derive(Component, Clone)]
//! struct Age(u32);
//!
//! let game = || Simulation::builder().think(|age: &mut Age| age.0 += 1);
//! let mut world = World::new();
//! let tree = world.spawn(Age(0));
//! let mut sim = game().world(world).build()?;
//! sim.tick()?;
//!
//! let mut file = Vec::new();
//! sim.snapshot().save(&mut file)?;
//! let mut later = game().load(file.as_slice())?;
//! later.tick()?;
//! assert_eq!(later.snapshot().get::<Age>(tree).map(|age| age.0), Some(2));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod declare;
#[cfg(feature = "json")]
mod dump;
mod dynamic;
mod forecast;
mod frame;
mod library;
mod load;
mod loading;
pub(crate) mod mail;
mod modules;
mod recorder;
mod replay;
mod tick_state;

pub use frame::ReplayError;
pub(crate) use loading::Loading;
pub(crate) use mail::SavableMessage;
pub use nextthink_core::save::{Difference, LoadError, SaveError};
pub use recorder::Recorder;
pub use replay::Replay;
pub(crate) use tick_state::check_schedules;
