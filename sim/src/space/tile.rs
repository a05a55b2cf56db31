//! A leaf of the index: up to about a thousand points, sorted into a grid that fits them.

use std::ops::{Range, RangeInclusive};

use glam::Vec3;
use nextthink_core::engine::ones;
use wide::f32x8;

use super::bounds::Bounds;
use super::points::{Point, Points};
use crate::simd::vectorised;

const POINTS_PER_CELL: f32 = 2.0;
const LANES: usize = 8;

/// Maps coordinates to cells. It never decreases, and the outer cells reach to infinity.
#[derive(Clone, Copy, Default)]
struct Grid {
    origin: Vec3,
    cells_per_unit: f32,
    last: [u32; 3],
}

impl Grid {
    /// Cubic cells, cutting only the axes along which the points spread further than a cell.
    fn fit(bounds: &Bounds, count: usize) -> Self {
        let extents = (bounds.max - bounds.min).min(Vec3::MAX).to_array().map(f64::from);
        let mut sorted = extents;
        sorted.sort_by(f64::total_cmp);
        let [thin, middle, long] = sorted;
        let cells = f64::from(count as f32 / POINTS_PER_CELL).max(1.0);
        let flat = (long * middle / cells).sqrt().max(long / cells);
        let side = if thin > flat { (long * middle * thin / cells).cbrt() } else { flat };
        let cells_per_unit = Some((1.0 / side) as f32).filter(|it| it.is_finite()).unwrap_or(0.0);
        let last = extents.map(|extent| (extent * f64::from(cells_per_unit)).min(cells) as u32);
        Self { origin: bounds.min, cells_per_unit, last }
    }

    #[inline(always)]
    fn line(&self, axis: usize, coordinate: f32) -> u32 {
        // Adding 2^23 leaves the nearest whole number in the low bits, without a costly cast.
        const SHIFT: f32 = (1 << 23) as f32;
        let line = (coordinate - self.origin[axis]) * self.cells_per_unit - 0.5;
        let (line, last) = (if line > 0.0 { line } else { 0.0 }, self.last[axis] as f32);
        (if line < last { line } else { last } + SHIFT).to_bits() - SHIFT.to_bits()
    }

    #[inline(always)]
    fn lines(&self, point: Vec3) -> [u32; 3] {
        [self.line(0, point.x), self.line(1, point.y), self.line(2, point.z)]
    }

    #[inline(always)]
    fn cell(&self, [x, y, z]: [u32; 3]) -> u32 {
        (z * (self.last[1] + 1) + y) * (self.last[0] + 1) + x
    }
}

#[derive(Clone)]
pub struct Tile {
    grid: Grid,
    /// Cell `c` is `starts[c]..starts[c + 1]`.
    starts: Vec<u32>,
    /// Each axis has `LANES` infinities at its end, so that any run can be loaded whole.
    points: Points,
}

impl Default for Tile {
    fn default() -> Self {
        let axes = std::array::from_fn(|_| vec![f32::INFINITY; LANES]);
        Self {
            grid: Grid::default(),
            starts: vec![0; 2],
            points: Points { axes, entities: Vec::new() },
        }
    }
}

impl Tile {
    #[inline]
    pub fn points(&self) -> &Points {
        &self.points
    }

    /// Replaces the contents with `source`, by counting sort. `cells` is scratch space.
    pub fn fill(&mut self, source: &Points, bounds: &Bounds, cells: &mut Vec<u32>) {
        let count = source.len();
        self.grid = Grid::fit(bounds, count);
        cells.resize(count, 0);
        find_cells(&self.grid, &source.axes, cells);

        // Counts go two places up, so that placing the points leaves each start where it belongs.
        self.starts.clear();
        self.starts.resize(self.grid.cell(self.grid.last) as usize + 3, 0);
        let starts = &mut self.starts[..];
        cells.iter().for_each(|&cell| starts[cell as usize + 2] += 1);
        starts.iter_mut().fold(0, |total, start| {
            *start += total;
            *start
        });

        self.points.entities.clone_from(&source.entities);
        let entities = &mut self.points.entities[..count];
        let [xs, ys, zs] = self.points.axes.each_mut().map(|axis| {
            axis.resize(count + LANES, 0.0);
            axis[count..].fill(f32::INFINITY);
            &mut axis[..count]
        });
        let [source_xs, source_ys, source_zs] = source.axes.each_ref().map(|axis| &axis[..count]);
        for (index, (&cell, &entity)) in cells.iter().zip(&source.entities).enumerate() {
            let next = &mut starts[cell as usize + 1];
            let to = std::mem::replace(next, *next + 1) as usize;
            (xs[to], ys[to], zs[to]) = (source_xs[index], source_ys[index], source_zs[index]);
            entities[to] = entity;
        }
        self.starts.pop();
    }

