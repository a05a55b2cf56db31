//! Enums that other modules can add variants to.
//!
//! A value is its variant's name, packed. So it needs no registry, and means the same in every process.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

use nextthink_core::{Remap, Remapper, StateHash, StateHasher};

/// Declares the variants of an open enum, or with `: Base`, more variants for another's.
///
/// The result is an ordinary enum, and fields hold an [`Open<Base>`](Open). A variant's name has up
/// to 21 ASCII letters, digits and underscores.
///
/// ```
/// use nextthink::prelude::*;
///
/// open_enum!(pub enum Harm { Bullet, Fire });
/// open_enum!(pub enum Beam: Harm { Rail });
///
/// let harm: Open<Harm> = Beam::Rail.into();
/// assert_eq!((harm.get::<Harm>(), harm.get()), (None, Some(Beam::Rail)));
/// assert_eq!(harm.to_string(), "Rail");
/// ```
///
/// ```compile_fail,E0080
/// nextthink::open_enum!(enum Harm { ANameOfTwentyTwoLetter });
/// ```
#[macro_export]
macro_rules! open_enum {
    ($(#[$meta:meta])* $vis:vis enum $name:ident { $($variants:tt)* }) => {
        $crate::open_enum!($(#[$meta])* $vis enum $name: $name { $($variants)* });
    };
    ($(#[$meta:meta])* $vis:vis enum $name:ident: $base:ty {
        $($(#[$variant_meta:meta])* $variant:ident),* $(,)?
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        $vis enum $name { $($(#[$variant_meta])* $variant),* }

        impl $crate::Variants for $name {
            type Base = $base;
            const NAME: &'static str = stringify!($name);
            const ALL: &'static [(Self, $crate::VariantName)] =
                &[$((Self::$variant, $crate::VariantName::of(stringify!($variant)))),*];
        }

        // Checks the names even if nothing uses them.
        const _: usize = <$name as $crate::Variants>::ALL.len();
    };
}

/// The variants that one module gives an open enum. [`open_enum!`] implements it.
pub trait Variants: Copy + PartialEq + 'static {
    /// The enum that these belong to, which may be this one.
    type Base: Variants<Base = Self::Base>;

    #[doc(hidden)]
    const NAME: &'static str;

    #[doc(hidden)]
    const ALL: &'static [(Self, VariantName)];
}

/// Symbol 0 ends a name.
const SYMBOLS: &[u8; 64] = b"\x000123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz";
const LONGEST: usize = 21;

/// Six bits for each symbol, the first highest, so that names sort as text does.
#[doc(hidden)]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "save", serde(into = "String", try_from = "String"))]
pub struct VariantName([u64; 2]);

impl VariantName {
    pub const fn of(name: &str) -> Self {
        Self::parse(name).expect("a variant's name has up to 21 ASCII letters, digits and `_`")
    }

    const fn parse(name: &str) -> Option<Self> {
        if name.is_empty() || name.len() > LONGEST {
            return None;
        }
        let (mut bits, mut index) = (0u128, 0);
        while index < name.len() {
            let mut symbol = 1;
            while SYMBOLS[symbol] != name.as_bytes()[index] {
                symbol += 1;
                if symbol == SYMBOLS.len() {
                    return None;
                }
            }
            index += 1;
            bits |= (symbol as u128) << (6 * (LONGEST - index));
        }
        Some(Self([(bits >> 64) as u64, bits as u64]))
    }

    fn bits(self) -> u128 {
        u128::from(self.0[0]) << 64 | u128::from(self.0[1])
    }

    fn symbols(self) -> impl Iterator<Item = usize> {
        let all = (0..LONGEST).rev().map(move |place| (self.bits() >> (6 * place)) as usize % 64);
        all.take_while(|&symbol| symbol != 0)
    }

    /// `None` unless some name has these words.
    #[cfg(feature = "save")]
    fn from_words(words: [u64; 2]) -> Option<Self> {
        let (name, length) = (Self(words), Self(words).symbols().count());
        let is_bare = name.bits().trailing_zeros() as usize >= 6 * (LONGEST - length);
        (length > 0 && is_bare && name.bits() >> (6 * LONGEST) == 0).then_some(name)
    }
}

impl fmt::Display for VariantName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.symbols().map(|symbol| char::from(SYMBOLS[symbol])).collect::<String>())
    }
}

impl fmt::Debug for VariantName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl From<VariantName> for String {
    fn from(name: VariantName) -> Self {
        name.to_string()
    }
}

impl TryFrom<String> for VariantName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        Self::parse(&name).ok_or("a variant has an impossible name")
    }
}

/// A variant of the open enum `E`, from any module. Make one from a variant with `into()`.
///
/// It is 16 bytes, prints as the variant's name, and hashes and saves the same whatever modules
/// are present.
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "save", serde(transparent, bound = ""))]
pub struct Open<E> {
    pub(crate) name: VariantName,
    #[cfg_attr(feature = "save", serde(skip))]
    base: PhantomData<fn() -> E>,
}

impl<E> Open<E> {
    pub(crate) fn named(name: VariantName) -> Self {
        Self { name, base: PhantomData }
    }

    /// The variant, if it is one of those in `V`.
    #[inline]
    pub fn get<V: Variants<Base = E>>(self) -> Option<V> {
        V::ALL.iter().find(|(_, name)| *name == self.name).map(|&(variant, _)| variant)
    }
}

impl<V: Variants> From<V> for Open<V::Base> {
    #[inline]
    fn from(variant: V) -> Self {
        Self::named(V::ALL.iter().find(|(it, _)| *it == variant).expect("`ALL` has them all").1)
    }
}

impl<V: Variants> PartialEq<V> for Open<V::Base> {
    #[inline]
    fn eq(&self, variant: &V) -> bool {
        *self == Self::from(*variant)
    }
}

impl<E> PartialEq for Open<E> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl<E> Eq for Open<E> {}

impl<E> Clone for Open<E> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<E> Copy for Open<E> {}

impl<E> Hash for Open<E> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u128(self.name.bits());
    }
}

impl<E> StateHash for Open<E> {
    #[inline]
    fn hash_state(&self, hasher: &mut StateHasher) {
        hasher.add(&self.name.0);
    }
}

impl<E> Remap for Open<E> {
    fn remap(&mut self, _: &mut Remapper) {}
}

impl<E> fmt::Display for Open<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.name, f)
    }
}

impl<E> fmt::Debug for Open<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(feature = "save")]
impl<E: Variants> nextthink_core::codec::Plain for Open<E> {
    const SIZE: usize = <[u64; 2]>::SIZE;

    fn kind() -> String {
        format!("Open<{}>", E::NAME)
    }

    fn store(self, bytes: &mut [u8]) {
        self.name.0.store(bytes);
    }

    fn fetch(bytes: &[u8]) -> Option<Self> {
        <[u64; 2]>::fetch(bytes).and_then(VariantName::from_words).map(Self::named)
    }

    #[cfg(feature = "json")]
    fn readable(self) -> impl serde::Serialize {
        self.to_string()
    }
}

#[cfg(all(test, feature = "save"))]
mod tests {
    use super::*;

    #[test]
    fn only_the_words_of_a_name_are_read() {
        for text in ["A", "z", "Rail_2", "zzzzzzzzzzzzzzzzzzzzz"] {
            let name = VariantName::from_words(VariantName::of(text).0);
            assert_eq!(name.map(String::from).as_deref(), Some(text));
        }
        let [high, low] = VariantName::of("A").0;
        for words in [[0, 0], [high, low | 1], [high | 1 << 63, low]] {
            assert_eq!(VariantName::from_words(words), None);
        }
    }
}
