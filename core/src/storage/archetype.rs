//! A set of component types.

use std::any::TypeId;

use super::registry::{ComponentId, Registry};
use crate::type_map::TypeMap;

/// The columns that the entities of a chunk have, the handles first.
pub struct Archetype {
    /// Ascending.
    components: Box<[ComponentId]>,
    column_of_type: TypeMap<usize>,
    /// Whether no component has anything to drop.
    pub is_plain: bool,
}

impl Archetype {
    pub fn new(components: &[ComponentId], registry: &Registry) -> Self {
        let typed = |(column, &id)| Some((registry.descriptor(id).type_id()?, column));
        let column_of_type = components.iter().enumerate().filter_map(typed).collect();
        let is_plain = components.iter().all(|&id| registry.descriptor(id).is_plain());
        Self { components: components.into(), column_of_type, is_plain }
    }

    #[inline]
    pub fn components(&self) -> &[ComponentId] {
        &self.components
    }

    #[inline]
    pub fn column<T: 'static>(&self) -> Option<usize> {
        self.column_of_type.get(&TypeId::of::<T>()).copied()
    }

    #[inline]
    pub fn column_of_id(&self, id: ComponentId) -> Option<usize> {
        self.components.binary_search(&id).ok()
    }
}
