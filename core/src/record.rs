//! What a tick did to the set of entities and their components.

use crate::entity::Entity;
use crate::storage::registry::ComponentId;

/// The structural changes between a snapshot and the one before, host edits included.
///
/// An entity that came and went within the tick is in both lists.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CommitRecord {
    /// New entities. Their first components are not listed under `inserted`.
    pub spawned: Vec<Entity>,
    /// Entities that ended. Their components are not listed under `removed`.
    pub despawned: Vec<Entity>,
    /// Components that an entity gained. Replacing one is not listed.
    pub inserted: Vec<(Entity, ComponentId)>,
    /// Components that an entity lost.
    pub removed: Vec<(Entity, ComponentId)>,
    /// Entities that jumped, and so must not be interpolated into this tick.
    pub teleported: Vec<Entity>,
    /// Those of `despawned` that moved to another world. It is emptied before it is published.
    #[doc(hidden)]
    pub emigrated: Vec<Entity>,
}

impl CommitRecord {
    /// An empty record that a similar tick can fill without growing it.
    pub(crate) fn successor(&self) -> Self {
        fn like<T>(list: &[T]) -> Vec<T> {
            Vec::with_capacity(list.len() + list.len() / 4)
        }
        Self {
            spawned: like(&self.spawned),
            despawned: like(&self.despawned),
            inserted: like(&self.inserted),
            removed: like(&self.removed),
            teleported: like(&self.teleported),
            emigrated: Vec::new(),
        }
    }
}
