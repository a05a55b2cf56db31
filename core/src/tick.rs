//! Simulation time.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Add;

use crate::hash::mark_world_bound;

/// The number of a tick. Set-up is tick 0, and the first simulated tick is 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
pub struct Tick(pub u64);

/// Saturates, so that a delay of `u64::MAX` means never.
impl Add<u64> for Tick {
    type Output = Self;

    #[inline]
    fn add(self, ticks: u64) -> Self {
        Self(self.0.saturating_add(ticks))
    }
}

impl fmt::Display for Tick {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Hash for Tick {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        mark_world_bound(hasher);
        self.0.hash(hasher);
    }
}

/// How many times a simulation has been restored. Readers see (timeline, tick) only rise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
pub struct Timeline(pub u64);

/// A time between ticks: `fraction` of the way from the end of `tick` to the end of the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
pub struct Moment {
    /// The last tick that had ended.
    pub tick: Tick,
    /// From 0 to 1. Whatever takes a moment refuses any other value.
    pub fraction: f32,
}

impl Tick {
    /// The moment `fraction` of a tick after this one has ended.
    #[inline]
    pub fn and(self, fraction: f32) -> Moment {
        Moment { tick: self, fraction }
    }
}

impl From<Tick> for Moment {
    #[inline]
    fn from(tick: Tick) -> Self {
        tick.and(0.0)
    }
}
