//! A grid of cubic cells fitted to a box.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, i32x4};
use glam::{DVec3, Vec3};

use super::bounds::Bounds;
use super::ray::Ray;

/// Maps coordinates to lines of cells. It never decreases, and the outer cells reach to infinity.
#[derive(Clone, Copy, Default)]
pub struct Cells {
    origin: [f32; 4],
    last_line: [f32; 4],
    per_unit: f32,
    /// The side of a cell, or 0 if there is only one.
    pub side: f32,
    /// The number of lines along each axis.
    pub lines: [u32; 3],
}

impl Cells {
    /// About `count` cells, cutting only the axes along which the box is longer than one.
    pub fn fit(bounds: &Bounds, count: usize) -> Self {
        let extents =
            (bounds.max - bounds.min).clamp(Vec3::ZERO, Vec3::MAX).to_array().map(f64::from);
        let mut sorted = extents;
        sorted.sort_by(f64::total_cmp);
        let ([thin, middle, long], count) = (sorted, count.max(1) as f64);
        let flat = (long * middle / count).sqrt().max(long / count);
        let side = if thin > flat { (long * middle * thin / count).cbrt() } else { flat } as f32;
        let (side, per_unit) =
            if side.recip().is_normal() { (side, side.recip()) } else { (0.0, 0.0) };
        let last = extents.map(|extent| (extent * f64::from(per_unit)).min(count) as u32);
        Self {
            origin: if per_unit > 0.0 { padded(bounds.min) } else { [0.0; 4] },
            last_line: [last[0] as f32, last[1] as f32, last[2] as f32, 0.0],
            per_unit,
            side,
            lines: last.map(|last| last + 1),
        }
    }

    pub fn count(&self) -> usize {
        self.lines.iter().product::<u32>() as usize
    }

    /// The lines of a finite point.
    #[inline(always)]
    pub fn lines_of<S: Simd>(&self, simd: S, point: f32x4<S>) -> i32x4<S> {
        let lines = (point - f32x4::load_array(simd, self.origin)) * self.per_unit;
        lines.max(0.0).min(f32x4::load_array(simd, self.last_line)).to_int()
    }

    /// The first and last of the two lines closest to a point along each axis, and how far from
    /// the point the other lines begin, at least.
    #[inline(always)]
    pub fn block_around<S: Simd>(
        &self,
        simd: S,
        point: f32x4<S>,
    ) -> (i32x4<S>, i32x4<S>, f32x4<S>) {
        let (last, far) =
            (f32x4::load_array(simd, self.last_line), f32x4::splat(simd, f32::INFINITY));
        let line = (point - f32x4::load_array(simd, self.origin)) * self.per_unit;
        let first: i32x4<S> = (line - 0.5).min(last - 1.0).max(0.0).to_int();
        let low: f32x4<S> = first.to_float();
        let high = (low + 1.0).min(last);
        // The margins cover rounding, which grows with the number of the line.
        let below = low.simd_gt(0.0).select((line - low * 1.000_01) * self.side, far);
        let above = high.simd_lt(last).select(((high + 1.0) * 0.999_99 - line) * self.side, far);
        (first, (first + 1).min(last.to_int::<i32x4<S>>()), below.min(above) * 0.999)
    }

    /// The start and span of a ray, and a distance, in units of cells. The distance is infinite if
    /// the grid is so large that its points' offsets overflow.
    #[inline(always)]
    pub fn scale(&self, ray: &Ray, distance: f64) -> (DVec3, DVec3, f64) {
        let (origin, per_unit) =
            (Vec3::from_slice(&self.origin).as_dvec3(), f64::from(self.per_unit));
        let is_vast = self.side * self.lines.iter().sum::<u32>() as f32 > 1e38;
        (
            (ray.start - origin) * per_unit,
            ray.span * per_unit,
            if is_vast { f64::INFINITY } else { distance * per_unit },
        )
    }

    /// The cell where three lines cross.
    #[inline(always)]
    pub fn cell(&self, x: i32, y: i32, z: i32) -> usize {
        ((z as u32 * self.lines[1] + y as u32) * self.lines[0] + x as u32) as usize
    }

    #[inline(always)]
    pub fn cell_of<S: Simd>(&self, simd: S, point: Vec3) -> usize {
        let lines = self.lines_of(simd, f32x4::load_array(simd, padded(point)));
        self.cell(lines[0], lines[1], lines[2])
    }
}

#[inline(always)]
pub fn padded(point: Vec3) -> [f32; 4] {
    [point.x, point.y, point.z, 0.0]
}
