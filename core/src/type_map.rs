//! Maps keyed by type.

use std::alloc::Layout;
use std::any::TypeId;
use std::hash::{BuildHasherDefault, Hash, Hasher};

use twox_hash::XxHash3_64;

/// A map from types. Its iteration order must never reach a result.
pub type TypeMap<V> = hashbrown::HashMap<TypeId, V, BuildHasherDefault<TypeHasher>>;

/// Likewise, from types that may be defined at run time.
pub type KeyMap<V> = hashbrown::HashMap<TypeKey, V, BuildHasherDefault<TypeHasher>>;

/// A hash that stands for a Rust type, a type defined at run time, or a list of those. It differs
/// between builds, so it is never state, and memory safety never rests on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TypeKey(u64);

impl TypeKey {
    /// The key of a Rust type.
    #[inline(always)]
    pub fn of<T: 'static>() -> Self {
        TypeId::of::<T>().into()
    }

    /// The key of a type that is defined at run time.
    pub fn of_name(name: &str, layout: Layout) -> Self {
        let seed = (layout.size() as u64) << 8 | u64::from(layout.align().ilog2());
        Self(XxHash3_64::oneshot_with_seed(seed, name.as_bytes()))
    }

    #[inline]
    pub(crate) fn of_list(keys: impl Iterator<Item = Self>) -> Self {
        const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
        Self(keys.fold(ODD, |hash, key| (hash.rotate_left(23) ^ key.0).wrapping_mul(ODD)))
    }

    #[inline(always)]
    pub(crate) fn bits(self) -> u64 {
        self.0
    }
}

impl From<TypeId> for TypeKey {
    #[inline(always)]
    fn from(type_id: TypeId) -> Self {
        Self(type_bits(type_id))
    }
}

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
