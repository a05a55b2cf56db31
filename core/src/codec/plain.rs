//! Types that are saved as a fixed number of little-endian bytes, exactly.

use glam::{DQuat, DVec2, DVec3, DVec4, IVec2, IVec3, Quat, UVec2, UVec3, Vec2, Vec3, Vec3A, Vec4};
#[cfg(feature = "json")]
use serde::Serialize;

#[cfg(feature = "json")]
#[cfg(feature = "json")]
use super::json::Float;
use crate::entity::Entity;
use crate::tick::Tick;

/// `store` and `fetch` are given exactly `SIZE` bytes.
pub trait Plain: Copy {
    const SIZE: usize;

    /// The type's name in saves.
    fn kind() -> String;

    fn store(self, bytes: &mut [u8]);

    /// `None` if no value has these bytes.
    fn fetch(bytes: &[u8]) -> Option<Self>;

    /// How JSON shows it.
    #[cfg(feature = "json")]
    fn readable(self) -> impl Serialize;
}

macro_rules! numbers {
    ($show:path: $($number:ty)*) => {$(
        impl Plain for $number {
            const SIZE: usize = size_of::<Self>();

            fn kind() -> String {
                stringify!($number).into()
            }

            #[inline(always)]
            fn store(self, bytes: &mut [u8]) {
                bytes.copy_from_slice(&self.to_le_bytes());
            }

            #[inline(always)]
            fn fetch(bytes: &[u8]) -> Option<Self> {
                Some(Self::from_le_bytes(bytes.try_into().ok()?))
            }

            #[cfg(feature = "json")]
            fn readable(self) -> impl Serialize {
                $show(self)
            }
        }
    )*};
}

numbers!(std::convert::identity: u8 u16 u32 u64 u128 i8 i16 i32 i64 i128);
numbers!(Float: f32 f64);

/// Saves each type as another plain one, given the conversions both ways. It is shown as that too,
/// unless a third conversion follows.
#[doc(hidden)]
#[macro_export]
macro_rules! __plain_as {
    (@show $value:expr, $stored:ty, $to:expr) => {
        <$stored as $crate::codec::Plain>::readable($to($value))
    };
    (@show $value:expr, $stored:ty, $to:expr, $show:expr) => {
        $show($value)
    };
    ($($ty:ty as $stored:ty: $to:expr, $from:expr $(, $show:expr)?;)*) => {$(
        impl $crate::codec::Plain for $ty {
            const SIZE: usize = <$stored as $crate::codec::Plain>::SIZE;

            fn kind() -> String {
                stringify!($ty).into()
            }

            #[inline(always)]
            fn store(self, bytes: &mut [u8]) {
                <$stored as $crate::codec::Plain>::store($to(self), bytes);
            }

            #[inline(always)]
            fn fetch(bytes: &[u8]) -> Option<Self> {
                <$stored as $crate::codec::Plain>::fetch(bytes).and_then($from)
            }

            #[cfg(feature = "json")]
            fn readable(self) -> impl $crate::codec::Serialize {
                $crate::__plain_as!(@show self, $stored, $to $(, $show)?)
            }
        }
    )*};
}

__plain_as! {
    bool as u8: u8::from, |byte| (byte < 2).then_some(byte == 1), bool::from;
    char as u32: u32::from, char::from_u32, char::from;
    usize as u64: |size| size as u64, |wide| wide.try_into().ok();
    isize as i64: |size| size as i64, |wide| wide.try_into().ok();
    Entity as u64: Entity::to_bits, Entity::from_bits, |entity: Entity| entity.to_string();
    Tick as u64: |Tick(number)| number, |number| Some(Tick(number));
}

macro_rules! vectors {
    ($($ty:ident as $array:ty),*) => {__plain_as! {$(
        $ty as $array: |it: $ty| it.to_array(), |array| Some($ty::from_array(array));
    )*}};
}

vectors!(
    Vec2 as [f32; 2],
    Vec3 as [f32; 3],
    Vec3A as [f32; 3],
    Vec4 as [f32; 4],
    Quat as [f32; 4],
    DVec2 as [f64; 2],
    DVec3 as [f64; 3],
    DVec4 as [f64; 4],
    DQuat as [f64; 4],
    IVec2 as [i32; 2],
    IVec3 as [i32; 3],
    UVec2 as [u32; 2],
    UVec3 as [u32; 3]
);

impl<P: Plain, const N: usize> Plain for [P; N] {
    const SIZE: usize = P::SIZE * N;

    fn kind() -> String {
        format!("[{}; {N}]", P::kind())
    }

    #[inline(always)]
    fn store(self, bytes: &mut [u8]) {
        for (index, item) in self.iter().enumerate() {
            item.store(&mut bytes[index * P::SIZE..][..P::SIZE]);
        }
    }

    #[inline(always)]
    fn fetch(bytes: &[u8]) -> Option<Self> {
        let item = |index: usize| P::fetch(&bytes[index * P::SIZE..][..P::SIZE]);
        let is_valid = (0..N).all(|index| item(index).is_some());
        is_valid.then(|| std::array::from_fn(|index| item(index).expect("it was checked")))
    }

    #[cfg(feature = "json")]
    fn readable(self) -> impl Serialize {
        Vec::from(self.map(P::readable))
    }
}

impl<P: Plain> Plain for Option<P> {
    const SIZE: usize = 1 + P::SIZE;

    fn kind() -> String {
        format!("Option<{}>", P::kind())
    }

    #[inline(always)]
    fn store(self, bytes: &mut [u8]) {
        bytes[0] = self.is_some().into();
        match self {
            Some(value) => value.store(&mut bytes[1..]),
            None => bytes[1..].fill(0),
        }
    }

    #[inline(always)]
    fn fetch(bytes: &[u8]) -> Option<Self> {
        if bool::fetch(&bytes[..1])? { P::fetch(&bytes[1..]).map(Some) } else { Some(None) }
    }

    #[cfg(feature = "json")]
    fn readable(self) -> impl Serialize {
        self.map(P::readable)
    }
}
