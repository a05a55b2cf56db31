//! Editing components that are defined at run time.

use super::edit::{drop_leftovers, relocate, table_with};
use super::{Gone, World};
use crate::entity::Entity;
use crate::storage::buffer::Buffer;
use crate::storage::descriptor::Descriptor;
use crate::storage::registry::{ComponentId, RegisterError};
use crate::storage::row::{Row, Rows};

impl World {
    /// The id of a component, which is added if it is new. Rust components need no registering.
    pub fn register(&mut self, descriptor: &Descriptor) -> Result<ComponentId, RegisterError> {
        self.store.register(descriptor)
    }

    /// Gives an entity a component made by [`Descriptor::bytes`], or replaces its value.
    ///
    /// # Panics
    ///
    /// If the component is of another kind, or `bytes` is not exactly its size.
    pub fn insert_bytes(
        &mut self,
        entity: Entity,
        component: ComponentId,
        bytes: &[u8],
    ) -> Result<(), Gone> {
        self.insert_value(entity, component, |buffer| buffer.push_bytes(bytes))
    }

    /// Moves a value of any component to an entity, replacing the one that it has.
    ///
    /// # Safety
    ///
    /// `value` must point to a valid value of the component, aligned or not. Unless this returns an
    /// error, the world owns that value, and the caller must not use or drop it.
    #[allow(unsafe_code)]
    pub unsafe fn insert_raw(
        &mut self,
        entity: Entity,
        component: ComponentId,
        value: *const u8,
    ) -> Result<(), Gone> {
        // SAFETY: the buffer is of this component, and the caller vouches for the value.
        self.insert_value(entity, component, |buffer| unsafe { buffer.push_raw(value) })
    }

    /// Drops an entity's value of any component. Returns false if it has none or is gone.
    pub fn remove_by_id(&mut self, entity: Entity, component: ComponentId) -> bool {
        let detached = self.split_off(entity, component);
        detached.map(|(chunk, _)| drop_leftovers(&mut self.store, chunk)).is_some()
    }

    fn insert_value(
        &mut self,
        entity: Entity,
        component: ComponentId,
        push: impl FnOnce(&mut Buffer),
    ) -> Result<(), Gone> {
        let place = self.place(entity).ok_or(Gone(entity))?;
        let mut value = Buffer::new(self.descriptor(component).clone());
        push(&mut value);

        let store = &mut self.store;
        let from = store.tables.table_of(place.chunk());
        let to = table_with(store, from, &[component]);
        let place = if to == from { place } else { relocate(store, entity, place, to) };
        let (chunk, row) = (store.chunk_mut(place.chunk()), [place.row() as Row]);
        let column = chunk.archetype.column_of_id(component).expect("the table has it");
        let buffer = chunk.into_buffer(column, Rows::Only(&row));
        if to == from {
            buffer.scatter_from(&value, 0, &row);
        } else {
            value.move_row_to(0, buffer);
        }
        Ok(())
    }
}
