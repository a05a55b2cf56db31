//! Lists the rows near a point as fast as can be, in an order that depends on the index's layout.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use glam::Vec3;
use nextthink_core::engine::{Place, ones};

use super::bounds::Area;
use super::index::Index;

impl Index {
    /// Calls `visit` with each entity within the second radius, and whether it is within the first.
    #[inline]
    pub(crate) fn census(&self, center: Vec3, radii: [f32; 2], mut visit: impl FnMut(Place, bool)) {
        if !(center.is_finite() && radii[0] >= 0.0) {
            return;
        }
        let (area, [inner, outer]) = (Area::around(center), radii.map(|it| (it * it).min(1e38)));
        for tree in self.trees.iter() {
            dispatch!(tree.level, simd => tree.leaves_within(center, &mut { outer }, #[inline(always)] |leaf, limit| {
                let leaf = &tree.leaves[leaf];
                let places = &leaf.tile.points().places;
                if leaf.may_have(&area, *limit) {
                    leaf.tile.scan(simd, &area, limit, #[inline(always)] |first, lanes, distances, _| {
                        let within = distances.simd_le(inner).to_bitmask();
                        ones(lanes).for_each(|it| visit(places[first + it], within >> it & 1 == 1));
                        true
                    });
                }
            }));
        }
    }
}
