//! How values are interpolated.
//!
//! Only operations that IEEE 754 defines exactly are used, one number at a time, so every platform
//! gives the same bits.

use glam::{DVec2, DVec3, Quat, Vec2, Vec3, Vec3A, Vec4};

use super::adapter::{Adapter, Stepped};
use crate::entity::Entity;

/// A value that can be interpolated between two ticks. Use `#[derive(Blend)]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be blended",
    note = "add `#[derive(Blend)]` to it, or `#[blend(step)]` to the field that holds it"
)]
pub trait Blend {
    /// The value a fraction `t` of the way to `other`. Equal values must give that value exactly.
    #[must_use]
    fn blend(&self, other: &Self, t: f32) -> Self;
}

/// The end that `t` is nearer to, and the fraction from there. Measuring so makes both ends exact.
#[inline(always)]
pub(super) fn nearer_end<T>(from: T, to: T, t: f32) -> (T, f32) {
    if t < 0.5 { (from, t) } else { (to, t - 1.0) }
}

macro_rules! blend_floats {
    ($($float:ty),*) => {$(
        /// To or from a value that is not finite, it gives the nearer end.
        impl Blend for $float {
            #[inline]
            fn blend(&self, other: &Self, t: f32) -> Self {
                let (end, t) = nearer_end(*self, *other, t);
                let change = (other - self) * Self::from(t);
                // Not zero, and finite, in one comparison.
                let is_between = change.abs() > change * 0.0;
                std::hint::select_unpredictable(is_between, end + change, end)
            }
        }
    )*};
}
blend_floats!(f32, f64);

macro_rules! blend_integers {
    ($($integer:ty),*) => {$(
        /// Rounds to the nearest, and saturates.
        impl Blend for $integer {
            #[inline]
            fn blend(&self, other: &Self, t: f32) -> Self {
                let (from, to) = (i128::from(*self), i128::from(*other));
                let (end, t) = nearer_end(from, to, t);
                let offset = ((to - from) as f64 * f64::from(t)).round() as i128;
                end.saturating_add(offset).clamp(Self::MIN.into(), Self::MAX.into()) as Self
            }
        }
    )*};
}
blend_integers!(i8, i16, i32, i64, u8, u16, u32, u64);

macro_rules! blend_by_step {
    ($($discrete:ty),*) => {$(
        /// Steps.
        impl Blend for $discrete {
            #[inline]
            fn blend(&self, other: &Self, t: f32) -> Self {
                Stepped.blend(self, other, t)
            }
        }
    )*};
}
blend_by_step!(bool, Entity);

macro_rules! blend_vectors {
    ($($vector:ty),*) => {$(
        impl Blend for $vector {
            #[inline]
            fn blend(&self, other: &Self, t: f32) -> Self {
                self.to_array().blend(&other.to_array(), t).into()
            }
        }
    )*};
}
blend_vectors!(Vec2, Vec3, Vec3A, Vec4, DVec2, DVec3);

impl<T: Blend, const N: usize> Blend for [T; N] {
    #[inline]
    fn blend(&self, other: &Self, t: f32) -> Self {
        std::array::from_fn(|index| self[index].blend(&other[index], t))
    }
}

/// Steps, unless both have a value.
impl<T: Blend + Clone> Blend for Option<T> {
    #[inline]
    fn blend(&self, other: &Self, t: f32) -> Self {
        match (self, other) {
            (Some(from), Some(to)) => Some(from.blend(to, t)),
            _ => Stepped.blend(self, other, t),
        }
    }
}

/// Turns the short way round at a steady rate. `q` and `-q` are the same rotation.
impl Blend for Quat {
    fn blend(&self, other: &Self, t: f32) -> Self {
        let (from, to) = (self.to_array(), other.to_array());
        if t == 1.0 {
            return *other;
        } else if t == 0.0 || from == to || from == to.map(|it| -it) {
            return *self;
        }
        let cosine = dot(from, to);
        let from_weight = arc_weight(cosine.abs(), 1.0 - t);
        let to_weight = arc_weight(cosine.abs(), t) * if cosine < 0.0 { -1.0 } else { 1.0 };
        let sum = std::array::from_fn(|axis| from[axis] * from_weight + to[axis] * to_weight);
        // Rotations that were quantised for the wire are not quite of unit length.
        let length = dot(sum, sum).sqrt();
        if length.is_normal() { Self::from_array(sum.map(|it| it / length)) } else { *self }
    }
}

fn dot(a: [f32; 4], b: [f32; 4]) -> f32 {
    (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3])
}

/// `sin(t * angle) / sin(angle)` for an angle up to a right one, as a power series in `cosine - 1`.
/// For `t` from 0 to 1 each term is under half the last, and a small turn needs two or three.
fn arc_weight(cosine: f32, t: f32) -> f32 {
    let (mut sum, mut term) = (t, t);
    for power in (1..=f32::MANTISSA_DIGITS).map(|it| it as f32) {
        term *= (t * t - power * power) / (power * (2.0 * power + 1.0)) * (cosine - 1.0);
        if sum + term == sum {
            break;
        }
        sum += term;
    }
    sum
}
