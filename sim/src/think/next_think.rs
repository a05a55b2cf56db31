//! An entity's own alarm clock.

use nextthink_core::Tick;

use super::name::ThinkId;
use crate::Component;

/// When an entity next thinks, and with which function: one that was registered with
/// [`Builder::think_when_due`](crate::Builder::think_when_due).
///
/// The think runs once, in the first tick at or after the deadline, and until then the entity costs
/// next to nothing. From a think or handler, use [`Think::think_in`](crate::Think::think_in).
#[derive(crate::StateHash, Component, Clone, Copy, PartialEq, Eq)]
#[nextthink(name = "nextthink::NextThink")]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
#[repr(C, packed(4))]
pub struct NextThink {
    tick: Tick,
    think: ThinkId,
}

impl NextThink {
    /// Nothing is scheduled. Spawning with this saves a move to another archetype later.
    pub const NEVER: Self = Self { tick: Tick(u64::MAX), think: ThinkId(0) };

    #[inline]
    pub(crate) fn new(tick: Tick, think: ThinkId) -> Self {
        Self { tick, think }
    }

    /// The tick at which the think is due; `None` if none is scheduled.
    #[inline]
    pub fn due(self) -> Option<Tick> {
        Some(self.deadline()).filter(|&tick| tick != Self::NEVER.deadline())
    }

    #[inline]
    pub(crate) fn deadline(self) -> Tick {
        self.tick
    }

    #[inline]
    pub(crate) fn think(self) -> ThinkId {
        self.think
    }
}

impl std::fmt::Debug for NextThink {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("NextThink").field(&self.due()).field(&self.think()).finish()
    }
}
