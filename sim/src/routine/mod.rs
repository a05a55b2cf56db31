//! Blocking game logic, held as data. `docs/routines.md` is the manual.

#[cfg(feature = "save")]
pub(crate) mod codec;
mod component;
mod frame;
mod locals;
mod next;
mod own;
mod plan;
pub(crate) mod registry;
pub(crate) mod runner;
mod step;
pub(crate) mod watchers;

pub use component::Routines;
pub use locals::{Ending, Routine};
pub use next::Next;
pub use own::Own;
pub use plan::{IntoPlan, Plan, wait};
