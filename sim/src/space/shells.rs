//! Takes the entities of a ball in order of distance, one thin shell at a time.
//!
//! How thick a shell is depends on the index, but the order that results does not.

use smallvec::SmallVec;

use super::ball::{Ball, Found};
use super::bounds::Bounds;
use super::components::LayerSet;
use super::filter::TieBreak;
use super::tile::Ties;

const INLINE: usize = 64;
/// After this many results, shells grow on the heap, so that the total time stays near linear.
const MOST_WITHOUT_HEAP: usize = 2048;

pub struct Shells {
    /// The current shell, the next entity last.
    shell: SmallVec<[Found; INLINE]>,
    /// All that are nearer have been in a shell. Infinite once all have.
    floor: f32,
    /// If only some of those at `floor` have, the last of them.
    last: Option<Found>,
    /// The squared radius of the next shell and of the last, once they are known.
    plan: Option<(f32, f32)>,
    gathered: usize,
}

impl Shells {
    #[inline]
    pub fn new() -> Self {
        Self { shell: SmallVec::new(), floor: 0.0, last: None, plan: None, gathered: 0 }
    }

    /// Takes the whole ball as one shell, in the order of slots, if it has few entities.
    #[inline]
    pub fn try_all_at_once(&mut self, ball: &Ball<'_, impl LayerSet>, within: Bounds) {
        let (shell, mut fits) = (&mut self.shell, true);
        ball.search(within, (0.0, ball.limit), |found, limit| {
            fits = shell.len() < INLINE;
            if fits {
                shell.push(found);
                return Ties::Wanted;
            }
            *limit = -1.0;
            Ties::Refused
        });
        if fits {
            // Between two ticks, a slot can have both its owners.
            if !sort_descending(shell, |found| found.entity.slot()) {
                shell.sort_unstable_by_key(|found| std::cmp::Reverse(found.entity));
            }
            self.floor = f32::INFINITY;
        } else {
            shell.clear();
        }
    }

    #[inline]
    pub fn next(
        &mut self,
        ball: &Ball<'_, impl LayerSet>,
        within: Bounds,
        key: &impl TieBreak,
    ) -> Option<Found> {
        while self.shell.is_empty() && self.floor <= ball.limit {
            self.gather(ball, within, key);
        }
        self.shell.pop()
    }

    #[inline(never)]
    fn gather<K: TieBreak>(&mut self, ball: &Ball<'_, impl LayerSet>, within: Bounds, key: &K) {
        let (wanted, outermost) = *self.plan.get_or_insert_with(|| first_plan(ball, within));
        let room = if self.gathered < MOST_WITHOUT_HEAP { INLINE } else { self.gathered };
        let (shell, last, order) =
            (&mut self.shell, self.last, |a: &Found, b: &Found| a.order(b, key));
        let (mut reach, mut cut) = (wanted.min(outermost), None::<Found>);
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
        if shell.len() > INLINE || !sort_descending(shell, |it| it.distance_squared.to_bits()) {
            shell.sort_unstable_by(|a, b| order(b, a));
        }

        reach = cut.map_or(reach, |cut| cut.distance_squared);
        // Aims to fill half the room, if the entities further out are as dense.
        let growth = (room as f32 / 2.0 / shell.len() as f32).min(16.0);
        let next = reach + (reach - self.floor) * growth;
        self.plan = Some((
            if cut.is_some() { next } else { next.max(reach * 1.001 + f32::MIN_POSITIVE) },
            outermost,
        ));
        (self.last, self.gathered) = (cut, self.gathered + shell.len());
        self.floor = match cut {
            Some(_) => reach,
            None if reach < outermost => reach.next_up(),
            None => f32::INFINITY,
        };
    }
}

/// A squared radius that holds a few dozen entities, and one that holds all.
fn first_plan(ball: &Ball<'_, impl LayerSet>, within: Bounds) -> (f32, f32) {
    let bounds = ball.view.bounds(ball.layers).intersection(within);
    let [nearest, furthest] = bounds.squared_distances_from(ball.center);
    let outermost = furthest.min(ball.limit);
    let sides =
        ball.view.index().trees_on(ball.layers).map(|tree| tree.cell_side_near(ball.center));
    let side = sides.filter(|&side| side > 0.0).fold(f32::INFINITY, f32::min);
    let wanted = (nearest.sqrt() + side) * (nearest.sqrt() + side);
    (if outermost < wanted * 2.5 { outermost } else { wanted }, outermost)
}

/// Sorts a few by counting the greater keys, which vectorises and never branches. Returns false,
/// and does nothing, if two keys are equal.
#[inline]
fn sort_descending(items: &mut [Found], key: impl Fn(&Found) -> u32) -> bool {
    let mut keys = [0; INLINE];
    keys.iter_mut().zip(&*items).for_each(|(slot, item)| *slot = key(item));
    let (ranks, count) = (ranks_of(&keys, items.len()), items.len());
    if ranks[..count].iter().sum::<u32>() as usize != count * count.saturating_sub(1) / 2 {
        return false;
    }
    let copy = SmallVec::<[Found; INLINE]>::from_slice(items);
    copy.iter().zip(ranks).for_each(|(&item, rank)| items[rank as usize] = item);
    true
}

crate::simd::vectorised! {
    /// For each key, how many of the first `count` are greater.
    fn ranks_of(keys: &[u32; INLINE], count: usize) -> [u32; INLINE] {
        let mut ranks = [0; INLINE];
        let blocks = ranks.as_chunks_mut::<16>().0.iter_mut().zip(keys.as_chunks::<16>().0);
        for (ranks, own) in blocks.take(count.div_ceil(16)) {
            for &other in &keys[..count] {
                (0..16).for_each(|lane| ranks[lane] += u32::from(other > own[lane]));
            }
        }
        ranks
    }
}
