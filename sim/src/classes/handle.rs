//! Entity handles that know their class.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

use nextthink_core::{Entity, Remap, Remapper, StateHash, StateHasher};

use super::{Class, IsA};

/// An [`Entity`] that is of the class `C` or one below it, unless it is gone.
///
/// Get one from [`Class::spawn`], [`Class::all`] or [`Class::cast`]. It is 8 bytes, as is an
/// `Option` of one, and can be a field wherever an `Entity` can.
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "save", serde(transparent, bound = ""))]
pub struct Handle<C> {
    entity: Entity,
    #[cfg_attr(feature = "save", serde(skip))]
    class: PhantomData<fn() -> C>,
}

impl<C> Handle<C> {
    #[inline]
    pub(crate) fn unchecked(entity: Entity) -> Self {
        Self { entity, class: PhantomData }
    }

    /// The handle without its class.
    #[inline]
    pub fn entity(self) -> Entity {
        self.entity
    }

    /// The same handle, as one of an ancestor. The other way needs a [`cast`](Class::cast):
    ///
    /// ```compile_fail,E0277
    /// use nextthink::prelude::*;
    ///
    /// class! { Projectile {} Rocket: Projectile {} }
    /// let rocket: Handle<Rocket> = Projectile::spawn(&mut World::new(), ()).widen();
    /// ```
    #[inline]
    pub fn widen<Ancestor>(self) -> Handle<Ancestor>
    where
        C: IsA<Ancestor>,
    {
        Handle::unchecked(self.entity)
    }
}

impl<C> From<Handle<C>> for Entity {
    #[inline]
    fn from(handle: Handle<C>) -> Self {
        handle.entity
    }
}

impl<C> Clone for Handle<C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C> Copy for Handle<C> {}

impl<C> PartialEq for Handle<C> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.entity == other.entity
    }
}

impl<C> Eq for Handle<C> {}

impl<C> PartialOrd for Handle<C> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<C> Ord for Handle<C> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.entity.cmp(&other.entity)
    }
}

impl<C> Hash for Handle<C> {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.entity.hash(hasher);
    }
}

impl<C> StateHash for Handle<C> {
    #[inline]
    fn hash_state(&self, hasher: &mut StateHasher) {
        hasher.add(&self.entity);
    }
}

impl<C> Remap for Handle<C> {
    fn remap(&mut self, remapper: &mut Remapper) {
        remapper.visit(&mut self.entity);
    }
}

impl<C: Class> fmt::Debug for Handle<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}({})", C::NAME, self.entity)
    }
}

#[cfg(feature = "save")]
impl<C: Class> nextthink_core::codec::Plain for Handle<C> {
    const SIZE: usize = Entity::SIZE;

    fn kind() -> String {
        format!("Handle<{}>", C::NAME)
    }

    #[inline]
    fn store(self, bytes: &mut [u8]) {
        self.entity.store(bytes);
    }

    #[inline]
    fn fetch(bytes: &[u8]) -> Option<Self> {
        Entity::fetch(bytes).map(Self::unchecked)
    }

    #[cfg(feature = "json")]
    fn readable(self) -> impl serde::Serialize {
        self.entity.readable()
    }
}
