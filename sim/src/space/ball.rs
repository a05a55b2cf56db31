//! The entities around a point, before any filter.

use glam::Vec3;

use super::bounds::{Area, Bounds};
use super::components::LayerSet;
use super::found::Found;
use super::harvest::Crop;
use super::points::Point;
use super::tile::Ties;
use super::tree::Tree;
use super::view::View;

#[derive(Clone, Copy)]
pub struct Ball<'a, L> {
    pub view: View<'a>,
    pub center: Vec3,
    /// The squared radius, or negative to find nothing.
    pub limit: f32,
    pub layers: L,
}

impl<'a, L: LayerSet> Ball<'a, L> {
    /// A tree to glance at. A view between two ticks has none.
    #[inline(always)]
    pub fn first_tree(&self) -> Option<&'a Tree> {
        self.view.exact_index()?.trees_on(self.layers).next().filter(|_| self.limit >= 0.0)
    }

    /// Fills `crop` with what `search` would visit, if that is quick. Otherwise leaves it empty.
    #[inline]
    pub fn harvest(&self, within: Bounds, (floor, limit): (f32, f32), crop: &mut Crop) -> bool {
        let area = Area { center: self.center, floor, within };
        let index = self.view.exact_index().filter(|_| limit >= 0.0);
        let fits = index.is_some_and(|it| {
            it.trees_on(self.layers).all(|tree| tree.harvest(&area, limit, crop))
        });
        if !fits {
            crop.clear();
        } else if within != Bounds::EVERYWHERE {
            crop.retain(|found| within.holds(found.position));
        }
        fits
    }

    /// Calls `visit` with each entity in the box whose squared distance is from `floor` to `limit`,
    /// which it may lower.
    #[inline(always)]
    pub fn search(
        &self,
        within: Bounds,
        (floor, mut limit): (f32, f32),
        mut visit: impl FnMut(Found, &mut f32) -> Ties,
    ) {
        let area = Area { center: self.center, floor, within };
        if limit >= 0.0 {
            self.view.search(
                self.layers,
                &area,
                &mut limit,
                &mut |Point { entity, position, .. }, distance_squared, limit| {
                    if distance_squared < floor || !within.holds(position) {
                        return Ties::Wanted;
                    }
                    visit(Found { entity, position, distance_squared }, limit)
                },
            );
        }
    }
}
