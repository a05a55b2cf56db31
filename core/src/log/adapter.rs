//! Ways to blend and encode a value, chosen apart from its type.

use super::blend::{Blend, nearer_end};
use super::pack::Pack;

/// A way to blend values of `T`. For a [`ClientLog`](crate::ClientLog), it is an [`Encoding`] too.
pub trait Adapter<T> {
    /// The value a fraction `t` of the way. Equal values must give that value exactly.
    fn blend(&self, from: &T, to: &T, t: f32) -> T;
}

/// The half of an adapter that keeps a `T` as the bytes of a record.
pub trait Encoding<T> {
    /// How many bytes the record of `value` has.
    fn encoded_len(&self, value: &T) -> usize;

    /// Fills `record`, which has that many.
    fn encode(&self, value: &T, record: &mut [u8]);

    /// `None` if the bytes, which may be anything, are not a value.
    fn decode(&self, record: &[u8]) -> Option<T>;
}

/// Blends by the type's own [`Blend`]: scalars, vectors, quaternions and derived structs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Natural;

impl<T: Blend> Adapter<T> for Natural {
    #[inline]
    fn blend(&self, from: &T, to: &T, t: f32) -> T {
        from.blend(to, t)
    }
}

/// Keeps the first value until `t` reaches 1.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stepped;

impl<T: Clone> Adapter<T> for Stepped {
    #[inline]
    fn blend(&self, from: &T, to: &T, t: f32) -> T {
        if t < 1.0 { from.clone() } else { to.clone() }
    }
}

/// Turns an `f32` the short way round: from 179 to -179 degrees is 2 degrees.
///
/// Angles kept within half a turn of zero stay so, as do angles kept from zero to a whole turn.
#[derive(Clone, Copy, Debug)]
pub struct Angle {
    turn: f32,
}

impl Angle {
    /// For angles in radians.
    pub const RADIANS: Self = Self { turn: std::f32::consts::TAU };
    /// For angles in degrees.
    pub const DEGREES: Self = Self { turn: 360.0 };

    /// Moves an angle that is less than a turn outside the turn that starts at `least` into it.
    #[inline]
    fn wrap(self, angle: f32, least: f32) -> f32 {
        if angle < least {
            angle + self.turn
        } else if angle > least + self.turn {
            angle - self.turn
        } else {
            angle
        }
    }
}

impl Adapter<f32> for Angle {
    #[inline]
    fn blend(&self, &from: &f32, &to: &f32, t: f32) -> f32 {
        let (end, t) = nearer_end(from, to, t);
        if from == to || t == 0.0 {
            return end;
        }
        let half = self.turn / 2.0;
        let blended = end + self.wrap((to - from) % self.turn, -half) * t;
        let least = if from < 0.0 || to < 0.0 { -half } else { 0.0 };
        let is_kept_in_range = [from, to].iter().all(|it| (least..=least + self.turn).contains(it));
        if is_kept_in_range { self.wrap(blended, least) } else { blended }
    }
}

macro_rules! encode_by_packing {
    ($($adapter:ty),*) => {$(
        impl<T: Pack> Encoding<T> for $adapter {
            #[inline]
            fn encoded_len(&self, value: &T) -> usize {
                value.packed_len()
            }

            #[inline]
            fn encode(&self, value: &T, mut record: &mut [u8]) {
                value.pack(&mut record);
            }

            #[inline]
            fn decode(&self, mut record: &[u8]) -> Option<T> {
                T::unpack(&mut record).filter(|_| record.is_empty())
            }
        }
    )*};
}
encode_by_packing!(Natural, Stepped, Angle);
