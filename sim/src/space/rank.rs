//! Orders a few results by counting the lower keys of each, which vectorises and never branches.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i32x16};

use super::found::Found;
use super::harvest::INLINE;
use super::tile::LANES;

/// The index of each result, in the order of their keys.
pub struct Ranking([u8; INLINE]);

impl Ranking {
    /// Returns false, and leaves `None`, if there are too many or two keys are equal.
    #[inline]
    pub fn fill(ranking: &mut Option<Self>, items: &[Found], key: impl Fn(&Found) -> u32) -> bool {
        let mut keys = [i32::MAX; INLINE];
        keys.iter_mut()
            .zip(items)
            .for_each(|(slot, item)| *slot = key(item).cast_signed() ^ i32::MIN);
        let is_ranked =
            items.len() <= INLINE && ranking.insert(Self([0; _])).rank(&keys, items.len());
        if !is_ranked {
            *ranking = None;
        }
        is_ranked
    }

    #[inline(always)]
    pub fn index_at(&self, rank: usize) -> usize {
        self.0[rank % INLINE].into()
    }

    fn rank(&mut self, keys: &[i32; INLINE], count: usize) -> bool {
        let mut total = 0;
        dispatch!(Level::new(), simd => for first in (0..count).step_by(LANES) {
            let own = i32x16::from_slice(simd, &keys[first..first + LANES]);
            // The padding is lower than no key, so it can round the count up. Four sums do not wait
            // for one another.
            let mut ranks = [i32x16::splat(simd, 0); 4];
            for others in keys[..count.next_multiple_of(4)].as_chunks::<4>().0 {
                for (ranks, &other) in ranks.iter_mut().zip(others) {
                    *ranks = own.simd_gt(other).select(*ranks + 1, *ranks);
                }
            }
            let ranks = ((ranks[0] + ranks[1]) + (ranks[2] + ranks[3])).to_array();
            for (index, &rank) in (first..count).zip(&ranks) {
                self.0[rank as usize % INLINE] = index as u8;
                total += rank as usize;
            }
        });
        total == count * count.saturating_sub(1) / 2
    }
}
