//! Simulation time.

use std::fmt;
use std::ops::Add;

use crate::hash::{StateHash, StateHasher};

/// The number of a tick. Set-up is tick 0, and the first simulated tick is 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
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

impl StateHash for Tick {
    fn hash_state(&self, hasher: &mut StateHasher) {
        hasher.add(&self.0);
    }
}

/// How many times a simulation has been restored. Readers see (timeline, tick) only rise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timeline(pub u64);
