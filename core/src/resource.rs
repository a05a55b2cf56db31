//! Values that a world has one of.

use std::any::{Any, TypeId, type_name};
use std::borrow::Cow;
use std::sync::Arc;

use crate::contain::Contained;
use crate::hash::{StateHash, StateHasher};
use crate::name::short_name;
#[cfg(feature = "save")]
use crate::save::erased::{ResourceSaver, resource_saver};
use crate::storage::registry::NameClash;
use crate::type_map::TypeMap;

/// A value that a world has one of: rules, the level, the score. Use `#[derive(Resource, Clone)]`.
///
/// Thinks read resources; the host and exclusive steps write them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a resource",
    note = "add `#[derive(Resource, Clone)]` to it"
)]
pub trait Resource: Clone + Send + Sync + 'static {
    /// The stable name, unique among a world's resources.
    fn name() -> Cow<'static, str> {
        short_name::<Self>()
    }

    /// Adds the value to a state hash. By default the hash fails, naming the type.
    fn hash_state(&self, hasher: &mut StateHasher) {
        hasher.refuse::<Self>();
    }

    /// How values are saved. Without it, saving one is an error that names the type.
    #[cfg(feature = "save")]
    #[doc(hidden)]
    fn codec() -> Option<crate::codec::Codec<Self>> {
        None
    }
}

/// One version of a resource, kept alive apart from any world.
#[derive(Clone, Debug)]
pub struct SharedResource(Arc<dyn Any + Send + Sync>);

impl SharedResource {
    /// The value, if it is an `R`.
    pub fn get<R: Resource>(&self) -> Option<&R> {
        self.0.downcast_ref::<Contained<R>>().map(|it| &**it)
    }

    /// Whether both are the same version.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

#[derive(Clone)]
struct Entry {
    name: Cow<'static, str>,
    type_name: &'static str,
    value: Arc<dyn Any + Send + Sync>,
    hash: fn(&dyn Any, &mut StateHasher),
    #[cfg(feature = "save")]
    saver: &'static dyn ResourceSaver,
}

#[derive(Clone, Default)]
pub struct Resources(TypeMap<Entry>);

impl Resources {
    pub fn insert<R: Resource>(&mut self, value: R) -> Result<(), NameClash> {
        let (id, name) = (TypeId::of::<R>(), R::name());
        if let Some((_, other)) = self.0.iter().find(|(it, entry)| **it != id && entry.name == name)
        {
            return Err(NameClash::new(&name, other.type_name, type_name::<R>()));
        }
        let hash = |value: &dyn Any, hasher: &mut StateHasher| {
            R::hash_state(value.downcast_ref::<Contained<R>>().expect("keyed by type"), hasher);
        };
        self.0.insert(
            id,
            Entry {
                name,
                type_name: type_name::<R>(),
                value: Arc::new(Contained::new(value)),
                hash,
                #[cfg(feature = "save")]
                saver: resource_saver::<R>(),
            },
        );
        Ok(())
    }

    pub fn remove<R: Resource>(&mut self) -> Option<R> {
        let entry = self.0.remove(&TypeId::of::<R>())?;
        entry.value.downcast().ok().map(Arc::unwrap_or_clone).map(Contained::into_inner)
    }

    #[inline]
    pub fn get<R: Resource>(&self) -> Option<&R> {
        self.0.get(&TypeId::of::<R>())?.value.downcast_ref::<Contained<R>>().map(|it| &**it)
    }

    pub fn share<R: Resource>(&self) -> Option<SharedResource> {
        Some(SharedResource(self.0.get(&TypeId::of::<R>())?.value.clone()))
    }

    pub fn get_mut<R: Resource>(&mut self) -> Option<&mut R> {
        let value = &mut self.0.get_mut(&TypeId::of::<R>())?.value;
        if Arc::get_mut(value).is_none() {
            *value = Arc::new(value.downcast_ref::<Contained<R>>()?.clone());
        }
        Arc::get_mut(value)?.downcast_mut::<Contained<R>>().map(|it| &mut **it)
    }
}

#[cfg(feature = "save")]
impl Resources {
    /// Each resource by name, as a `Contained` value.
    pub fn by_name(&self) -> std::collections::BTreeMap<&str, (&dyn Any, &dyn ResourceSaver)> {
        self.0.values().map(|it| (&*it.name, (&*it.value as &dyn Any, it.saver))).collect()
    }
}

impl StateHash for Resources {
    fn hash_state(&self, hasher: &mut StateHasher) {
        let mut entries: Vec<&Entry> = self.0.values().collect();
        entries.sort_by_key(|entry| &entry.name);
        hasher.add(&entries.len());
        for entry in entries {
            hasher.add(&*entry.name);
            (entry.hash)(&*entry.value, hasher);
        }
    }
}
