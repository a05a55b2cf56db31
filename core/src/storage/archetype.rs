//! A set of component types.

use std::any::TypeId;

use super::registry::{ComponentId, Registry};
use crate::type_map::TypeMap;

/// The columns that the entities of a chunk have, the handles first.
pub struct Archetype {
    /// Ascending.
    components: Box<[ComponentId]>,
    column_of_type: TypeMap<usize>,
}

impl Archetype {
    pub fn new(components: &[ComponentId], registry: &Registry) -> Self {
        let typed = |(column, &id)| Some((registry.descriptor(id).type_id()?, column));
        let column_of_type = components.iter().enumerate().filter_map(typed).collect();
        Self { components: components.into(), column_of_type }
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
