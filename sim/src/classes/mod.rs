//! Classes: named templates for entities, with inheritance.
//!
//! An instance is an ordinary entity that has a marker component for its class and each ancestor.

mod by_name;
mod handle;
mod member;
mod register;

pub use by_name::{ClassTable, UnknownClass};
pub use handle::Handle;
pub use member::Member;
use nextthink_core::engine::Overlay;
use nextthink_core::{Bundle, Entity, With, World, WorldState};

use crate::think::Think;

/// Declares [classes](Class): a name, perhaps `: Parent`, and up to 12 components or tuples of them.
///
/// ```
/// use nextthink::prelude::*;
///
/// #[derive(Component, Clone)]
/// struct Speed(f32);
///
/// class! {
///     pub Projectile { Position(Vec3::ZERO), Speed(1.0) }
///     pub Rocket: Projectile { Speed(5.0) }
/// }
///
/// let mut world = World::new();
/// let rocket = Rocket::spawn(&mut world, Position(Vec3::X));
/// assert_eq!(world.get::<Speed>(rocket.entity()).map(|it| it.0), Some(5.0));
/// assert_eq!(Projectile::count(&world), 1);
/// ```
#[macro_export]
macro_rules! class {
    (@descent $name:ident [$($own:tt)*]) => {
        $crate::class!(@class $name, $name, (), $($own)*);
    };
    (@descent $name:ident: $parent:ty [$($own:tt)*]) => {
        $crate::class!(@class $name, $parent, <$parent as $crate::Class>::defaults(), $($own)*);
        impl<Ancestor> $crate::IsA<Ancestor> for $name where $parent: $crate::IsA<Ancestor> {}
    };
    (@class $name:ident, $parent:ty, $inherited:expr, $($own:tt)*) => {
        impl $crate::Class for $name {
            const NAME: &'static str = stringify!($name);
            type Parent = $parent;

            #[inline]
            fn defaults() -> impl $crate::Bundle {
                $crate::__Overlay($inherited, ($crate::Member::<Self>::__NEW, ($($own)*)))
            }
        }

        impl $crate::IsA<$name> for $name {}
    };
    ($($(#[$meta:meta])* $vis:vis $name:ident $(: $parent:ty)? { $($part:expr),* $(,)? })+) => {$(
        $(#[$meta])*
        #[derive(Debug)]
        $vis enum $name {}

        $crate::class!(@descent $name $(: $parent)? [$($part,)*]);
    )+};
}

/// A template for entities. Declare one with [`class!`], and add it with
/// [`Builder::class`](crate::Builder::class).
pub trait Class: Sized + 'static {
    /// The stable name, unique among a simulation's classes.
    const NAME: &'static str;

    /// A class without a parent is its own.
    #[doc(hidden)]
    type Parent: Class;

    /// All that an instance starts with. Spawning this makes one too, as in a batch.
    fn defaults() -> impl Bundle;

    /// Spawns an instance, in a [`World`] or from a [`Think`]. `overrides` replace or add to its
    /// defaults; pass `()` for none.
    #[inline]
    fn spawn(spawner: &mut impl Spawner, overrides: impl Bundle) -> Handle<Self> {
        Handle::unchecked(spawner.spawn_bundle(Overlay(Self::defaults(), overrides)))
    }

    /// A typed handle, if the entity is alive in `world` and is of this class or one below it.
    #[inline]
    fn cast(world: &WorldState, entity: impl Into<Entity>) -> Option<Handle<Self>> {
        let entity = entity.into();
        world.get::<Member<Self>>(entity).map(|_| Handle::unchecked(entity))
    }

    /// The instances of this class and of those below it, in storage order.
    #[inline]
    fn all(world: &WorldState) -> impl Iterator<Item = Handle<Self>> {
        world.query::<(Entity, Is<Self>)>().map(|(entity, _)| Handle::unchecked(entity))
    }

    /// How many [`all`](Self::all) would give. It visits chunks, and no entity.
    fn count(world: &WorldState) -> usize {
        world.query::<Is<Self>>().count()
    }
}

/// Holds of a class and itself, and of a class and each of its ancestors.
#[diagnostic::on_unimplemented(
    message = "the class `{Self}` does not descend from `{Ancestor}`",
    note = "to narrow a handle, use `Class::cast`"
)]
pub trait IsA<Ancestor>: Class {}

/// Limits a think or query to the instances of a class and of those below it.
pub type Is<C> = With<Member<C>>;

/// What can [spawn a class](Class::spawn): a [`World`] or a [`Think`].
pub trait Spawner {
    #[doc(hidden)]
    fn spawn_bundle(&mut self, bundle: impl Bundle) -> Entity;
}

impl Spawner for World {
    #[inline]
    fn spawn_bundle(&mut self, bundle: impl Bundle) -> Entity {
        self.spawn(bundle)
    }
}

impl Spawner for Think<'_> {
    #[inline]
    fn spawn_bundle(&mut self, bundle: impl Bundle) -> Entity {
        self.spawn(bundle)
    }
}
