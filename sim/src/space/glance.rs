//! The quick way to a nearest point: one look at the closest cells, which is usually enough.

use fearless_simd::f32x4;
use fearless_simd::prelude::*;

use super::points::Point;
use super::tile::{Block, Probe, Tile};

/// Where to look.
#[derive(Clone, Copy)]
pub struct Aim<'a> {
    pub tile: &'a Tile,
    pub block: Block,
    pub center: [f32; 4],
    /// Every point at a lower squared distance is in the block.
    pub covered: f32,
}

/// What was seen.
#[derive(Clone, Copy)]
pub struct Glance<'a> {
    /// The squared distance of the nearest point that was seen, or infinity.
    pub distance: f32,
    index: u32,
    tile: &'a Tile,
    /// Whether no other point is both as near and within the limit.
    pub is_sure: bool,
}

impl<'a> Aim<'a> {
    #[inline(always)]
    pub fn glance<S: Simd>(&self, simd: S, limit: f32, beyond: Option<f32>) -> Glance<'a> {
        let Probe { distance, index, is_tied } =
            self.tile.probe(simd, self.block, f32x4::load_array(simd, self.center), beyond);
        // The margin keeps squares that underflow from passing for covered.
        let saw_all = self.covered > if distance < limit { distance } else { limit } + 1e-30;
        Glance {
            distance,
            index,
            tile: self.tile,
            is_sure: saw_all & !(is_tied & (distance <= limit)),
        }
    }
}

impl Glance<'_> {
    /// The nearest point that was seen, if that is within `limit`.
    #[inline(always)]
    pub fn point_within(&self, limit: f32) -> Option<Point> {
        if self.distance <= limit {
            Some(self.tile.points().get(self.index as usize))
        } else {
            None
        }
    }
}
