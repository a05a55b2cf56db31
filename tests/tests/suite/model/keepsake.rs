//! A value on the heap that counts its copies, to show a leak or a second drop.

use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

use nextthink::prelude::*;

/// Only one test makes keepsakes.
static ALIVE: AtomicIsize = AtomicIsize::new(0);

#[derive(Component, StateHash)]
pub struct Keepsake(pub Box<u64>);

impl Keepsake {
    pub fn new(value: u64) -> Self {
        ALIVE.fetch_add(1, Relaxed);
        Self(Box::new(value))
    }

    /// Those made, less those dropped.
    pub fn alive() -> isize {
        ALIVE.load(Relaxed)
    }
}

impl Clone for Keepsake {
    fn clone(&self) -> Self {
        Self::new(*self.0)
    }
}

impl Drop for Keepsake {
    fn drop(&mut self) {
        ALIVE.fetch_sub(1, Relaxed);
    }
}
