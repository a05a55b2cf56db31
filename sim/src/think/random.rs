//! Deterministic random numbers.

use std::ops::Range;

const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;

/// The SplitMix64 finaliser.
#[inline]
fn mix(bits: u64) -> u64 {
    let bits = (bits ^ bits >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ bits >> 31
}

/// A key that depends on both arguments and on their order.
#[inline]
pub fn derive_key(key: u64, part: u64) -> u64 {
    mix(key.wrapping_add(GOLDEN) ^ mix(part.wrapping_add(GOLDEN)))
}

/// A stream of random numbers from [`Think::random`](crate::Think::random). Not for secrets.
#[derive(crate::StateHash, Clone, Debug)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
pub struct Random(pub(super) u64);

impl Random {
    /// A stream for code outside thinks, such as a level's set-up.
    pub fn new(seed: u64) -> Self {
        Self(derive_key(0, seed))
    }

    /// 64 random bits.
    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(GOLDEN);
        mix(self.0)
    }

    /// A number from 0 up to, but not including, 1.
    #[inline]
    pub fn unit(&mut self) -> f32 {
        (self.bits() >> 40) as f32 / (1 << 24) as f32
    }

    /// A whole number in `range`.
    ///
    /// # Panics
    ///
    /// If the range is empty.
    #[inline]
    pub fn range(&mut self, range: Range<i32>) -> i32 {
        assert!(!range.is_empty(), "cannot draw from the empty range {range:?}");
        let scaled = u128::from(self.bits()) * u128::from(range.end.abs_diff(range.start));
        range.start.wrapping_add_unsigned((scaled >> 64) as u32)
    }

    /// True with the given probability.
    #[inline]
    pub fn chance(&mut self, probability: f32) -> bool {
        self.unit() < probability
    }
}
