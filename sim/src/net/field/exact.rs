//! Codecs that lose nothing.

use glam::{Quat, Vec2, Vec3};
use nextthink_core::Entity;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::numbers::{Digits, Ranged};
use super::{Codec, Layout, Reader, VALUE_BITS, Writer};
use crate::classes::{Class, Handle};
use crate::net::control::decode;
use crate::open_enum::{Open, Variants};
use crate::space::Layer;

/// What a plain `#[net]` uses: for integers, floats, vectors, flags and arrays of flags, strings,
/// handles, open enums, queues, and lists of serde types.
#[derive(Clone, Copy, Debug)]
pub struct Exact;

/// Sends any serde type as one run of bytes: `#[net(with = Serde)]`.
#[derive(Clone, Copy, Debug)]
pub struct Serde;

/// Sends each item of an array through a codec: `#[net(with = Each(Ranged(0..=3)))]`.
#[derive(Clone, Copy, Debug)]
pub struct Each<C>(pub C);

/// Sends each type as another, through a codec, given the conversions both ways.
macro_rules! exact_as {
    ($([$($generics:tt)*] $ty:ty as $sent:ty, $codec:expr, $to:expr, $from:expr;)*) => {$(
        impl<$($generics)*> Codec<$ty> for Exact {
            fn layout(&self, layout: &mut Layout<'_>) {
                Codec::<$sent>::layout(&$codec, layout);
            }

            #[inline(always)]
            fn write(&self, value: &$ty, out: &mut Writer<'_>) {
                Codec::<$sent>::write(&$codec, &$to(*value), out);
            }

            #[inline]
            fn read(&self, input: &mut Reader<'_>) -> Option<$ty> {
                Codec::<$sent>::read(&$codec, input).and_then($from)
            }
        }
    )*};
}

macro_rules! integers {
    ($($ty:ty)*) => {
        exact_as! { $([] $ty as $ty, Ranged(<$ty>::MIN..=<$ty>::MAX), <$ty>::from, Some;)* }
    };
}

integers!(u8 u16 u32 u64 i8 i16 i32 i64);

exact_as! {
    [] bool as u8, Ranged(0..=1), u8::from, |it| Some(it == 1);
    [] f32 as u32, Exact, f32::to_bits, |it| Some(f32::from_bits(it));
    [] f64 as u64, Exact, f64::to_bits, |it| Some(f64::from_bits(it));
    [] Vec2 as [f32; 2], Each(Exact), <[f32; 2]>::from, |it| Some(Vec2::from_array(it));
    [] Vec3 as [f32; 3], Each(Exact), <[f32; 3]>::from, |it| Some(Vec3::from_array(it));
    [] Quat as [f32; 4], Each(Exact), <[f32; 4]>::from, |it| Some(Quat::from_array(it));
    [] Layer as u8, Exact, |Layer(it)| it, |it| Some(Layer(it));
    [] Entity as Option<Entity>, Exact, Some, std::convert::identity;
    [C: Class] Handle<C> as Entity, Exact, Entity::from, |it| Some(Handle::unchecked(it));
    [C: Class] Option<Handle<C>> as Option<Entity>, Exact, |it: Option<_>| it.map(Handle::entity),
        |it: Option<_>| Some(it.map(Handle::unchecked));
}

/// The low bits of its slot, those of its epoch, and the high bits of both, which are rarely set.
impl Codec<Option<Entity>> for Exact {
    fn layout(&self, layout: &mut Layout<'_>) {
        [24, 16, 24].into_iter().for_each(|bits| layout.number(bits));
    }

    #[inline(always)]
    fn write(&self, value: &Option<Entity>, out: &mut Writer<'_>) {
        let (slot, epoch) = value.map_or((0, 0), |it| (it.slot(), it.epoch()));
        out.number(slot & 0xFF_FFFF);
        out.number(epoch & 0xFFFF);
        out.number(slot >> 24 | epoch >> 16 << 8);
    }

