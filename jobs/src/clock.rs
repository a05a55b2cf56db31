//! The source of job timings. Time steers how work is shared out, never what it computes.

use std::time::Duration;

/// A monotonic clock. It must not panic.
pub trait Clock: Send + Sync + 'static {
    /// The time since any fixed moment.
    fn now(&self) -> Duration;
}

/// A clock that always reads zero: the default where the system has none.
#[derive(Clone, Copy, Debug, Default)]
pub struct StoppedClock;

impl Clock for StoppedClock {
    fn now(&self) -> Duration {
        Duration::ZERO
    }
}

/// The operating system's monotonic clock.
#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
#[derive(Clone, Copy, Debug)]
pub struct SystemClock(std::time::Instant);

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
impl Default for SystemClock {
    fn default() -> Self {
        Self(std::time::Instant::now())
    }
}

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
impl Clock for SystemClock {
    fn now(&self) -> Duration {
        self.0.elapsed()
    }
}

// A loom model must take the same path on every run.
#[cfg(any(nextthink_loom, all(target_family = "wasm", target_os = "unknown")))]
pub type DefaultClock = StoppedClock;
#[cfg(not(any(nextthink_loom, all(target_family = "wasm", target_os = "unknown"))))]
pub type DefaultClock = SystemClock;
