//! Takes the entities of a ball in order of distance, one thin shell at a time.
//!
//! How thick a shell is depends on the index, but the order that results does not.

use super::ball::Ball;
use super::bounds::Bounds;
use super::components::LayerSet;
use super::filter::TieBreak;
use super::found::Found;
use super::harvest::{Crop, INLINE};
use super::rank::Ranking;
use super::tile::Ties;

/// After this many results, shells grow on the heap, so that the total time stays near linear.
const MOST_WITHOUT_HEAP: usize = 2048;

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    ClosestFirst,
    /// That of the handles if there are few entities, and otherwise closest first.
    Any,
}

pub struct Shells {
    order: Order,
    shell: Crop,
    /// `None` if the shell itself is in order.
    ranking: Option<Ranking>,
    taken: usize,
    /// All that are nearer have been in a shell. Infinite once all have.
    floor: f32,
    /// If only some of those at `floor` have, the last of them.
    last: Option<Found>,
    /// The squared radius of the next shell and of the last, once they are known.
    plan: Option<(f32, f32)>,
    gathered: usize,
}

impl Shells {
    #[inline(always)]
    pub fn new(order: Order) -> Self {
        Self {
            order,
            shell: Crop::new(),
            ranking: None,
            taken: 0,
            floor: 0.0,
            last: None,
            plan: None,
            gathered: 0,
        }
    }

    /// Closest first, from the entity after `passed`.
    #[inline(always)]
    pub fn after(passed: Found) -> Self {
        Self {
            floor: passed.distance_squared,
            last: Some(passed),
            ..Self::new(Order::ClosestFirst)
        }
    }

    #[inline(always)]
    pub fn next(
        &mut self,
        ball: &Ball<'_, impl LayerSet>,
        within: Bounds,
        key: &impl TieBreak,
    ) -> Option<Found> {
        while self.taken == self.shell.len() {
            if self.floor > ball.limit {
                return None;
            }
            self.refill(ball, within, key);
        }
        let index =
            self.ranking.as_ref().map_or(self.taken, |ranking| ranking.index_at(self.taken));
        self.taken += 1;
        Some(self.shell[index])
    }

    /// The rest of the current shell.
    #[inline(always)]
    pub fn fold_shell<T>(&mut self, start: T, step: impl FnMut(T, Found) -> T) -> T {
        let (shell, rest) = (&self.shell[..], self.taken..self.shell.len());
        self.taken = shell.len();
        match &self.ranking {
            Some(ranking) => rest.map(|rank| shell[ranking.index_at(rank)]).fold(start, step),
            None => shell[rest].iter().copied().fold(start, step),
        }
    }

    #[inline(never)]
    fn refill(&mut self, ball: &Ball<'_, impl LayerSet>, within: Bounds, key: &impl TieBreak) {
        self.shell.clear();
        self.taken = 0;
        if std::mem::replace(&mut self.order, Order::ClosestFirst) == Order::Any
            && self.gather_all(ball, within)
        {
            // Between two ticks, a slot can have both its owners.
            if !Ranking::fill(&mut self.ranking, &self.shell, |found| found.entity.slot()) {
                self.shell.sort_unstable_by_key(|found| found.entity);
            }
            self.floor = f32::INFINITY;
        } else {
            self.gather_next(ball, within, key);
            if !Ranking::fill(&mut self.ranking, &self.shell, |found| {
                found.distance_squared.to_bits()
            }) {
                self.shell.sort_unstable_by(|a, b| a.order(b, key));
            }
        }
    }

    /// Returns whether the whole ball fits.
    #[inline]
    fn gather_all(&mut self, ball: &Ball<'_, impl LayerSet>, within: Bounds) -> bool {
        let (shell, distances) = (&mut self.shell, (0.0, ball.limit));
        if !ball.harvest(within, distances, shell) {
            // A harvest counts exactly, except for points outside a box or between two ticks.
            if within == Bounds::EVERYWHERE && ball.view.exact_index().is_some() {
                return false;
            }
            ball.search(within, distances, |found, limit| {
                shell.push(found);
                if shell.len() == INLINE {
                    *limit = -1.0;
                }
                Ties::Wanted
            });
        }
        let fits = shell.len() < INLINE;
        if !fits {
            shell.clear();
        }
        fits
    }

    fn gather_next<K: TieBreak>(
        &mut self,
        ball: &Ball<'_, impl LayerSet>,
        within: Bounds,
        key: &K,
    ) {
        let (wanted, outermost) =
            *self.plan.get_or_insert_with(|| first_plan(ball, within, self.floor));
        let room = if self.gathered < MOST_WITHOUT_HEAP { INLINE } else { self.gathered };
        let (shell, last, order) =
            (&mut self.shell, self.last, |a: &Found, b: &Found| a.order(b, key));
        let (mut reach, mut cut) = (wanted.min(outermost), None::<Found>);
        if room == INLINE && ball.harvest(within, (self.floor, reach), shell) {
            last.inspect(|last| shell.retain(|found| order(found, last).is_gt()));
        } else {
            ball.search(within, (self.floor, reach), |found, limit| {
                if cut.is_some_and(|cut| order(&found, &cut).is_gt()) {
                    return K::HIGHER_HANDLES;
                }
                if last.is_none_or(|last| order(&found, &last).is_gt()) {
                    shell.push(found);
                }
                if shell.len() == room {
                    let middle = *shell.select_nth_unstable_by(room / 2, order).1;
                    shell.truncate(room / 2 + 1);
                    (cut, *limit) = (Some(middle), middle.distance_squared);
                }
                Ties::Wanted
            });
        }

        reach = cut.map_or(reach, |cut| cut.distance_squared);
        (self.last, self.gathered) = (cut, self.gathered + shell.len());
        // Aims for as many again as have been gathered, if the entities further out are as dense.
        let growth = (self.gathered.clamp(32, room / 2) as f32 / shell.len() as f32).min(16.0);
        let next = reach + (reach - self.floor) * growth;
        self.plan = Some((
            if cut.is_some() { next } else { next.max(reach * 1.001 + f32::MIN_POSITIVE) },
            outermost,
        ));
        self.floor = match cut {
            Some(_) => reach,
            None if reach < outermost => reach.next_up(),
            None => f32::INFINITY,
        };
    }
}

/// A squared radius that holds a few dozen entities, and one that holds all.
fn first_plan(ball: &Ball<'_, impl LayerSet>, within: Bounds, floor: f32) -> (f32, f32) {
    let bounds = ball.view.bounds(ball.layers).intersection(within);
    let [nearest, furthest] = bounds.squared_distances_from(ball.center);
    let outermost = furthest.min(ball.limit);
    let sides =
        ball.view.index().trees_on(ball.layers).map(|tree| tree.cell_side_near(ball.center));
    let side = sides.filter(|&side| side > 0.0).fold(f32::INFINITY, f32::min);
    let wanted = (nearest.sqrt() + side) * (nearest.sqrt() + side) + floor;
    (if outermost < wanted * 2.5 { outermost } else { wanted }, outermost)
}
