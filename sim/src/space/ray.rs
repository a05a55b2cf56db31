//! Line segments, in double precision so that long ones lose nothing that an `f32` could show.

use glam::{DVec3, Vec3};

/// The points `start + fraction * span`, for fractions from 0 to 1.
#[derive(Clone, Copy)]
pub struct Ray {
    pub start: DVec3,
    pub span: DVec3,
}

/// A range of fractions, ends included.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub from: f64,
    pub to: f64,
}

impl Ray {
    #[inline]
    pub fn between(start: Vec3, end: Vec3) -> Self {
        Self { start: start.as_dvec3(), span: end.as_dvec3() - start.as_dvec3() }
    }

    #[inline]
    pub fn at(&self, fraction: f64) -> DVec3 {
        self.start + self.span * fraction
    }
}

impl Stretch {
    pub const WHOLE: Self = Self { from: 0.0, to: 1.0 };

    /// The part in which `start + fraction / pace` is from `low` to `high`, or a little more.
    #[inline(always)]
    pub fn clip(self, (start, pace): (f64, f64), low: f64, high: f64) -> Self {
        let (a, b) = ((low - start) * pace, (high - start) * pace);
        let (near, far) = if pace.is_sign_positive() { (a, b) } else { (b, a) };
        // A ray that runs along the very edge gives NaN, which must clip nothing.
        Self {
            from: if near > self.from { near } else { self.from },
            to: if far < self.to { far } else { self.to },
        }
    }

    #[inline(always)]
    pub fn up_to(self, limit: f64) -> Self {
        Self { to: if limit < self.to { limit } else { self.to }, ..self }
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.from > self.to
    }
}
