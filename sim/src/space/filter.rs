//! What narrows a search or a trace, and what orders its ties.

use std::cmp::Ordering;

use nextthink_core::Entity;

use super::bounds::Bounds;
use super::tile::Ties;

/// No filter, or no key.
#[derive(Clone, Copy, Debug)]
pub struct Anything;

/// The conditions that have been put on each `T` that a search or trace gives.
pub trait Filter<T> {
    #[doc(hidden)]
    fn accepts(&self, candidate: &T) -> bool;

    /// It accepts no position outside this.
    #[doc(hidden)]
    fn bounds(&self) -> Bounds {
        Bounds::EVERYWHERE
    }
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

    #[inline]
    fn bounds(&self) -> Bounds {
        self.0.bounds()
    }
}

/// What [`Find::in_box`](super::Find::in_box) adds to a search.
#[derive(Clone, Copy, Debug)]
pub struct InBox<F> {
    pub(super) inner: F,
    pub(super) bounds: Bounds,
}

/// What [`Find::ties_by`](super::Find::ties_by) adds to a search.
pub trait TieBreak {
    /// Whether a higher handle at the same distance can come before an entity.
    #[doc(hidden)]
    const HIGHER_HANDLES: Ties = Ties::Wanted;

    #[doc(hidden)]
    fn compare(&self, a: Entity, b: Entity) -> Ordering;
}

impl TieBreak for Anything {
    const HIGHER_HANDLES: Ties = Ties::Refused;

    fn compare(&self, _: Entity, _: Entity) -> Ordering {
        Ordering::Equal
    }
}

impl<T: Ord, K: Fn(Entity) -> T> TieBreak for K {
    fn compare(&self, a: Entity, b: Entity) -> Ordering {
        self(a).cmp(&self(b))
    }
}
