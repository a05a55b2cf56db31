//! The closest entity of a search: by a glance if that settles it, and by ever slower ways if not.

use super::ball::Ball;
use super::bounds::Bounds;
use super::components::LayerSet;
use super::filter::{Filter, TieBreak};
use super::find::Find;
use super::found::Found;
use super::glance::Glance;
use super::points::Point;
use super::shells::Shells;
use super::tile::Ties;
use super::tree::{TOGETHER, Tree, glance_at_each};

impl<L: LayerSet, F: Filter<Found>, K: TieBreak> Find<'_, L, F, K> {
    /// The closest entity.
    #[inline(always)]
    pub fn nearest(&self) -> Option<Found> {
        let Ball { center, limit, .. } = self.ball;
        self.nearest_given(self.ball.first_tree().map(|tree| (tree, tree.glance(center, limit))))
    }

    /// The closest entity, given a glance at the first tree.
    #[inline(always)]
    fn nearest_given(&self, first: Option<(&Tree, Glance<'_>)>) -> Option<Found> {
        let Some((tree, glance)) = first else { return self.nearest_without_glances() };
        let found = if self.settles(tree, &glance) {
            glanced(&glance, self.ball.limit)?
        } else {
            self.search_after(None, glance.distance)?
        };
        if self.filter.accepts(&found) {
            Some(found)
        } else {
            self.nearest_after(found, tree, glance)
        }
    }

    #[inline(always)]
    fn settles(&self, tree: &Tree, glance: &Glance<'_>) -> bool {
        glance.is_sure & tree.is_alone && self.ball.layers.only().is_some()
    }

    /// Goes on after the closest entity was refused, which is mostly the one that searches.
    #[inline(never)]
    fn nearest_after(&self, refused: Found, tree: &Tree, first: Glance<'_>) -> Option<Found> {
        let glance =
            tree.glance_beyond(self.ball.center, self.ball.limit, refused.distance_squared);
        // Only a first glance that was sure rules out others at the same distance.
        let found = if first.is_sure && self.settles(tree, &glance) {
            glanced(&glance, self.ball.limit)?
        } else {
            self.search_after(Some(refused), glance.distance)?
        };
        if self.filter.accepts(&found) { Some(found) } else { self.next_by_shells(found) }
    }

    /// For a view between two ticks, whose points are not just where its entities are.
    #[inline(never)]
    fn nearest_without_glances(&self) -> Option<Found> {
        let mut found = self.search_after(None, f32::INFINITY)?;
        if !self.filter.accepts(&found) {
            found = self.search_after(Some(found), f32::INFINITY)?;
            if !self.filter.accepts(&found) {
                return self.next_by_shells(found);
            }
        }
        Some(found)
    }

    #[inline(never)]
    fn next_by_shells(&self, refused: Found) -> Option<Found> {
        self.next_of(&mut Shells::after(refused))
    }

    /// The next entity after `passed`, whatever the filter says. `seen` is the squared distance of
    /// one that comes after it, or infinity.
    #[inline(never)]
    fn search_after(&self, passed: Option<Found>, seen: f32) -> Option<Found> {
        let Ball { view, center, layers, limit } = self.ball;
        let floor = passed.map_or(0.0, |passed| passed.distance_squared);
        let others =
            view.exact_index().into_iter().flat_map(|index| index.trees_on(layers).skip(1));
        let seen = others
            .filter(|_| limit >= 0.0)
            .fold(seen, |seen, tree| tree.glance_beyond(center, limit, floor).distance.min(seen));
        // A tile's search keeps to the cells that it began with, so it must not begin far too wide.
        let first =
            view.index().trees_on(layers).next().filter(|_| seen == f32::INFINITY && limit >= 0.0);
        let (side, limit) =
            (first.map_or(0.0, |tree| tree.cell_side_near(center)), limit.min(seen));
        // Between two ticks every candidate is looked up in the log, so fewer are better.
        let least = if view.exact_index().is_some() { 2.0 } else { 0.4 };
        let steps = [1.0, 2.0, 4.0].map(|times| (side * least * times) * (side * least * times));
        let steps = steps.into_iter().filter(|&step| floor < step && step * 2.0 < limit);
        steps.chain([limit]).find_map(|limit| {
            let mut best: Option<Found> = None;
            self.ball.search(Bounds::EVERYWHERE, (floor, limit), |found, limit| {
                if passed.is_some_and(|passed| found.order(&passed, &self.key).is_le()) {
                    return Ties::Wanted;
                }
                if best.is_none_or(|best| found.order(&best, &self.key).is_lt()) {
                    (best, *limit) = (Some(found), found.distance_squared);
                }
                K::HIGHER_HANDLES
            });
            best
        })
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
