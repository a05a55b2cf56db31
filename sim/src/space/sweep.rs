//! Finds the points of a tree that are near a ray.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};
use glam::DVec3;
use nextthink_core::engine::ones;
use smallvec::SmallVec;

use super::course::Course;
use super::points::Point;
use super::ray::{Ray, Stretch};
use super::tile::{LANES, Tile};
use super::tree::{Fork, Node, Tree};

/// Takes a point, and the fraction of the ray that is still of interest, which it may lower.
pub type Visit<'a> = &'a mut dyn FnMut(Point, &mut f64);

/// A ray, prepared for clipping.
pub struct Path {
    ray: Ray,
    /// The fraction that it takes to go one unit along each axis.
    pace: DVec3,
    /// Covers rounding in anything computed from the ray's ends.
    margin: f64,
}

impl Path {
    pub fn new(ray: Ray) -> Self {
        let margin = (ray.start.abs() + ray.span.abs()).max_element() * 1e-14;
        Self { ray, pace: ray.span.recip(), margin }
    }

    #[inline(always)]
    fn clip(&self, stretch: Stretch, axis: usize, low: f64, high: f64) -> Stretch {
        stretch.clip((self.ray.start[axis], self.pace[axis]), low, high)
    }
}

impl Tree {
    /// Calls `visit` with each point whose own reach, and its leaf's, takes in the path up to `limit`,
    /// and with few others. Earlier ones tend to come first. No leaf's reach is above `most_reach`.
    pub fn sweep(
        &self,
        path: &Path,
        (most_reach, reach_of): (f64, impl Fn(usize) -> Option<f64>),
        limit: &mut f64,
        visit: Visit<'_>,
    ) {
        let widened = |reach: f64| (reach + f64::from(self.reach)) * 1.000_001 + path.margin;
        let most_reach = widened(most_reach);
        let mut later: SmallVec<[_; 32]> = SmallVec::new();
        let mut next = Some((self.root, Stretch::WHOLE));
        while let Some((link, stretch)) = next.take().or_else(|| later.pop()) {
            let stretch = stretch.up_to(*limit);
            match link.node() {
                _ if stretch.is_empty() => {}
                Node::Fork(fork) => {
                    let Fork { axis, children, edges, .. } = self.forks[fork];
                    let (axis, [below, above]) = (usize::from(axis), edges.map(f64::from));
                    let parts = [
                        path.clip(stretch, axis, f64::NEG_INFINITY, below + most_reach),
                        path.clip(stretch, axis, above - most_reach, f64::INFINITY),
                    ];
                    let first = usize::from(path.ray.span[axis] < 0.0);
                    if !parts[1 - first].is_empty() {
                        later.push((children[1 - first], parts[1 - first]));
                    }
                    next = Some((children[first], parts[first]));
                }
                Node::Leaf(index) => {
                    let (leaf, Some(extra)) = (&self.leaves[index], reach_of(index)) else {
                        continue;
                    };
                    let reach = widened(extra);
                    let (min, max) =
                        (leaf.bounds.min.as_dvec3() - reach, leaf.bounds.max.as_dvec3() + reach);
                    let stretch =
                        (0..3).fold(stretch, |it, axis| path.clip(it, axis, min[axis], max[axis]));
                    if !stretch.is_empty() && leaf.len > 0 {
                        dispatch!(self.level, simd => sweep_tile(simd, &leaf.tile, (path, stretch), (reach, extra + path.margin), limit, visit));
                    }
                }
            }
        }
    }
}

/// Goes through the rows of cells that the path comes near, in the order in which it does. `reach`
/// is the most that a point's own and `extra` add up to.
#[inline(always)]
fn sweep_tile<S: Simd>(
    simd: S,
    tile: &Tile,
    (path, stretch): (&Path, Stretch),
    (reach, extra): (f64, f64),
    limit: &mut f64,
    visit: Visit<'_>,
) {
    let (cells, slop) = tile.cells();
    let part =
        Ray { start: path.ray.at(stretch.from), span: path.ray.span * (stretch.to - stretch.from) };
    let [x, y, z] = Course::along_axes(&part, cells, reach + f64::from(slop));
    let (rod, per_fraction) = (Rod::new(&part, extra, reach), (stretch.to - stretch.from).recip());
    let mut end = 1.0;

    for layer in z.lines_in_order([0.0, end]) {
        let times = z.times_in(layer, [0.0, end]);
        if times[0] > end {
            return;
        }
        for row in y.lines_in_order(times) {
            let [low, high] = x.lines_during(y.times_in(row, times));
            let (mut first, last) = tile.run(low, high, row, layer);
            loop {
                let in_run = !(u64::MAX << (last - first).min(LANES));
                for lane in ones(rod.covers(simd, tile, first) & in_run) {
                    visit(tile.points().get(first + lane), limit);
                    end = end.min(((*limit - stretch.from) * per_fraction) as f32 + 1e-6);
                }
                first += LANES;
                if first >= last {
                    break;
                }
            }
        }
    }
}

/// A ray, thickened by a reach and by what single precision can lose.
struct Rod {
    start: [f32; 3],
    direction: [f32; 3],
    length: f32,
    radius: f32,
}

impl Rod {
    #[inline(always)]
    fn new(&Ray { start, span }: &Ray, extra: f64, most_reach: f64) -> Self {
        let length = span.length();
        let margin = (start.abs().max_element() * 0.2 + length + most_reach) * 2e-6 + 1e-18;
        Self {
            start: start.as_vec3().to_array(),
            direction: if length > 0.0 {
                (span * length.recip()).as_vec3().to_array()
            } else {
                [0.0; 3]
            },
            length: length as f32,
            radius: (extra + margin) as f32,
        }
    }

    /// A bit for each point from `first` on whose own reach may touch it.
    #[inline(always)]
    fn covers<S: Simd>(&self, simd: S, tile: &Tile, first: usize) -> u64 {
        let ([x, y, z], [dx, dy, dz]) = (tile.offsets(simd, first, self.start), self.direction);
        let along = (x * dx + y * dy + z * dz).max(0.0).min(self.length);
        let (x, y, z) = (x - along * dx, y - along * dy, z - along * dz);
        let radius =
            f32x16::from_slice(simd, &tile.points().reaches[first..first + LANES]) + self.radius;
        // Negated, so that an overflow to NaN counts as touching.
        !(x * x + y * y + z * z).simd_gt(radius * radius).to_bitmask()
    }
}
