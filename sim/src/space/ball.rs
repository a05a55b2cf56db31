//! The entities around a point, before any filter.

use std::cmp::Ordering;

use glam::Vec3;
use nextthink_core::Entity;

use super::bounds::{Area, Bounds};
use super::components::LayerSet;
use super::filter::{Filter, InBox, TieBreak};
use super::points::Point;
use super::tile::Ties;
use super::tree::Tree;
use super::view::View;

/// An entity that a search found.
#[derive(Clone, Copy, Debug, PartialEq)]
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

#[derive(Clone, Copy)]
pub struct Ball<'a, L> {
    pub view: View<'a>,
    pub center: Vec3,
    /// The squared radius, or negative to find nothing.
    pub limit: f32,
    pub layers: L,
}

impl<'a, L: LayerSet> Ball<'a, L> {
    /// A tree to glance at. A view between two ticks has none.
    #[inline(always)]
    pub fn first_tree(&self) -> Option<&'a Tree> {
        self.view.exact_index()?.trees_on(self.layers).next().filter(|_| self.limit >= 0.0)
    }

    /// Calls `visit` with each entity in the box whose squared distance is from `floor` to `limit`,
    /// which it may lower.
    #[inline(always)]
    pub fn search(
        &self,
        within: Bounds,
        (floor, mut limit): (f32, f32),
        mut visit: impl FnMut(Found, &mut f32) -> Ties,
    ) {
        let area = Area { center: self.center, floor, within };
        if limit >= 0.0 {
            self.view.search(
                self.layers,
                &area,
                &mut limit,
                &mut |Point { entity, position, .. }, distance_squared, limit| {
                    if distance_squared < floor || !within.holds(position) {
                        return Ties::Wanted;
                    }
                    visit(Found { entity, position, distance_squared }, limit)
                },
            );
        }
    }
}
