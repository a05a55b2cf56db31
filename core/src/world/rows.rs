//! Spawns entities from columns whose types are known only at run time.

use super::World;
use crate::storage::buffer::Buffer;
use crate::storage::descriptor::Descriptor;
use crate::storage::row::{CHUNK_ROWS, Place, Rows};
use crate::store::Store;

impl World {
    /// Makes an entity of each of the `count` rows of `columns`, from the last to the first. They
    /// take the lowest free slots. The components are distinct and registered.
    pub(crate) fn spawn_rows(&mut self, mut count: usize, mut columns: Vec<Buffer>) {
        let store = &mut self.store;
        columns.sort_by_cached_key(|column| store.id_of(column.descriptor()));
        let handles = Descriptor::of_entities();
        let descriptors = [&handles].into_iter().chain(columns.iter().map(Buffer::descriptor));
        let ids: Vec<_> = descriptors.map(|it| store.id_of(it)).collect();
        let table = store.tables.find_or_add(&ids, &store.state.registry);

        while count > 0 {
            let id = store.chunk_with_room(table);
            let rows = store.tables.rows(id)..CHUNK_ROWS.min(store.tables.rows(id) + count);
            // This is where values are cloned, and nothing has changed yet if that panics.
            store.chunk_mut(id).unshare();
            let Store { state, slot_writer, free, record, .. } = store;
            let mut spawned = Vec::with_capacity(rows.len());
            for row in rows.clone() {
                let entity = free.take_from(&state.slots);
                let mut pages = slot_writer.pages(&mut state.slots, entity.slot() as usize + 1);
                pages.set(entity, Place::new(id, row));
                spawned.push(entity);
            }
            record.spawned.extend(&spawned);
            state.len += rows.len();
            store.tables.set_rows(id, rows.end);

            let mut chunk = store.chunk_mut(id);
            let mut targets = chunk.write_buffers(Rows::run(rows.clone()));
            let owners = targets.next().expect("the handles are the first column");
            spawned.into_iter().for_each(|entity| owners.push(entity));
            for (source, target) in columns.iter_mut().zip(targets) {
                (count - rows.len()..count).rev().for_each(|row| source.move_row_to(row, target));
            }
            count -= rows.len();
        }
    }
}
