//! Boxes.

use glam::Vec3;

#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
}

impl Bounds {
    pub const EVERYWHERE: Self = Self { min: Vec3::NEG_INFINITY, max: Vec3::INFINITY };

    /// Holds every point whose computed squared distance from `center` is at most `limit`.
    #[inline]
    pub fn around(center: Vec3, limit: f32) -> Self {
        // The margins cover rounding and underflow in that computation.
        let reach = limit.sqrt() * 1.000_001 + 1e-18;
        Self { min: center - reach, max: center + reach }
    }

    /// As a region of a tree, which has its lower faces and not its upper ones.
    #[inline]
    pub fn has(&self, point: Vec3) -> bool {
        (point.cmpge(self.min) & point.cmplt(self.max)).all()
    }

    #[inline]
    pub fn has_all_of(&self, other: &Self) -> bool {
        (other.min.cmpge(self.min) & other.max.cmplt(self.max)).all()
    }
}
