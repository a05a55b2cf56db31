//! A set of component types.

use super::registry::{ComponentId, Registry};

/// The columns that the entities of a chunk have, the handles first.
pub struct Archetype {
    /// Ascending.
    components: Box<[ComponentId]>,
    /// Whether no component has anything to drop.
    pub is_plain: bool,
}

impl Archetype {
    pub fn new(components: &[ComponentId], registry: &Registry) -> Self {
        let is_plain = components.iter().all(|&id| registry.descriptor(id).is_plain());
        Self { components: components.into(), is_plain }
    }

    #[inline]
    pub fn components(&self) -> &[ComponentId] {
        &self.components
    }

    #[inline]
    pub fn column_of_id(&self, id: ComponentId) -> Option<usize> {
        self.components.binary_search(&id).ok()
    }
}
