//! Finds the points of a tree that are near a ray.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use glam::DVec3;
use nextthink_core::engine::ones;
use smallvec::SmallVec;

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
    /// Calls `visit` with each point that is within its leaf's reach of the path up to `limit`, and
    /// with few others. Earlier ones tend to come first. No leaf's reach is above `most_reach`.
    pub fn sweep(
        &self,
        path: &Path,
        (most_reach, reach_of): (f64, impl Fn(usize) -> Option<f64>),
        limit: &mut f64,
        visit: Visit<'_>,
    ) {
        let widened = |reach: f64| reach * 1.000_001 + path.margin;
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
                    let (leaf, Some(reach)) = (&self.leaves[index], reach_of(index).map(widened))
                    else {
                        continue;
                    };
                    let (min, max) =
                        (leaf.bounds.min.as_dvec3() - reach, leaf.bounds.max.as_dvec3() + reach);
                    let stretch =
                        (0..3).fold(stretch, |it, axis| path.clip(it, axis, min[axis], max[axis]));
                    if !stretch.is_empty() {
                        dispatch!(self.level, simd => sweep_tile(simd, &leaf.tile, (path, stretch), reach, limit, visit));
                    }
                }
            }
        }
    }
}

/// Goes through the rows of cells that the path comes near, in the order in which it does.
#[inline(always)]
fn sweep_tile<S: Simd>(
    simd: S,
    tile: &Tile,
    (path, stretch): (&Path, Stretch),
    reach: f64,
    limit: &mut f64,
    visit: Visit<'_>,
) {
    let (cells, slop) = tile.cells();
    let (ray, pad) = (path.ray, reach + f64::from(slop) + cells.rounding());
    let lines = |axis: usize, stretch: Stretch| {
        let [a, b] = [stretch.from, stretch.to].map(|it| ray.start[axis] + ray.span[axis] * it);
        let (low, high) = if a < b { (a, b) } else { (b, a) };
        (cells.line_at(axis, low - pad), cells.line_at(axis, high + pad))
    };
    let in_order = |axis: usize, stretch: Stretch| {
        let (low, high) = lines(axis, stretch);
        (0..high - low + 1)
            .map(move |step| if ray.span[axis] < 0.0 { high - step } else { low + step })
    };
    let within = |axis: usize, line: i32, stretch: Stretch| {
        let [low, high] = cells.edges_of(axis, line);
        path.clip(stretch, axis, low - pad, high + pad)
    };
    let rod = Rod::new(&ray, stretch, reach);

    for z in in_order(2, stretch) {
        let stretch = within(2, z, stretch.up_to(*limit));
        if stretch.is_empty() {
            continue;
        }
        for y in in_order(1, stretch) {
            let stretch = within(1, y, stretch.up_to(*limit));
            if stretch.is_empty() {
                continue;
            }
            let (low, high) = lines(0, stretch);
            let (mut first, end) = tile.run(low, high, y, z);
            while first < end {
                let in_run = !(u64::MAX << (end - first).min(LANES));
                for lane in ones(rod.covers(simd, tile, first) & in_run) {
                    visit(tile.points().get(first + lane), limit);
                }
                first += LANES;
            }
        }
    }
}

/// A stretch of a ray, thickened by the reach and by what single precision can lose.
struct Rod {
    start: [f32; 3],
    direction: [f32; 3],
    length: f32,
    radius_squared: f32,
}

impl Rod {
    #[inline(always)]
    fn new(ray: &Ray, stretch: Stretch, reach: f64) -> Self {
        let (start, span) = (ray.at(stretch.from), ray.span * (stretch.to - stretch.from));
        let length = span.length();
        let radius = reach + (start.abs().max_element() * 0.2 + length + reach) * 2e-6 + 1e-18;
        Self {
            start: start.as_vec3().to_array(),
            direction: if length > 0.0 { (span / length).as_vec3().to_array() } else { [0.0; 3] },
            length: length as f32,
            radius_squared: (radius * radius) as f32,
        }
    }

    /// A bit for each point from `first` on that may be inside.
    #[inline(always)]
    fn covers<S: Simd>(&self, simd: S, tile: &Tile, first: usize) -> u64 {
        let ([x, y, z], [dx, dy, dz]) = (tile.offsets(simd, first, self.start), self.direction);
        let along = (x * dx + y * dy + z * dz).max(0.0).min(self.length);
        let (x, y, z) = (x - along * dx, y - along * dy, z - along * dz);
        // Negated, so that an overflow to NaN counts as inside.
        !(x * x + y * y + z * z).simd_gt(self.radius_squared).to_bitmask()
    }
}
