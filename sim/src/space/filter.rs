//! What narrows a search or a trace, and what orders its ties.

use std::cmp::Ordering;

use nextthink_core::Entity;

/// No filter, or no key.
#[derive(Clone, Copy, Debug)]
pub struct Anything;

/// The conditions that have been put on each `T` that a search or trace gives.
pub trait Filter<T> {
    #[doc(hidden)]
    fn accepts(&self, candidate: &T) -> bool;
}

impl<T> Filter<T> for Anything {
    #[inline]
    fn accepts(&self, _: &T) -> bool {
        true
    }
}

impl<T, F: Filter<T>, G: Fn(&T) -> bool> Filter<T> for (F, G) {
    #[inline]
    fn accepts(&self, candidate: &T) -> bool {
        self.0.accepts(candidate) && self.1(candidate)
    }
}

/// What [`Find::ties_by`](super::Find::ties_by) adds to a search.
pub trait TieBreak {
    #[doc(hidden)]
    fn compare(&self, a: Entity, b: Entity) -> Ordering;
}

impl TieBreak for Anything {
    fn compare(&self, _: Entity, _: Entity) -> Ordering {
        Ordering::Equal
    }
}

impl<T: Ord, K: Fn(Entity) -> T> TieBreak for K {
    fn compare(&self, a: Entity, b: Entity) -> Ordering {
        self(a).cmp(&self(b))
    }
}
