//! Hashing of simulation state, the same on every platform.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::hash::{Hash, Hasher};

use twox_hash::XxHash3_64;

use crate::entity::Entity;

/// A value that can be part of a state hash. Derive it for the types of your components' fields.
///
/// Derives hash each field through this trait or, failing that, through [`Hash`].
pub trait StateHash {
    /// Adds the value, never its padding or addresses.
    fn hash_state(&self, hasher: &mut StateHasher);
}

/// Some state could not be hashed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot hash the state: `{0}` has no hash; derive or implement `StateHash` for it")]
pub struct HashError(&'static str);

/// Accumulates a state hash.
#[derive(Default)]
pub struct StateHasher {
    bytes: Portable,
    missing: Option<HashError>,
}

impl StateHasher {
    /// Adds a value.
    #[inline]
    pub fn add<T: StateHash + ?Sized>(&mut self, value: &T) {
        value.hash_state(self);
    }

    /// Adds a run of bytes and its length.
    pub fn add_bytes(&mut self, bytes: &[u8]) {
        bytes.hash(&mut self.bytes);
    }

    /// Makes the whole hash fail, naming `T` as the cause.
    pub fn refuse<T: ?Sized>(&mut self) {
        self.missing.get_or_insert(HashError(std::any::type_name::<T>()));
    }

    /// Whether a handle or tick was added, or something that could not be looked into.
    pub(crate) fn may_have_met_world_bound(&self) -> bool {
        self.bytes.has_met_world_bound || self.missing.is_some()
    }

    /// The hash of all that was added.
    pub fn finish(self) -> Result<u64, HashError> {
        self.missing.map_or(Ok(self.bytes.finish()), Err)
    }
}

impl std::fmt::Debug for StateHasher {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("StateHasher").finish_non_exhaustive()
    }
}

/// Only its address matters.
static WORLD_BOUND: [u8; 1] = [0];

/// Says that the value being hashed means something in one world only. A [`Hasher`] has no way to be
/// told, so this writes no bytes from an address that ours knows.
#[inline]
pub(crate) fn mark_world_bound(hasher: &mut impl Hasher) {
    hasher.write(&WORLD_BOUND[..0]);
}

/// Widens pointer-sized integers, so that 32-bit and 64-bit hosts agree.
struct Portable {
    stream: XxHash3_64,
    /// Most writes are of a few bytes, and the stream is slow to take those one by one.
    waiting: [u8; 256],
    len: usize,
    has_met_world_bound: bool,
}

impl Default for Portable {
    fn default() -> Self {
        Self { stream: XxHash3_64::default(), waiting: [0; _], len: 0, has_met_world_bound: false }
    }
}

impl Portable {
    #[inline(never)]
    fn flush_with(&mut self, bytes: &[u8]) {
        self.stream.write(&self.waiting[..std::mem::take(&mut self.len)]);
        self.stream.write(bytes);
    }
}

impl Hasher for Portable {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.has_met_world_bound |= std::ptr::eq(bytes, &WORLD_BOUND[..0]);
        let end = self.len + bytes.len();
        let Some(room) = self.waiting.get_mut(self.len..end) else { return self.flush_with(bytes) };
        room.copy_from_slice(bytes);
        self.len = end;
    }

    #[inline]
    fn write_usize(&mut self, value: usize) {
        self.write_u64(value as u64);
    }

    #[inline]
    fn write_isize(&mut self, value: isize) {
        self.write_i64(value as i64);
    }

    fn finish(&self) -> u64 {
        let mut stream = self.stream.clone();
        stream.write(&self.waiting[..self.len]);
        stream.finish()
    }
}

/// Implements the trait as `$body`, for each type with its generic parameters in brackets.
macro_rules! hash_as {
    (|$value:ident, $hasher:ident| $body:expr; $([$($generics:tt)*] $ty:ty),* $(,)?) => {$(
        impl<$($generics)*> StateHash for $ty {
            #[inline]
            fn hash_state(&self, $hasher: &mut StateHasher) {
                let $value = self;
                $body;
            }
        }
    )*};
}

hash_as!(|it, hasher| it.hash(&mut hasher.bytes);
    [] u8, [] u16, [] u32, [] u64, [] u128, [] usize, [] i8, [] i16, [] i32, [] i64, [] i128,
    [] isize, [] bool, [] char, [] (), [] std::time::Duration, [] crate::tick::Tick,
    [T: ?Sized] std::marker::PhantomData<T>);
