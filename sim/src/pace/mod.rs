//! Running ticks at a steady rate. `docs/loop.md` is the manual.
//!
//! Nothing here is simulation state: it decides when ticks run, never what they compute.

mod pacer;
#[cfg(not(target_family = "wasm"))]
mod runner;

pub use pacer::{Frame, PaceError, Pacer};
#[cfg(not(target_family = "wasm"))]
pub use runner::{Remote, Runner};
