//! Searches of a snapshot's spatial index.

use glam::Vec3;
use nextthink_core::Entity;

use super::ball::Ball;
use super::bounds::Bounds;
use super::components::{LayerSet, Layers};
use super::filter::{Anything, Filter, TieBreak};
use super::found::Found;
use super::glance::Glance;
use super::points::{Point, is_sound};
use super::shells::{Order, Shells};
use super::tile::Ties;
use super::tree::{TOGETHER, Tree, glance_at_each};
use super::view::View;

/// A search, to be narrowed and then run. Results never depend on how the index is laid out.
#[derive(Clone, Copy)]
#[must_use]
pub struct Find<'a, L = Layers, F = Anything, K = Anything> {
    pub(super) ball: Ball<'a, L>,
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
            ball: Ball { view, center, limit, layers: Layers::ALL },
            filter: Anything,
            key: Anything,
        }
    }
}

impl<'a, L: LayerSet, F: Filter<Found>, K: TieBreak> Find<'a, L, F, K> {
    /// Looks only on a [`Layer`](super::Layer), or on a set of them.
    #[inline]
    pub fn on<On: LayerSet>(self, layers: On) -> Find<'a, On, F, K> {
        let Ball { view, center, limit, .. } = self.ball;
        Find { ball: Ball { view, center, limit, layers }, filter: self.filter, key: self.key }
    }

    /// Leaves out what `accepts` refuses. Which candidates it is shown, and when, is not fixed.
    #[inline]
    pub fn filter<G: Fn(&Found) -> bool>(self, accepts: G) -> Find<'a, L, (F, G), K> {
        self.wrap_filter(|inner| (inner, accepts))
    }

    #[inline]
    pub(super) fn wrap_filter<G>(self, wrap: impl FnOnce(F) -> G) -> Find<'a, L, G, K> {
        Find { ball: self.ball, filter: wrap(self.filter), key: self.key }
    }

    /// Among entities at the same distance, puts the lowest key first. Otherwise, and among equal
    /// keys, the lowest handle comes first.
    #[inline]
    pub fn ties_by<T: Ord, By: Fn(Entity) -> T>(self, key: By) -> Find<'a, L, F, By> {
        Find { ball: self.ball, filter: self.filter, key }
    }

    /// The entities in order of distance, so that `.take(k)` gives the `k` nearest. It searches
    /// further, and tests conditions, only as they are taken.
    #[inline]
    pub fn closest_first(self) -> Results<'a, L, F, K> {
        Results { find: self, shells: Shells::new(Order::ClosestFirst) }
    }

    /// The entities in an order that means nothing, but is the same in every run. It is as lazy as
    /// [`closest_first`](Self::closest_first), and quicker for up to a few hundred.
    #[inline]
    pub fn unsorted(self) -> Results<'a, L, F, K> {
        Results { find: self, shells: Shells::new(Order::Any) }
    }

    /// The number of entities.
    pub fn count(&self) -> usize {
        let mut count = 0;
        self.ball.search(self.filter.bounds(), (0.0, self.ball.limit), |found, _| {
            count += usize::from(self.filter.accepts(&found));
            Ties::Wanted
        });
        count
    }

    /// The closest entity.
    #[inline(always)]
    pub fn nearest(&self) -> Option<Found> {
        let Ball { center, limit, .. } = self.ball;
        self.nearest_given(self.ball.first_tree().map(|tree| (tree, tree.glance(center, limit))))
    }

    /// The closest entity, given a glance at the first tree.
    #[inline(always)]
    fn nearest_given(&self, first: Option<(&Tree, Glance<'_>)>) -> Option<Found> {
        let Some((tree, glance)) = first else { return self.nearest_within(self.ball.limit) };
        if glance.is_sure & tree.is_alone && self.ball.layers.only().is_some() {
            let found = glanced(&glance, self.ball.limit)?;
            if self.filter.accepts(&found) {
                return Some(found);
            }
        }
        self.nearest_within(glance.distance.min(self.ball.limit))
    }

    /// Without a filter, the closest entity is known to be within `limit`, if there is any.
    #[inline(never)]
    fn nearest_within(&self, limit: f32) -> Option<Found> {
        let Ball { view, center, layers, .. } = self.ball;
        let Some(index) = view.exact_index().filter(|_| F::ACCEPTS_ALL && limit >= 0.0) else {
            return self.next_of(&mut Shells::new(Order::ClosestFirst));
        };
        let others = index.trees_on(layers).skip(1);
        let limit =
            others.fold(limit, |limit, tree| tree.glance(center, limit).distance.min(limit));
        // A tile's search keeps to the cells that it began with, so it must not begin far too wide.
        let side = self.ball.first_tree().map_or(0.0, |tree| tree.cell_side_near(center));
        let steps = [2.0, 4.0, 8.0].map(|cells| (side * cells) * (side * cells));
        let mut limits =
            steps.into_iter().filter(|&step| 0.0 < step && step * 2.0 < limit).chain([limit]);
        limits.find_map(|limit| {
            let mut best: Option<Found> = None;
            self.ball.search(Bounds::EVERYWHERE, (0.0, limit), |found, limit| {
                if best.is_none_or(|best| found.order(&best, &self.key).is_lt()) {
                    (best, *limit) = (Some(found), found.distance_squared);
                }
                K::HIGHER_HANDLES
            });
            best
        })
    }

    #[inline]
    fn next_of(&self, shells: &mut Shells) -> Option<Found> {
        let mut candidates =
            std::iter::from_fn(|| shells.next(&self.ball, self.filter.bounds(), &self.key));
        candidates.find(|found| self.filter.accepts(found))
    }
}

/// The entities of a search. It can be put aside and gone on with later, for as long as its
/// snapshot is held. It allocates nothing for the first 2,000 candidates.
#[must_use]
pub struct Results<'a, L = Layers, F = Anything, K = Anything> {
    find: Find<'a, L, F, K>,
    shells: Shells,
}

impl<L: LayerSet, F: Filter<Found>, K: TieBreak> Iterator for Results<'_, L, F, K> {
    type Item = Found;

    #[inline]
    fn next(&mut self) -> Option<Found> {
        self.find.next_of(&mut self.shells)
    }

    #[inline]
    fn fold<T, Step: FnMut(T, Found) -> T>(mut self, mut total: T, mut step: Step) -> T {
        while let Some(found) = self.next() {
            total = step(total, found);
            let accepted = |total, found| {
                if self.find.filter.accepts(&found) { step(total, found) } else { total }
            };
            total = self.shells.fold_shell(total, accepted);
        }
        total
    }
}

impl<L, F, K> std::fmt::Debug for Results<'_, L, F, K> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Results").field(&self.find).finish()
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
                find.ball.first_tree().map(|tree| (tree, find.ball.center, find.ball.limit));
            waiting[count] = Some((tag, find));
            count += 1;
        }
        glance_at_each(&spots[..count], &mut glances);
        for ((search, spot), glance) in waiting[..count].iter().zip(&spots).zip(&glances) {
            if let Some((tag, find)) = search {
                take(*tag, find.nearest_given(spot.map(|(tree, ..)| tree).zip(*glance)));
            }
        }
    }
}

impl<L, F, K> std::fmt::Debug for Find<'_, L, F, K> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Find(within {} of {})", self.ball.limit.sqrt(), self.ball.center)
    }
}
