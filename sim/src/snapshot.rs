//! A simulation's snapshots: the core's, plus the state that only the tick knows of.

use std::sync::Arc;

use nextthink_core::{StateHash, StateHasher};

use crate::forecast::Forecast;
use crate::message::Parcel;
use crate::space::index::Index;
use crate::space::level::LevelFinder;
use crate::space::past::Past;

/// The whole simulation at the end of one tick: immutable, and readable from any thread.
///
/// See [`nextthink_core::Snapshot`] for its methods, [`WorldState`](crate::WorldState), to which
/// it dereferences, and [`Space`](crate::space::Space) for searching it.
pub type Snapshot = nextthink_core::Snapshot<TickState>;

/// Reads a simulation's snapshots from any thread. See [`nextthink_core::Reader`].
pub type Reader = nextthink_core::Reader<TickState>;

#[derive(Clone, Default)]
pub struct TickState {
    /// Lets a save say which thinks its `NextThink`s stand for. Not state.
    #[cfg(feature = "save")]
    pub(crate) think_names: Arc<[String]>,
    /// For saves, likewise.
    #[cfg(feature = "save")]
    pub(crate) manifest: Arc<crate::manifest::Manifest>,
    pub(crate) seed: u64,
    /// Whether this is the set-up, whose entities have not had their hooks.
    pub(crate) is_set_up: bool,
    /// Messages for the next tick, in order.
    pub(crate) mail: Arc<Vec<Parcel>>,
    pub(crate) forecast: Forecast,
    /// Derived from the world, so not hashed.
    pub(crate) index: Index,
    /// Derived from the log, likewise.
    pub(crate) past: Past,
    /// From the builder.
    pub(crate) level: LevelFinder,
}

impl StateHash for TickState {
    fn hash_state(&self, hasher: &mut StateHasher) {
        hasher.add(&(self.seed, self.is_set_up, &self.mail, &self.forecast));
    }
}
