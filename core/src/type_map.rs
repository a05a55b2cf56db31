//! Maps keyed by type.

use std::any::TypeId;
use std::hash::{BuildHasherDefault, Hash, Hasher};

/// A map from types. Its iteration order must never reach a result.
pub type TypeMap<V> = hashbrown::HashMap<TypeId, V, BuildHasherDefault<TypeHasher>>;

/// A `TypeId` is a hash already.
#[derive(Clone, Copy, Debug, Default)]
pub struct TypeHasher(u64);

impl Hasher for TypeHasher {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |hash, &byte| hash.rotate_left(8) ^ u64::from(byte));
    }

    #[inline]
    fn write_u64(&mut self, bits: u64) {
        self.0 ^= bits;
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}

/// Well-mixed bits, which for a known type the compiler works out ahead of time.
#[inline(always)]
pub fn type_bits(type_id: TypeId) -> u64 {
    let mut hasher = TypeHasher::default();
    type_id.hash(&mut hasher);
    hasher.finish()
}
