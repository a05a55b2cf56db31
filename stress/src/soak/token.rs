//! A value on the heap that counts its copies, to show a leak or a second drop.

use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

use nextthink::prelude::*;

use super::faults;

static ALIVE: AtomicIsize = AtomicIsize::new(0);

#[derive(Component, StateHash)]
pub struct Token {
    /// The id of the entity that it is meant for.
    pub owner: Box<u64>,
    pub wear: u64,
}

impl Token {
    pub fn new(owner: u64) -> Self {
        ALIVE.fetch_add(1, Relaxed);
        Self { owner: Box::new(owner), wear: 0 }
    }

    /// Those made, less those dropped.
    pub fn alive() -> isize {
        ALIVE.load(Relaxed)
    }
}

impl Clone for Token {
    fn clone(&self) -> Self {
        faults::CLONE.burn();
        let mut copy = Self::new(*self.owner);
        copy.wear = self.wear;
        copy
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        ALIVE.fetch_sub(1, Relaxed);
    }
}
