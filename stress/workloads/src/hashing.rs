//! The random numbers and digests that the workloads define, so that every engine gets the same.

use nextthink::prelude::*;

#[inline]
fn mix(x: u64) -> u64 {
    let x = x.wrapping_add(0x9E37_79B9_7F4A_7C15);
    let x = (x ^ x >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let x = (x ^ x >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    x ^ x >> 31
}

/// The key for each salt.
#[derive(Resource, Clone, Copy)]
pub struct Dice([u64; 8]);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(std::array::from_fn(|salt| mix(seed.wrapping_add(salt as u64))))
    }

    /// The draws of one entity in one tick.
    #[inline]
    pub fn roll(&self, id: u32, tick: Tick) -> Roll<'_> {
        Roll { dice: self, counter: tick.0 << 32 | u64::from(id) }
    }
}

#[derive(Clone, Copy)]
pub struct Roll<'a> {
    dice: &'a Dice,
    counter: u64,
}

impl Roll<'_> {
    #[inline]
    fn bits(self, salt: usize) -> u64 {
        mix(self.dice.0[salt] ^ self.counter)
    }

    #[inline]
    pub fn below(self, salt: usize, bound: u32) -> u32 {
        (self.bits(salt) % u64::from(bound)) as u32
    }

    /// `below(salt, 50) == 0`, without the division, which keeps a loop from vectorising.
    #[inline]
    pub fn is_one_in_50(self, salt: usize) -> bool {
        const INVERSE_OF_25: u64 = 0x8F5C_28F5_C28F_5C29;
        self.bits(salt).wrapping_mul(INVERSE_OF_25).rotate_right(1) <= u64::MAX / 50
    }

    #[inline]
    pub fn unit(self, salt: usize) -> f32 {
        (self.bits(salt) >> 40) as f32 / 16_777_216.0
    }

    #[inline]
    pub fn unit3(self, salt: usize) -> Vec3 {
        Vec3::new(self.unit(salt), self.unit(salt + 1), self.unit(salt + 2))
    }
}

/// A hash of one entity's fields.
#[derive(Clone, Copy, Default)]
pub struct Digest(u64);

impl Digest {
    pub fn int(self, field: u32) -> Self {
        Self(mix(self.0 ^ u64::from(field)))
    }

    pub fn float(self, field: f32) -> Self {
        self.int(field.to_bits())
    }

    pub fn vector(self, field: Vec3) -> Self {
        self.float(field.x).float(field.y).float(field.z)
    }
}

pub fn sum(digests: impl Iterator<Item = Digest>) -> u64 {
    digests.fold(0, |sum, digest| sum.wrapping_add(digest.0))
}