    #[inline]
    fn read(&self, input: &mut Reader<'_>) -> Option<Option<Entity>> {
        let [slot, epoch, high] = [(); 3].map(|()| u64::from(input.number()));
        Some(Entity::from_bits(slot | (high & 0xFF) << 24 | epoch << 32 | high >> 8 << 48))
    }
}

impl<const N: usize> Codec<[bool; N]> for Exact {
    fn layout(&self, layout: &mut Layout<'_>) {
        [false; N].chunks(VALUE_BITS as usize).for_each(|flags| layout.number(flags.len() as u32));
    }

    #[inline]
    fn write(&self, value: &[bool; N], out: &mut Writer<'_>) {
        for flags in value.chunks(VALUE_BITS as usize) {
            out.number(flags.iter().rfold(0, |bits, &flag| bits << 1 | u32::from(flag)));
        }
    }

    fn read(&self, input: &mut Reader<'_>) -> Option<[bool; N]> {
        let mut value = [false; N];
        for flags in value.chunks_mut(VALUE_BITS as usize) {
            let bits = input.number();
            flags.iter_mut().enumerate().for_each(|(index, flag)| *flag = bits >> index & 1 == 1);
        }
        Some(value)
    }
}

impl<E: Variants<Base = E>> Codec<Open<E>> for Exact {
    fn layout(&self, layout: &mut Layout<'_>) {
        digits_of::<E>(layout.enums()).layout(layout);
    }

    #[inline]
    fn write(&self, &value: &Open<E>, out: &mut Writer<'_>) {
        let number = out.enums().of::<E>().number(value);
        if number.is_none() {
            out.report(format_args!("`{value}` was not registered with `Builder::variants`"));
        }
        digits_of::<E>(out.enums()).write(number.unwrap_or(0).into(), out);
    }

    fn read(&self, input: &mut Reader<'_>) -> Option<Open<E>> {
        let number = digits_of::<E>(input.enums()).read(input);
        input.enums().of::<E>().variant(number as u32)
    }
}

fn digits_of<E: Variants<Base = E>>(enums: &crate::EnumTable) -> Digits {
    Digits::up_to(enums.of::<E>().count().saturating_sub(1).into())
}

impl Codec<String> for Exact {
    fn layout(&self, layout: &mut Layout<'_>) {
        layout.bytes();
    }

    fn write(&self, value: &String, out: &mut Writer<'_>) {
        out.bytes(value.as_bytes());
    }

    fn read(&self, input: &mut Reader<'_>) -> Option<String> {
        str::from_utf8(input.bytes()).ok().map(str::to_owned)
    }
}

impl<T: Serialize + DeserializeOwned> Codec<Vec<T>> for Exact {
    fn layout(&self, layout: &mut Layout<'_>) {
        layout.bytes();
    }

    fn write(&self, value: &Vec<T>, out: &mut Writer<'_>) {
        Serde.write(value, out);
    }

    fn read(&self, input: &mut Reader<'_>) -> Option<Vec<T>> {
        Serde.read(input)
    }
}

impl<T: Serialize + DeserializeOwned> Codec<T> for Serde {
    fn layout(&self, layout: &mut Layout<'_>) {
        layout.bytes();
    }

    fn write(&self, value: &T, out: &mut Writer<'_>) {
        let bytes = postcard::to_allocvec(value).inspect_err(|error| out.report(error));
        out.put_bytes(bytes.ok().as_deref(), false);
    }

    fn read(&self, input: &mut Reader<'_>) -> Option<T> {
        decode(input.bytes()).ok()
    }
}

impl<T, C: Codec<T>, const N: usize> Codec<[T; N]> for Each<C> {
    fn layout(&self, layout: &mut Layout<'_>) {
        (0..N).for_each(|_| self.0.layout(layout));
    }

    #[inline(always)]
    fn write(&self, value: &[T; N], out: &mut Writer<'_>) {
        value.iter().for_each(|item| self.0.write(item, out));
    }

    fn read(&self, input: &mut Reader<'_>) -> Option<[T; N]> {
        let items = std::array::from_fn(|_| self.0.read(input));
        items.iter().all(Option::is_some).then(|| items.map(|it| it.expect("it was checked")))
    }
}
