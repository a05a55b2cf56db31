//! Searches of a snapshot's spatial index.

use std::cmp::Ordering;

use glam::Vec3;
use nextthink_core::Entity;

use super::bounds::Area;
use super::components::{LayerSet, Layers};
use super::filter::{Anything, Filter, TieBreak};
use super::glance::Glance;
use super::points::{Point, is_sound};
use super::tree::{TOGETHER, Tree, glance_at_each};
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

#[derive(Clone, Copy)]
struct Ball<'a, L> {
    view: View<'a>,
    center: Vec3,
    /// The squared radius, or negative to find nothing.
    limit: f32,
    layers: L,
}

impl<'a, L: LayerSet> Ball<'a, L> {
    /// Those that can be glanced at: none, in a view between two ticks.
    #[inline(always)]
    fn trees(&self) -> impl Iterator<Item = &'a Tree> {
        let index = self.view.exact_index().filter(|_| self.limit >= 0.0);
        index.into_iter().flat_map(|index| index.trees_on(self.layers))
    }

    #[inline(always)]
    fn first_tree(&self) -> Option<&'a Tree> {
        self.view.exact_index()?.trees_on(self.layers).next().filter(|_| self.limit >= 0.0)
    }
}

/// A search, to be narrowed and then run. Results never depend on how the index is laid out.
#[derive(Clone, Copy)]
#[must_use]
pub struct Find<'a, L = Layers, F = Anything, K = Anything> {
    area: Ball<'a, L>,
    filter: F,
    key: K,
}

impl<'a> Find<'a> {
    #[inline]
    pub(super) fn new(view: View<'a>, center: Vec3, radius: f32) -> Self {
        let limit = if radius >= 0.0 && is_sound(center) {
            (radius * radius).min(f32::MAX / 4.0)
        } else {
            -1.0
        };
        Self {
            area: Ball { view, center, limit, layers: Layers::ALL },
            filter: Anything,
            key: Anything,
        }
    }
}

