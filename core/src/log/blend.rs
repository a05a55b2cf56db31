//! How values are interpolated.

use glam::{Vec2, Vec3};

/// A value that can be interpolated between two ticks.
pub trait Blend {
    /// The value a fraction `t` of the way to `other`. Equal values must give that value exactly.
    #[must_use]
    fn blend(&self, other: &Self, t: f32) -> Self;
}

impl Blend for f32 {
    #[inline]
    fn blend(&self, other: &Self, t: f32) -> Self {
        // Measuring from the nearer end makes both ends exact.
        if self == other {
            *self
        } else if t < 0.5 {
            self + (other - self) * t
        } else {
            other - (other - self) * (1.0 - t)
        }
    }
}

impl<T: Blend, const N: usize> Blend for [T; N] {
    #[inline]
    fn blend(&self, other: &Self, t: f32) -> Self {
        std::array::from_fn(|index| self[index].blend(&other[index], t))
    }
}

impl Blend for Vec2 {
    #[inline]
    fn blend(&self, other: &Self, t: f32) -> Self {
        self.to_array().blend(&other.to_array(), t).into()
    }
}

impl Blend for Vec3 {
    #[inline]
    fn blend(&self, other: &Self, t: f32) -> Self {
        self.to_array().blend(&other.to_array(), t).into()
    }
}
