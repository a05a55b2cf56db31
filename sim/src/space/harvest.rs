//! Takes all the points of a small ball at once, with few branches that depend on them.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use nextthink_core::engine::ones;
use smallvec::SmallVec;

use super::bounds::Area;
use super::found::Found;
use super::points::distance_squared;
use super::tile::{LANES, Tile};
use super::tree::Tree;

pub const INLINE: usize = 256;

pub type Crop = SmallVec<[Found; INLINE]>;

impl Tree {
    /// Adds what `search` would visit to `crop`. Gives up, and returns false, if it would be full.
    pub fn harvest(&self, area: &Area, mut limit: f32, crop: &mut Crop) -> bool {
        dispatch!(self.level, simd => self.leaves_within(area.center, &mut limit, #[inline(always)] |leaf, limit| {
            let leaf = &self.leaves[leaf];
            if leaf.may_have(area, *limit) && !harvest_tile(simd, &leaf.tile, area, *limit, crop) {
                *limit = -1.0;
            }
        }));
        limit >= 0.0
    }
}

#[inline(always)]
fn harvest_tile<S: Simd>(simd: S, tile: &Tile, area: &Area, limit: f32, crop: &mut Crop) -> bool {
    const PER_WORD: usize = 64 / LANES;
    // The lanes that each block has in the ball, for the blocks that have any.
    let (mut words, mut firsts) = ([0u64; INLINE / PER_WORD], [0u32; INLINE]);
    let (mut blocks, mut count) = (0, crop.len());
    let fits = tile.scan(
        simd,
        area,
        &mut { limit },
        #[inline(always)]
        |first, lanes, _, _| {
            words[blocks / PER_WORD % words.len()] |= lanes << (blocks % PER_WORD * LANES);
            firsts[blocks % INLINE] = first as u32;
            (blocks, count) =
                (blocks + usize::from(lanes != 0), count + lanes.count_ones() as usize);
            count < INLINE
        },
    );
    if fits {
        let points = tile.points();
        let entities = &points.entities[..];
        let [xs, ys, zs] = points.axes.each_ref().map(|axis| &axis[..entities.len()]);
        let (mut indices, mut count) = ([0; INLINE], 0);
        for (&word, firsts) in
            words.iter().zip(firsts.as_chunks::<PER_WORD>().0).take(blocks.div_ceil(PER_WORD))
        {
            for bit in ones(word) {
                indices[count % INLINE] = firsts[bit / LANES % PER_WORD] + (bit % LANES) as u32;
                count += 1;
            }
        }
        crop.extend(indices[..count].iter().map(
            #[inline(always)]
            |&index| {
                let index = index as usize;
                let (entity, position) =
                    (entities[index], glam::vec3(xs[index], ys[index], zs[index]));
                Found {
                    entity,
                    position,
                    distance_squared: distance_squared(position, area.center),
                }
            },
        ));
    }
    fits
}
