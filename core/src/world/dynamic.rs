//! Reading and editing components that are defined at run time.

use super::edit::{drop_leftovers, relocate, table_with, unique};
use super::{Gone, World};
use crate::dynamic::{Column, ComponentType, Terms, Value, ValueError, Values, copy_bytes};
use crate::entity::Entity;
use crate::state::WorldState;
use crate::storage::buffer::Buffer;
use crate::storage::descriptor::Descriptor;
use crate::storage::registry::{ComponentId, RegisterError};
use crate::storage::row::{CHUNK_ROWS, Place, Row, Rows};
use crate::store::Store;

impl WorldState {
    /// The bytes of the entity's value; `None` if it has none or is gone.
    #[inline]
    pub fn get_dynamic(&self, entity: Entity, component: &ComponentType) -> Option<&[u8]> {
        let place = self.slots.read().place_or_nowhere(entity);
        self.chunk(place.chunk())?.buffer_of(component.key())?.view_row(component, place.row())
    }

    /// Calls `visit` for each chunk that matches. No column is writable, whatever its term.
    pub fn each_dynamic(&self, terms: &Terms, mut visit: impl FnMut(&[Entity], &mut [Column<'_>])) {
        for chunk in self.chunks.iter().flatten().filter(|it| it.len() > 0 && terms.matches(it)) {
            visit(chunk.entities(), &mut terms.read(chunk));
        }
    }
}

impl World {
    /// Makes `count` entities, given an array of that many values for each component.
    pub fn spawn_dynamic(
        &mut self,
        count: usize,
        values: &[Value<'_>],
    ) -> Result<&[Entity], ValueError> {
        let values = Values::new(count, values)?;
        if self.store.tables.bundle(values.key).is_none() {
            values.list.iter().try_for_each(|(it, _)| self.register(it.descriptor()).map(drop))?;
        }
        let table = self.store.bundle(values.key, || values.descriptors()).table;
        let (first, mut done) = (self.store.record.spawned.len(), 0);
        while done < count {
            let chunk = self.store.chunk_with_room(table);
            let rows = (count - done).min(CHUNK_ROWS - self.store.tables.rows(chunk));
            self.append_rows(chunk, values.key, rows, |spawned, buffers, columns| {
                let handles = unique(&mut buffers[0]);
                spawned.iter().for_each(|&entity| handles.push(entity));
                for (&column, (component, bytes)) in columns.iter().zip(values.list) {
                    let bytes = &bytes[done * component.size()..][..rows * component.size()];
                    unique(&mut buffers[column]).push_values(component, rows, bytes);
                }
            });
            done += rows;
        }
        Ok(&self.store.record.spawned[first..])
    }

    /// Gives an entity a component, or replaces its value.
    #[inline]
    pub fn insert_dynamic(
        &mut self,
        entity: Entity,
        component: &ComponentType,
        bytes: &[u8],
    ) -> Result<(), ValueError> {
        component.check_size(1, bytes.len())?;
        let place = self.place(entity).ok_or(Gone(entity))?;
        let (chunk, row) = (self.store.chunk_mut(place.chunk()), place.row());
        if let Some(column) = chunk.column_of(component.key()) {
            let column = chunk.into_buffer(column, Rows::run(row..row + 1)).view_mut(component);
            copy_bytes(bytes, &mut column[row * bytes.len()..][..bytes.len()]);
        } else {
            self.register(component.descriptor())?;
            let (buffer, _) = make_room(&mut self.store, (entity, place), component.descriptor());
            buffer.push_values(component, 1, bytes);
        }
        Ok(())
    }

    /// Takes a component from an entity. Returns false if it has none or is gone.
    pub fn remove_dynamic(&mut self, entity: Entity, component: &ComponentType) -> bool {
        self.registry.id_of_key(component.key()).is_some_and(|id| self.remove_by_id(entity, id))
    }

    /// Calls `visit` for each chunk that matches.
    pub fn each_dynamic_mut(
        &mut self,
        terms: &Terms,
        mut visit: impl FnMut(&[Entity], &mut [Column<'_>]),
    ) {
        for chunk in self.store.all_chunks_mut().filter(|it| it.len() > 0 && terms.matches(it)) {
            let handles = chunk.columns[0].clone();
            visit(handles.as_slice(), &mut terms.write(chunk, Rows::All));
        }
    }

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
        self.insert_value(entity, component, |buffer| buffer.push_bytes(1, bytes))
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
        self.insert_value(entity, component, |buffer| unsafe { buffer.push_raw(1, value) })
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

        let (buffer, row) = make_room(&mut self.store, (entity, place), value.descriptor());
        if row < buffer.len() {
            buffer.scatter_from(&value, 0, &[row as Row]);
        } else {
            value.move_row_to(0, buffer);
        }
        Ok(())
    }
}

/// Moves an entity to a chunk that has the component, and returns that column and its row. If the
/// component is new to it, the caller must push the value.
fn make_room<'a>(
    store: &'a mut Store,
    (entity, place): (Entity, Place),
    component: &Descriptor,
) -> (&'a mut Buffer, usize) {
    let from = store.tables.table_of(place.chunk());
    let parts = || vec![Descriptor::of_entities(), component.clone()];
    let to = table_with(store, from, component.key(), parts);
    let place = if to == from { place } else { relocate(store, entity, place, to) };
    let (chunk, row) = (store.chunk_mut(place.chunk()), place.row());
    let column = chunk.column_of(component.key()).expect("the table has it");
    (chunk.into_buffer(column, Rows::run(row..row + 1)), row)
}
