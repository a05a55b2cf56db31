//! Deals batches of new rows out to chunks.

use std::ops::Range;

use super::commands::Commands;
use super::depart::Departures;
use crate::storage::buffer::Buffer;
use crate::storage::row::{CHUNK_ROWS, ChunkId};
use crate::storage::tables::TableId;
use crate::store::Store;

/// Rows of a batch that go to one chunk.
pub struct Arrival {
    /// Where the batch's columns begin among the plan's sources.
    pub first_source: usize,
    pub rows: Range<usize>,
}

struct Batch {
    table: TableId,
    origin: ChunkId,
    left: Arrival,
}

#[derive(Default)]
pub struct Plan<'a> {
    batches: Vec<Batch>,
    /// The columns of each batch in turn, in its table's order.
    sources: Vec<&'a Buffer>,
}

impl<'a> Plan<'a> {
    pub fn add_departures(
        &mut self,
        store: &mut Store,
        chunk: ChunkId,
        departures: &'a Departures,
    ) {
        store.tables.set_rows(chunk, store.tables.rows(chunk) - departures.holes.len());
        store.state.len -= departures.despawned.len();
        store.record.despawned.extend_from_slice(&departures.despawned);
        store.record.inserted.extend_from_slice(&departures.inserted);
        store.record.removed.extend_from_slice(&departures.removed);
        for (components, migration) in departures.migrations.in_use() {
            let table = store.tables.find_or_add(components, &store.state.registry);
            self.add_batch(table, chunk, &migration.columns);
        }
    }

    pub fn add_spawns(&mut self, store: &mut Store, commands: &'a Commands) {
        for (bundle, buffers) in commands.spawns.in_use() {
            store.state.len += buffers[0].len();
            store.record.spawned.extend_from_slice(buffers[0].as_slice());
            let parts = || buffers.iter().map(|buffer| buffer.descriptor().clone()).collect();
            let bundle = store.bundle(*bundle, parts);
            let sources = self.add_batch(bundle.table, commands.home, buffers);
            buffers.iter().zip(&bundle.columns).for_each(|(buffer, &at)| sources[at] = buffer);
        }
    }

    fn add_batch(
        &mut self,
        table: TableId,
        origin: ChunkId,
        columns: &'a [Buffer],
    ) -> &mut [&'a Buffer] {
        let first_source = self.sources.len();
        let left = Arrival { first_source, rows: 0..columns[0].len() };
        self.batches.push(Batch { table, origin, left });
        self.sources.extend(columns);
        &mut self.sources[first_source..]
    }

    /// Tells `send` where every row goes, and returns the sources that arrivals refer to.
    pub fn deal(
        mut self,
        store: &mut Store,
        mut send: impl FnMut(ChunkId, Arrival),
    ) -> Vec<&'a Buffer> {
        let mut fill = |store: &mut Store, chunk, left: &mut Arrival| {
            let (had, start) = (store.tables.rows(chunk), left.rows.start);
            let count = left.rows.len().min(CHUNK_ROWS - had);
            if count > 0 {
                left.rows.start += count;
                store.tables.set_rows(chunk, had + count);
                send(
                    chunk,
                    Arrival { first_source: left.first_source, rows: start..start + count },
                );
            }
        };
        // An entity that replaces its parent takes the parent's row, which is still in cache.
        for Batch { table, origin, left } in &mut self.batches {
            let has_home = origin.index() < store.tables.chunk_count();
            if has_home && store.tables.table_of(*origin) == *table {
                fill(store, *origin, left);
            }
        }
        for Batch { table, left, .. } in &mut self.batches {
            while !left.rows.is_empty() {
                let chunk = store.chunk_with_room(*table);
                fill(store, chunk, left);
            }
        }
        self.sources
    }
}
