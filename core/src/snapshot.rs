//! One tick's world and log, frozen together.

use std::ops::Deref;

use crate::component::Component;
use crate::entity::Entity;
use crate::hash::{HashError, StateHash, StateHasher};
use crate::log::Log;
use crate::lookup::{Frozen, Lookup};
use crate::record::CommitRecord;
use crate::state::WorldState;
use crate::tick::{Tick, Timeline};

/// The whole simulation at the end of one tick. It never changes, and any thread may read it.
///
/// It dereferences to [`WorldState`]. Holding one blocks nothing: it only keeps alive the columns
/// that it shares and the ticks of its own log. `X` is what the tick keeps beside the world.
pub struct Snapshot<X = ()> {
    frozen: Frozen,
    tick: Tick,
    timeline: Timeline,
    log: Log,
    record: CommitRecord,
    extra: X,
}

impl<X> Snapshot<X> {
    #[doc(hidden)]
    pub fn new(
        (timeline, tick): (Timeline, Tick),
        world: impl Into<Frozen>,
        log: Log,
        record: CommitRecord,
        extra: X,
    ) -> Self {
        Self { frozen: world.into(), tick, timeline, log, record, extra }
    }

    #[doc(hidden)]
    #[inline]
    pub fn extra(&self) -> &X {
        &self.extra
    }

    #[doc(hidden)]
    pub fn into_state(self) -> WorldState {
        self.frozen.into()
    }

    /// The last tick that had finished when this was taken.
    #[inline]
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// How many times the simulation had been restored.
    pub fn timeline(&self) -> Timeline {
        self.timeline
    }

    /// The logged components of recent ticks, up to and including [`tick`](Self::tick).
    pub fn log(&self) -> &Log {
        &self.log
    }

    /// The structural changes of [`tick`](Self::tick). A restore publishes them again.
    pub fn commit_record(&self) -> &CommitRecord {
        &self.record
    }

    /// The entity's `T`; `None` if it has none or is gone.
    #[inline(always)]
    pub fn get<T: Component>(&self, entity: Entity) -> Option<&T> {
        // Loom must see the access to the column, which a lookup reaches by a raw pointer.
        if cfg!(nextthink_loom) { self.frozen.get(entity) } else { self.lookup().get(entity) }
    }

    /// [`get`](Self::get) for one component, with the work that all entities share done once.
    #[inline(always)]
    pub fn lookup<T: Component>(&self) -> Lookup<'_, T> {
        self.frozen.lookup()
    }

    /// A hash of all simulation state: equal for equal histories, on any number of threads and any
    /// little-endian platform. It reads the whole world.
    pub fn state_hash(&self) -> Result<u64, HashError>
    where
        X: StateHash,
    {
        let mut hasher = StateHasher::default();
        hasher.add(&(self.tick, &**self, &self.extra));
        hasher.finish()
    }
}

impl<X> Deref for Snapshot<X> {
    type Target = WorldState;

    #[inline]
    fn deref(&self) -> &WorldState {
        &self.frozen
    }
}

impl<X> std::fmt::Debug for Snapshot<X> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { timeline, tick, frozen, .. } = self;
        write!(f, "Snapshot({timeline:?}, {tick:?}, {:?})", **frozen)
    }
}
