//! The component that makes an entity an instance of a class.

use std::borrow::Cow;
use std::marker::PhantomData;

#[cfg(feature = "save")]
use nextthink_core::codec::{Codec, Schema, Variant};
use nextthink_core::{Component, Remapper, StateHasher};

use super::Class;

/// Marks the instances of `C` and of the classes below it. Filter by it with [`Is`](super::Is), or
/// with `Without<Member<C>>`.
pub struct Member<C>(PhantomData<fn() -> C>);

impl<C> Member<C> {
    #[doc(hidden)]
    pub const __NEW: Self = Self(PhantomData);
}

impl<C> Clone for Member<C> {
    fn clone(&self) -> Self {
        Self::__NEW
    }
}

impl<C: Class> Component for Member<C> {
    fn name() -> Cow<'static, str> {
        format!("Member<{}>", C::NAME).into()
    }

    fn hash_state(&self, _: &mut StateHasher) {}

    fn remap(&mut self, _: &mut Remapper) {}

    /// As a struct without fields, which a derive could not know it to be.
    #[cfg(feature = "save")]
    fn codec() -> Option<Codec<Self>> {
        let schema = Schema { version: 0, variants: vec![Variant::new("", [])] };
        Some(Codec::new(schema, |_| 0, |_, _| Ok(()), |it| Ok(it.assemble(|_| Some(Self::__NEW)))))
    }
}

impl<C: Class> std::fmt::Debug for Member<C> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&Self::name())
    }
}
