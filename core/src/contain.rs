//! Keeps a panic in a user's `Drop` from going any further than the panic hook.
//!
//! Old values are dropped whenever their last reader lets go, on whichever thread that is. If such
//! a panic could fail a tick, results would depend on timing.

use std::ops::{Deref, DerefMut};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs `drop`, and ignores its panic.
#[inline]
pub fn contain(drop: impl FnOnce()) {
    _ = catch_unwind(AssertUnwindSafe(drop));
}

/// A value whose `Drop` cannot unwind.
#[derive(Clone, Debug)]
pub struct Contained<T>(Option<T>);

impl<T> Contained<T> {
    /// Wraps `value`.
    pub fn new(value: T) -> Self {
        Self(Some(value))
    }

    /// Unwraps the value.
    pub fn into_inner(mut self) -> T {
        self.0.take().expect("it is there until dropped")
    }
}

impl<T> Deref for Contained<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.0.as_ref().expect("it is there until dropped")
    }
}

impl<T> DerefMut for Contained<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0.as_mut().expect("it is there until dropped")
    }
}

impl<T> Drop for Contained<T> {
    fn drop(&mut self) {
        contain(|| drop(self.0.take()));
    }
}