    pub fn insert(&mut self, point: Point) {
        let cell = self.grid.cell(self.grid.lines(point.position)) as usize;
        self.points.insert(self.starts[cell] as usize, point);
        self.starts[cell + 1..].iter_mut().for_each(|start| *start += 1);
    }

    /// The least squared distance to a point in or next to the cell of `center`: a cheap, tight
    /// bound for the nearest. Infinite if there is none.
    #[inline]
    pub fn estimate_nearest(&self, center: Vec3) -> f32 {
        let lines = self.grid.lines(center);
        let around = |axis: usize| {
            lines[axis].saturating_sub(1)..=(lines[axis] + 1).min(self.grid.last[axis])
        };
        let mut least = f32x8::splat(f32::INFINITY);
        self.runs([around(0), around(1), around(2)], |run| {
            least = least.fast_min(self.distances(run.start, center));
        });
        least.fast_reduce_min()
    }

    /// Calls `visit` with each point within `limit`, a squared distance that it may lower. `reach`
    /// is the box around the first limit.
    #[inline]
    pub fn search(&self, center: Vec3, reach: &Bounds, limit: &mut f32, visit: &mut impl Visit) {
        let (low, high) = (self.grid.lines(reach.min), self.grid.lines(reach.max));
        self.runs([low[0]..=high[0], low[1]..=high[1], low[2]..=high[2]], |run| {
            let mut first = run.start;
            loop {
                let distances = self.distances(first, center);
                let in_run = !(u64::MAX << (run.end - first).min(LANES));
                let within = u64::from(distances.simd_le(f32x8::splat(*limit)).to_bitmask());
                for lane in ones(within & in_run) {
                    let distance = distances.to_array()[lane];
                    if distance <= *limit {
                        visit(self.points.get(first + lane), distance, limit);
                    }
                }
                first += LANES;
                if first >= run.end {
                    break;
                }
            }
        });
    }

    /// Calls `visit` with the points of each row of a block of cells.
    #[inline(always)]
    fn runs(&self, [xs, ys, zs]: [RangeInclusive<u32>; 3], mut visit: impl FnMut(Range<usize>)) {
        for z in *zs.start()..zs.end() + 1 {
            for y in *ys.start()..ys.end() + 1 {
                let start = |x| self.starts[self.grid.cell([x, y, z]) as usize] as usize;
                visit(start(*xs.start())..start(xs.end() + 1));
            }
        }
    }

    /// The squared distances of the points from `first` on, summed as `(x + y) + z`.
    #[inline(always)]
    fn distances(&self, first: usize, center: Vec3) -> f32x8 {
        let square = |axis: usize| {
            let lanes = self.points.axes[axis][first..].first_chunk().expect("axes are padded");
            let offset = f32x8::from_array(*lanes) - f32x8::splat(center[axis]);
            offset * offset
        };
        (square(0) + square(1)) + square(2)
    }
}

/// Takes a point, its squared distance, and the limit of the search.
pub trait Visit: FnMut(Point, f32, &mut f32) {}

impl<F: FnMut(Point, f32, &mut f32)> Visit for F {}

vectorised! {
    fn find_cells(grid: &Grid, axes: &[Vec<f32>; 3], cells: &mut [u32]) {
        let coordinates = axes[0].iter().zip(&axes[1]).zip(&axes[2]);
        for (cell, ((&x, &y), &z)) in cells.iter_mut().zip(coordinates) {
            *cell = grid.cell(grid.lines(Vec3::new(x, y, z)));
        }
    }
}
