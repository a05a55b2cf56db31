//! The messages that an entity gets when it gains or loses a component, or ends.

use std::any::TypeId;
use std::borrow::Cow;
use std::marker::PhantomData;

use nextthink_core::engine::Chunk;
use nextthink_core::{Component, StateHasher};

use crate::message::{Hook, Message, Occasion};

/// A message to an entity that has gained a `T`, or been spawned with one. It arrives right after
/// the commit or the host's edit, before any think sees the entity. Replacing a `T` sends none.
pub struct Added<T>(PhantomData<fn() -> T>);

/// A message to an entity that has lost its `T`, or is ending with one. It holds the last value.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Removed<T>(pub T);

/// The last message to an entity that is being despawned, after any [`Removed`]. Its components
/// can still be read.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Despawned;

impl<T: Component> Message for Added<T> {
    fn name() -> Cow<'static, str> {
        format!("Added<{}>", T::name()).into()
    }

    fn hash_state(&self, _: &mut StateHasher) {}

    const HOOK: Option<Hook> = Some(Hook {
        occasion: Occasion::Added,
        component: Some(TypeId::of::<T>()),
        is_known: |world| world.component_id::<T>().is_some(),
        applies: Chunk::has::<T>,
        post: |post, chunk, row| post.send(chunk.entities()[row], None, Self(PhantomData)),
    });
}

impl<T: Component> Message for Removed<T> {
    fn name() -> Cow<'static, str> {
        format!("Removed<{}>", T::name()).into()
    }

    fn hash_state(&self, hasher: &mut StateHasher) {
        self.0.hash_state(hasher);
    }

    const HOOK: Option<Hook> = Some(Hook {
        occasion: Occasion::Removed,
        component: Some(TypeId::of::<T>()),
        is_known: |world| world.component_id::<T>().is_some(),
        applies: Chunk::has::<T>,
        post: |post, chunk, row| {
            let column = chunk.column::<T>().expect("the hook applies");
            post.send(chunk.entities()[row], None, Self(column[row].clone()));
        },
    });
}

impl Message for Despawned {
    fn name() -> Cow<'static, str> {
        "nextthink::Despawned".into()
    }

    fn hash_state(&self, _: &mut StateHasher) {}

    const HOOK: Option<Hook> = Some(Hook {
        occasion: Occasion::Despawned,
        component: None,
        is_known: |_| true,
        applies: |_| true,
        post: |post, chunk, row| post.send(chunk.entities()[row], None, Self),
    });
}

impl<T> Clone for Added<T> {
    fn clone(&self) -> Self {
        Self(PhantomData)
    }
}

impl<T: Component> std::fmt::Debug for Added<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&Self::name())
    }
}
