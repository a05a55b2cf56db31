//! The bytes of a value: its fields in order, little-endian, with no padding.

use glam::{DVec2, DVec3, Quat, Vec2, Vec3, Vec3A, Vec4};

use crate::entity::Entity;

/// A value that the built-in adapters can keep as bytes. Use `#[derive(Pack)]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be kept as bytes",
    note = "add `#[derive(Pack)]` to it"
)]
pub trait Pack: Sized {
    /// How many bytes [`pack`](Self::pack) writes.
    fn packed_len(&self) -> usize;

    /// Writes the value at the start of `room`, and moves that past it.
    fn pack(&self, room: &mut &mut [u8]);

    /// Takes a value from the start of `bytes`, which may be anything.
    fn unpack(bytes: &mut &[u8]) -> Option<Self>;
}

#[inline(always)]
fn put(bytes: &[u8], room: &mut &mut [u8]) {
    let start = room.split_off_mut(..bytes.len()).expect("`packed_len` counts all that is packed");
    start.copy_from_slice(bytes);
}

macro_rules! pack_numbers {
    ($($number:ty),*) => {$(
        impl Pack for $number {
            #[inline]
            fn packed_len(&self) -> usize {
                size_of::<Self>()
            }

            #[inline]
            fn pack(&self, room: &mut &mut [u8]) {
                put(&self.to_le_bytes(), room);
            }

            #[inline]
            fn unpack(bytes: &mut &[u8]) -> Option<Self> {
                let number;
                (number, *bytes) = bytes.split_first_chunk()?;
                Some(Self::from_le_bytes(*number))
            }
        }
    )*};
}
pack_numbers!(i8, i16, i32, i64, u8, u16, u32, u64, f32, f64);

/// Packs a type as another, given the ways there and back.
macro_rules! pack_as {
    ($($type:ty: $there:expr, $back:expr;)*) => {$(
        impl Pack for $type {
            #[inline]
            fn packed_len(&self) -> usize {
                $there(self).packed_len()
            }

            #[inline]
            fn pack(&self, room: &mut &mut [u8]) {
                $there(self).pack(room);
            }

            #[inline]
            fn unpack(bytes: &mut &[u8]) -> Option<Self> {
                Pack::unpack(bytes).and_then($back)
            }
        }
    )*};
}
pack_as! {
    bool: |it: &bool| u8::from(*it), |byte: u8| (byte < 2).then_some(byte == 1);
    Entity: |it: &Entity| it.to_bits(), Entity::from_bits;
}

macro_rules! pack_vectors {
    ($($vector:ty: $($axis:ident)*;)*) => {$(
        impl Pack for $vector {
            #[inline]
            fn packed_len(&self) -> usize {
                size_of_val(&self.to_array())
            }

            #[inline]
            fn pack(&self, room: &mut &mut [u8]) {
                $(self.$axis.pack(room);)*
            }

            #[inline]
            fn unpack(bytes: &mut &[u8]) -> Option<Self> {
                $(let $axis = Pack::unpack(bytes)?;)*
                Some(Self::from_array([$($axis),*]))
            }
        }
    )*};
}
pack_vectors! {
    Vec2: x y; Vec3: x y z; Vec3A: x y z; Vec4: x y z w; Quat: x y z w; DVec2: x y; DVec3: x y z;
}

impl<T: Pack, const N: usize> Pack for [T; N] {
    #[inline]
    fn packed_len(&self) -> usize {
        self.iter().map(T::packed_len).sum()
    }

    #[inline]
    fn pack(&self, room: &mut &mut [u8]) {
        self.iter().for_each(|item| item.pack(room));
    }

    #[inline]
    fn unpack(bytes: &mut &[u8]) -> Option<Self> {
        let items: [Option<T>; N] = std::array::from_fn(|_| T::unpack(bytes));
        items.iter().all(Option::is_some).then(|| items.map(|it| it.expect("all are there")))
    }
}

impl<T: Pack> Pack for Option<T> {
    #[inline]
    fn packed_len(&self) -> usize {
        1 + self.as_ref().map_or(0, T::packed_len)
    }

    #[inline]
    fn pack(&self, room: &mut &mut [u8]) {
        self.is_some().pack(room);
        self.iter().for_each(|value| value.pack(room));
    }

    #[inline]
    fn unpack(bytes: &mut &[u8]) -> Option<Self> {
        if bool::unpack(bytes)? { T::unpack(bytes).map(Some) } else { Some(None) }
    }
}

/// A `u32` count, and then the items. Each must take at least a byte.
impl<T: Pack> Pack for Vec<T> {
    fn packed_len(&self) -> usize {
        size_of::<u32>() + self.iter().map(T::packed_len).sum::<usize>()
    }

    fn pack(&self, room: &mut &mut [u8]) {
        pack_count(self.len(), room);
        self.iter().for_each(|item| item.pack(room));
    }

    fn unpack(bytes: &mut &[u8]) -> Option<Self> {
        (0..unpack_count(bytes)?).map(|_| T::unpack(bytes)).collect()
    }
}

impl Pack for String {
    fn packed_len(&self) -> usize {
        size_of::<u32>() + self.len()
    }

    fn pack(&self, room: &mut &mut [u8]) {
        pack_count(self.len(), room);
        put(self.as_bytes(), room);
    }

    fn unpack(bytes: &mut &[u8]) -> Option<Self> {
        let len = unpack_count(bytes)?;
        str::from_utf8(bytes.split_off(..len)?).ok().map(Self::from)
    }
}

fn pack_count(count: usize, room: &mut &mut [u8]) {
    u32::try_from(count).expect("a record has under 2^32 items").pack(room);
}

/// Refuses a count that the bytes cannot back, so that a few bytes cannot ask for much work.
fn unpack_count(bytes: &mut &[u8]) -> Option<usize> {
    usize::try_from(u32::unpack(bytes)?).ok().filter(|&count| count <= bytes.len())
}
