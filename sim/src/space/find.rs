//! Searches of a snapshot's spatial index.

use glam::Vec3;
use nextthink_core::Entity;

use super::ball::Ball;
use super::components::{LayerSet, Layers};
use super::filter::{Anything, Filter, TieBreak};
use super::found::Found;
use super::points::is_sound;
use super::shells::{Order, Shells};
use super::tile::Ties;
use super::view::View;

/// A search, to be narrowed and then run. Results never depend on how the index is laid out.
#[derive(Clone, Copy)]
#[must_use]
pub struct Find<'a, L = Layers, F = Anything, K = Anything> {
    pub(super) ball: Ball<'a, L>,
    pub(super) filter: F,
    pub(super) key: K,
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

    #[inline]
    pub(super) fn next_of(&self, shells: &mut Shells) -> Option<Found> {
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

impl<L, F, K> std::fmt::Debug for Find<'_, L, F, K> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Find(within {} of {})", self.ball.limit.sqrt(), self.ball.center)
    }
}
