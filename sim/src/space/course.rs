//! Which lines of a tile's cells a ray comes near, and when.

use glam::DVec3;

use super::cells::Cells;
use super::ray::Ray;

/// A ray along one axis, in units of cells and with times from 0 to 1.
#[derive(Clone, Copy)]
pub struct Course {
    start: f32,
    span: f32,
    pace: f32,
    /// How far off a line can be and still have a point in reach.
    pad: f32,
    last_line: f32,
}

impl Course {
    #[inline(always)]
    pub fn along_axes(ray: &Ray, cells: &Cells, reach: f64) -> [Self; 3] {
        let (mut start, mut span, mut pad) = cells.scale(ray, reach);
        let extent = (start.abs() + span.abs()).element_sum()
            + pad
            + f64::from(cells.lines.iter().sum::<u32>());
        // The margin covers rounding, here and in giving points their cells. Where it cannot, every
        // line is in reach.
        if extent < 1e6 {
            pad += extent * 2e-6;
        } else {
            (start, span, pad) = (DVec3::ZERO, DVec3::ZERO, 1e9);
        }
        let along = |start: f64, span: f64, lines: u32| {
            let (start, span, last_line) = (start as f32, span as f32, (lines - 1) as f32);
            Self { start, span, pace: span.recip(), pad: pad as f32, last_line }
        };
        let [columns, rows, layers] = cells.lines;
        [
            along(start.x, span.x, columns),
            along(start.y, span.y, rows),
            along(start.z, span.z, layers),
        ]
    }

    #[inline(always)]
    pub fn lines_during(&self, [from, to]: [f32; 2]) -> [i32; 2] {
        let (a, b) = (self.start + self.span * from, self.start + self.span * to);
        [self.line_at(lower(a, b) - self.pad), self.line_at(higher(a, b) + self.pad)]
    }

    #[inline(always)]
    pub fn lines_in_order(&self, times: [f32; 2]) -> impl Iterator<Item = i32> {
        let [low, high] = self.lines_during(times);
        let (first, step) = if self.span < 0.0 { (high, -1) } else { (low, 1) };
        (0..high - low + 1).map(move |count| first + step * count)
    }

    /// The part of a time in which a line is in reach. The outer lines have no outer edge.
    #[inline(always)]
    pub fn times_in(&self, line: i32, [from, to]: [f32; 2]) -> [f32; 2] {
        let line = line as f32;
        let low = if line == 0.0 { f32::NEG_INFINITY } else { line - self.pad };
        let high = if line == self.last_line { f32::INFINITY } else { line + 1.0 + self.pad };
        let (a, b) = ((low - self.start) * self.pace, (high - self.start) * self.pace);
        // A ray along the very edge gives NaN, but the margin puts no point there.
        [lower(higher(lower(a, b), from), 2.0), higher(lower(higher(a, b), to), -1.0)]
    }

    /// Adding 2^23 leaves a whole number in the low bits, without a costly cast. Either way of
    /// rounding a tie is within the margin.
    #[inline(always)]
    fn line_at(&self, coordinate: f32) -> i32 {
        const SHIFT: f32 = (1 << 23) as f32;
        let within = lower(higher(coordinate - 0.5, 0.0), self.last_line);
        ((within + SHIFT).to_bits() - SHIFT.to_bits()).cast_signed()
    }
}

/// One instruction, unlike `min`. Given NaN, it returns `b`.
#[inline(always)]
fn lower(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[inline(always)]
fn higher(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}
