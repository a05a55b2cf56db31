//! Merges the chunks that despawns have left nearly empty.

use super::World;
use super::edit::relocate;
use crate::storage::row::{CHUNK_ROWS, Place};

/// Keeps one call from standing out in a tick.
const MOST_ROWS: usize = CHUNK_ROWS / 2;
/// What finding and dropping a chunk costs, in rows moved.
const ROWS_PER_CHUNK: usize = 32;

/// For the tick.
#[doc(hidden)]
impl World {
    /// Moves a bounded number of entities out of straggling chunks. It depends on the state alone.
    pub fn compact(&mut self) {
        let (store, mut budget) = (&mut self.store, MOST_ROWS);
        store.drop_empty_chunks();
        while let Some(chunk) = store.tables.straggler().filter(|_| budget > 0) {
            let (table, rows) = (store.tables.table_of(chunk), store.tables.rows(chunk));
            for row in (0..rows).rev().take(budget) {
                if store.tables.open_chunk(table).is_none_or(|open| open >= chunk) {
                    store.add_chunk(table);
                }
                let entity = store.chunk_mut(chunk).entities()[row];
                relocate(store, entity, Place::new(chunk, row), table);
            }
            budget = budget.saturating_sub(rows + ROWS_PER_CHUNK);
            store.drop_empty_chunks();
        }
    }

    /// Frees the buffers that commits keep for one another.
    pub fn release_scratch(&mut self) {
        self.committer = Default::default();
        self.store.shops.shrink_to_fit();
    }
}
