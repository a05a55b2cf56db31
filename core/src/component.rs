//! The trait of values that entities are made of.

use std::borrow::Cow;

use crate::entity::Entity;
use crate::hash::StateHasher;
use crate::name::short_name;
use crate::remap::Remapper;

/// A value that an entity can have. Use `#[derive(Component, Clone)]`.
///
/// Snapshots hold clones, so a clone must not share anything mutable with its original. When and
/// how often a component is cloned and dropped is not part of the simulation. So a panic in
/// its `Drop` goes to the panic hook and no further. One in its `Clone` fails the tick.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    note = "add `#[derive(Component, Clone)]` to it"
)]
pub trait Component: Clone + Send + Sync + 'static {
    /// The stable name, unique among a world's components.
    fn name() -> Cow<'static, str> {
        short_name::<Self>()
    }

    /// Adds the value to a state hash. By default the hash fails, naming the type.
    fn hash_state(&self, hasher: &mut StateHasher) {
        hasher.refuse::<Self>();
    }

    /// Rewrites the value for another world. By default the move is refused, naming the type.
    fn remap(&mut self, remapper: &mut Remapper) {
        remapper.refuse::<Self>();
    }

    /// How values are saved. Without it, saving one is an error that names the type.
    #[cfg(feature = "save")]
    #[doc(hidden)]
    fn codec() -> Option<crate::codec::Codec<Self>> {
        None
    }

    /// How an inserted value replaces the one that an entity has, if not by assignment.
    #[doc(hidden)]
    const TAKE_OVER: Option<fn(&mut Self, Self)> = None;

    /// Whether `visit_links` can find anything.
    #[doc(hidden)]
    const HAS_LINKS: bool = false;

    /// Visits handles that a think is likely to follow, so that they can be fetched ahead. The
    /// derive visits the fields that are written as `Entity` or `Option<Entity>`.
    #[doc(hidden)]
    fn visit_links(&self, _visit: &mut impl FnMut(Option<Entity>)) {}
}