impl<'a, L: LayerSet, F: Filter<Found>, K: TieBreak> Find<'a, L, F, K> {
    /// Looks only on a [`Layer`](super::Layer), or on a set of them.
    #[inline]
    pub fn on<On: LayerSet>(self, layers: On) -> Find<'a, On, F, K> {
        let Ball { view, center, limit, .. } = self.area;
        Find { area: Ball { view, center, limit, layers }, filter: self.filter, key: self.key }
    }

    /// Leaves out what `accepts` refuses. Which candidates it is shown, and when, is not fixed.
    #[inline]
    pub fn filter<G: Fn(&Found) -> bool>(self, accepts: G) -> Find<'a, L, (F, G), K> {
        Find { area: self.area, filter: (self.filter, accepts), key: self.key }
    }

    /// Among entities at the same distance, puts the lowest key first. Otherwise, and among equal
    /// keys, the lowest handle comes first.
    #[inline]
    pub fn ties_by<T: Ord, By: Fn(Entity) -> T>(self, key: By) -> Find<'a, L, F, By> {
        Find { area: self.area, filter: self.filter, key }
    }

    /// The closest entity.
    #[inline(always)]
    pub fn nearest(&self) -> Option<Found> {
        let Some(tree) = self.area.first_tree() else { return self.nearest_by_search() };
        self.nearest_given(tree, tree.glance(self.area.center, self.area.limit))
    }

    #[inline(never)]
    fn nearest_by_search(&self) -> Option<Found> {
        let (Ball { view, center, mut limit, layers }, mut best) = (self.area, None);
        view.search(
            layers,
            &Area::around(center),
            &mut limit,
            &mut |Point { entity, position, .. }, distance_squared, limit| {
                if self.consider(Found { entity, position, distance_squared }, &mut best) {
                    *limit = distance_squared;
                }
            },
        );
        best
    }

    /// The closest entity, given a glance at the first tree.
    #[inline(always)]
    fn nearest_given(&self, tree: &Tree, glance: Glance<'_>) -> Option<Found> {
        if glance.is_sure & tree.is_alone && self.area.layers.only().is_some() {
            let found = glanced(&glance, self.area.limit)?;
            if self.filter.accepts(&found) {
                return Some(found);
            }
        }
        self.nearest_after(glance)
    }

    /// Goes on from a glance at the first tree.
    #[inline(never)]
    fn nearest_after(&self, glance: Glance<'_>) -> Option<Found> {
        let (mut best, mut limit, mut first) = (None, self.area.limit, Some(glance));
        for tree in self.area.trees() {
            let glance = first.take().unwrap_or_else(|| tree.glance(self.area.center, limit));
            if !glance.is_sure {
                self.search(tree, -1.0, glance.distance.min(limit), &mut best);
            } else if let Some(found) = glanced(&glance, limit) {
                self.consider(found, &mut best);
            }
            // Only if the filter refused all that is so near.
            if glance.distance < best.map_or(limit, |best| best.distance_squared) {
                self.search(tree, glance.distance, limit, &mut best);
            }
            limit = best.map_or(limit, |best| best.distance_squared);
        }
        best
    }

    /// Improves `best` with the points further than `searched`, and within `limit`.
    #[inline(never)]
    fn search(&self, tree: &Tree, searched: f32, mut limit: f32, best: &mut Option<Found>) {
        tree.search(
            &Area::around(self.area.center),
            &mut limit,
            &mut |Point { entity, position, .. }, distance_squared, limit| {
                if distance_squared > searched
                    && self.consider(Found { entity, position, distance_squared }, best)
                {
                    *limit = distance_squared;
                }
            },
        );
    }

    /// Returns whether `found` is the new best.
    #[inline(always)]
    fn consider(&self, found: Found, best: &mut Option<Found>) -> bool {
        let is_better = best.is_none_or(|best| self.order(&found, &best).is_lt())
            && self.filter.accepts(&found);
        if is_better {
            *best = Some(found);
        }
        is_better
    }

    /// Every entity, closest first.
    pub fn all(&self) -> Vec<Found> {
        let mut all = Vec::new();
        self.visit(|found| all.push(found));
        all.sort_unstable_by(|a, b| self.order(a, b));
        all
    }

    /// The number of entities.
    pub fn count(&self) -> usize {
        let mut count = 0;
        self.visit(|_| count += 1);
        count
    }

    fn visit(&self, mut visit: impl FnMut(Found)) {
        let Ball { view, center, mut limit, layers } = self.area;
        view.search(
            layers,
            &Area::around(center),
            &mut limit,
            &mut |Point { entity, position, .. }, distance_squared, _| {
                let found = Found { entity, position, distance_squared };
                if self.filter.accepts(&found) {
                    visit(found);
                }
            },
        );
    }

    #[inline]
    fn order(&self, a: &Found, b: &Found) -> Ordering {
        let by_distance = a.distance_squared.total_cmp(&b.distance_squared);
        by_distance.then_with(|| self.key.compare(a.entity, b.entity).then(a.entity.cmp(&b.entity)))
    }
}

#[inline(always)]
fn glanced(glance: &Glance<'_>, limit: f32) -> Option<Found> {
    let Point { entity, position, .. } = glance.point_within(limit)?;
    Some(Found { entity, position, distance_squared: glance.distance })
}

/// Runs [`nearest`](Find::nearest) for many searches, each with a tag such as its index, and passes
/// each tag and result to `take`, in order. Their cache misses overlap, so this is faster.
#[inline(always)]
pub fn nearest_of_each<'a, T: Copy, L: LayerSet, F: Filter<Found> + Copy, K: TieBreak + Copy>(
    searches: impl IntoIterator<Item = (T, Find<'a, L, F, K>)>,
    mut take: impl FnMut(T, Option<Found>),
) {
    let mut searches = searches.into_iter();
    let (mut waiting, mut spots, mut glances) =
        ([None; TOGETHER], [None; TOGETHER], [None; TOGETHER]);
    let mut count = TOGETHER;
    while count == TOGETHER {
        count = 0;
        while count < TOGETHER
            && let Some((tag, find)) = searches.next()
        {
            spots[count] =
                find.area.first_tree().map(|tree| (tree, find.area.center, find.area.limit));
            waiting[count] = Some((tag, find));
            count += 1;
        }
        glance_at_each(&spots[..count], &mut glances);
        for ((search, spot), glance) in waiting[..count].iter().zip(&spots).zip(&glances) {
            match (search, spot.zip(*glance)) {
                (Some((tag, find)), Some(((tree, ..), glance))) => {
                    take(*tag, find.nearest_given(tree, glance))
                }
                (Some((tag, find)), None) => take(*tag, find.nearest_by_search()),
                (None, _) => {}
            }
        }
    }
}

impl<L, F, K> std::fmt::Debug for Find<'_, L, F, K> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Find(within {} of {})", self.area.limit.sqrt(), self.area.center)
    }
}
