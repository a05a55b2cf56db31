//! Saving, loading and comparing snapshots. `docs/saving.md` describes the format.

// Only what `engine` hides goes without.
#![allow(missing_docs)]

mod catalogue;
mod container;
mod diff;
#[cfg(feature = "json")]
mod dump;
pub(crate) mod erased;
mod error;
#[cfg(not(target_family = "wasm"))]
mod file;
mod group;
pub(crate) mod loader;
mod recipe;
pub(crate) mod saver;
mod snapshot;
mod world;

pub use diff::Difference;
pub use error::{LoadError, SaveError};

/// The parts that the tick's own state and replays are saved with.
#[doc(hidden)]
pub mod engine {
    pub use super::catalogue::Catalogue;
    pub use super::container::{Format, read_frame, read_only_frame, write_frame};
    #[cfg(feature = "json")]
    pub use super::dump::Readable;
    pub use super::error::guarded;
    pub use super::group::Group;
    pub use super::loader::Loader;
    pub use super::recipe::{Recipe, Recipes};
    pub use super::saver::Saver;
    pub use super::snapshot::{Extra, Loaded};
}