hash_as!(|it, hasher| hasher.add(&(it.tick, it.fraction)); [] crate::tick::Moment);
// Platforms disagree on the sign and payload of a NaN.
hash_as!(|it, hasher| hasher.add(&if it.is_nan() { !0 } else { it.to_bits() }); [] f32, [] f64);
hash_as!(|it, hasher| hasher.add_bytes(it.as_bytes()); [] str, [] String);
hash_as!(|it, hasher| { mark_world_bound(&mut hasher.bytes); hasher.add(&it.to_bits()) }; [] Entity);
hash_as!(|it, hasher| hasher.add(&**it);
    [T: StateHash + ?Sized] &T, [T: StateHash + ?Sized] Box<T>,
    [T: StateHash + ?Sized] std::sync::Arc<T>);
hash_as!(|it, hasher| hasher.add(it.as_slice()); [T: StateHash] Option<T>);
hash_as!(|it, hasher| it.iter().for_each(|item| hasher.add(item));
    [T: StateHash, const N: usize] [T; N]);
hash_as!(|it, hasher| { hasher.add(&it.len()); it.iter().for_each(|item| hasher.add(&item)) };
    [T: StateHash] [T], [T: StateHash] Vec<T>, [T: StateHash] VecDeque<T>,
    [T: StateHash] BTreeSet<T>, [K: StateHash, V: StateHash] BTreeMap<K, V>);
hash_as!(|it, hasher| { hasher.add(&it.0); hasher.add(&it.1) };
    [A: StateHash, B: StateHash] (A, B));
hash_as!(|it, hasher| hasher.add(&((&it.0, &it.1), &it.2));
    [A: StateHash, B: StateHash, C: StateHash] (A, B, C));
hash_as!(|it, hasher| hasher.add(&((&it.0, &it.1), (&it.2, &it.3)));
    [A: StateHash, B: StateHash, C: StateHash, D: StateHash] (A, B, C, D));
hash_as!(|it, hasher| hasher.add(&it.to_array());
    [] glam::Vec2, [] glam::Vec3, [] glam::Vec3A, [] glam::Vec4, [] glam::Quat,
    [] glam::DVec2, [] glam::DVec3, [] glam::DVec4, [] glam::DQuat,
    [] glam::IVec2, [] glam::IVec3, [] glam::UVec2, [] glam::UVec3);
hash_as!(|it, hasher| hasher.add(&it.to_cols_array());
    [] glam::Mat2, [] glam::Mat3, [] glam::Mat3A, [] glam::Mat4, [] glam::Affine2,
    [] glam::Affine3A);

/// Lets a derive pick the best hash that a field's type has: method lookup on `&&&Probe` tries the
/// impl with the most references first.
pub mod probe {
    #![allow(missing_docs, missing_debug_implementations)]

    use super::{Hash, StateHash, StateHasher};

    pub struct Probe<'a, T: ?Sized>(pub &'a T);

    /// The handle in a field, if its type really is ours.
    #[inline(always)]
    pub fn link(field: &dyn std::any::Any) -> Option<super::Entity> {
        field.downcast_ref().copied().or_else(|| *field.downcast_ref::<Option<_>>()?)
    }

    pub trait ViaStateHash {
        fn hash_field(&self, hasher: &mut StateHasher);
    }

    pub trait ViaHash {
        fn hash_field(&self, hasher: &mut StateHasher);
    }

    pub trait ViaNothing {
        fn hash_field(&self, hasher: &mut StateHasher);
    }

    impl<T: StateHash + ?Sized> ViaStateHash for &&Probe<'_, T> {
        fn hash_field(&self, hasher: &mut StateHasher) {
            hasher.add(self.0);
        }
    }

    impl<T: Hash + ?Sized> ViaHash for &Probe<'_, T> {
        fn hash_field(&self, hasher: &mut StateHasher) {
            self.0.hash(&mut hasher.bytes);
        }
    }

    impl<T: ?Sized> ViaNothing for Probe<'_, T> {
        fn hash_field(&self, hasher: &mut StateHasher) {
            hasher.refuse::<T>();
        }
    }
}
