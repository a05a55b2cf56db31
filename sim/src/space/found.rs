//! One result of a search.

use std::cmp::Ordering;

use glam::Vec3;
use nextthink_core::Entity;

use super::bounds::Bounds;
use super::filter::{Filter, InBox, TieBreak};

/// An entity that a search found.
#[derive(crate::StateHash, Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Found {
    /// The entity.
    pub entity: Entity,
    /// Where it is.
    pub position: Vec3,
    /// Its squared distance from the center, computed as `(x * x + y * y) + z * z`.
    pub distance_squared: f32,
}

impl Found {
    #[inline]
    pub(super) fn order(&self, other: &Self, key: &impl TieBreak) -> Ordering {
        let (a, b) = (self.entity, other.entity);
        let by_distance = self.distance_squared.to_bits().cmp(&other.distance_squared.to_bits());
        by_distance.then_with(|| key.compare(a, b).then(a.cmp(&b)))
    }
}

impl<F: Filter<Found>> Filter<Found> for InBox<F> {
    #[inline]
    fn accepts(&self, found: &Found) -> bool {
        self.bounds.holds(found.position) && self.inner.accepts(found)
    }

    #[inline]
    fn bounds(&self) -> Bounds {
        self.bounds.intersection(self.inner.bounds())
    }
}
