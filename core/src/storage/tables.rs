//! Which chunk an entity of each archetype goes to: the lowest that has room.
//!
//! All of this is derived from the chunks, and table ids never affect a result.

use std::collections::BTreeSet;
use std::sync::Arc;

use hashbrown::HashMap;

use super::archetype::Archetype;
use super::registry::{ComponentId, Registry};
use super::row::{CHUNK_ROWS, ChunkId};
use crate::type_map::{KeyMap, TypeKey};

/// An archetype within one world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct TableId(u32);

pub struct Table {
    pub archetype: Arc<Archetype>,
    /// Chunks with room, the lowest last.
    open: Vec<ChunkId>,
    /// Where an entity goes when a bundle is inserted.
    pub after_insert: KeyMap<TableId>,
    /// Where an entity goes when the component in a column is removed.
    pub after_remove: Vec<Option<TableId>>,
}

/// How a bundle maps to the table of entities that have nothing else.
pub struct BundlePlan {
    pub table: TableId,
    /// The column of the handle, then of each component in the bundle's order.
    pub columns: Box<[usize]>,
}

#[derive(Clone, Copy, Default)]
struct Occupancy {
    table: TableId,
    rows: u32,
}

#[derive(Default)]
pub struct Tables {
    tables: Vec<Table>,
    by_components: HashMap<Vec<ComponentId>, TableId>,
    bundles: KeyMap<BundlePlan>,
    chunks: Vec<Occupancy>,
    vacant: BTreeSet<ChunkId>,
    /// Chunks that have been empty since the last `take_empty`.
    emptied: BTreeSet<ChunkId>,
}

impl Tables {
    /// The table of `components`, which ascend.
    pub fn find_or_add(&mut self, components: &[ComponentId], registry: &Registry) -> TableId {
        *self.by_components.entry_ref(components).or_insert_with(|| {
            self.tables.push(Table {
                archetype: Arc::new(Archetype::new(components, registry)),
                open: Vec::new(),
                after_insert: KeyMap::default(),
                after_remove: vec![None; components.len()],
            });
            TableId(self.tables.len() as u32 - 1)
        })
    }

    #[inline]
    pub fn table(&self, id: TableId) -> &Table {
        &self.tables[id.0 as usize]
    }

    #[inline]
    pub fn table_mut(&mut self, id: TableId) -> &mut Table {
        &mut self.tables[id.0 as usize]
    }

    #[inline]
    pub fn bundle(&self, bundle: TypeKey) -> Option<&BundlePlan> {
        self.bundles.get(&bundle)
    }

    /// Learns a bundle, given its ids with the handles' first.
    pub fn add_bundle(&mut self, bundle: TypeKey, ids: &[ComponentId], registry: &Registry) {
        let mut sorted = ids.to_vec();
        sorted.sort_unstable();
        let columns = ids.iter().map(|id| sorted.partition_point(|other| other < id)).collect();
        let table = self.find_or_add(&sorted, registry);
        self.bundles.insert(bundle, BundlePlan { table, columns });
    }

    #[inline]
    pub fn table_of(&self, chunk: ChunkId) -> TableId {
        self.chunks[chunk.index()].table
    }

    /// The rows that the chunk has, or will have when the commit under way is done.
    #[inline]
    pub fn rows(&self, chunk: ChunkId) -> usize {
        self.chunks[chunk.index()].rows as usize
    }

    #[inline(always)]
    pub fn set_rows(&mut self, chunk: ChunkId, rows: usize) {
        let was_open = self.rows(chunk) < CHUNK_ROWS;
        self.chunks[chunk.index()].rows = rows as u32;
        if was_open != (rows < CHUNK_ROWS) {
            self.set_open(chunk, !was_open);
        }
        if rows == 0 {
            self.note_emptied(chunk);
        }
    }

    #[cold]
    fn note_emptied(&mut self, chunk: ChunkId) {
        self.emptied.insert(chunk);
    }

    #[inline]
    pub fn open_chunk(&self, table: TableId) -> Option<ChunkId> {
        self.table(table).open.last().copied()
    }

    pub fn lowest_vacant(&self) -> ChunkId {
        self.vacant.first().copied().unwrap_or_else(|| ChunkId::new(self.chunks.len()))
    }

    /// Gives a vacant id to a chunk of `table`.
    pub fn occupy(&mut self, chunk: ChunkId, table: TableId, rows: usize) {
        while self.chunks.len() <= chunk.index() {
            self.vacant.insert(ChunkId::new(self.chunks.len()));
            self.chunks.push(Occupancy::default());
        }
        self.vacant.remove(&chunk);
        self.chunks[chunk.index()] = Occupancy { table, rows: CHUNK_ROWS as u32 };
        self.set_rows(chunk, rows);
    }

    /// Vacates a chunk that is empty, if there is one.
    pub fn take_empty(&mut self) -> Option<ChunkId> {
        let chunk = loop {
            let chunk = self.emptied.pop_first()?;
            if self.rows(chunk) == 0 {
                break chunk;
            }
        };
        self.set_open(chunk, false);
        self.vacant.insert(chunk);
        while self.vacant.last().is_some_and(|last| last.index() + 1 == self.chunks.len()) {
            self.vacant.pop_last();
            self.chunks.pop();
        }
        Some(chunk)
    }

    /// A chunk whose entities had better move to lower ones: since those of its table have much
    /// room, or since most ids below it are vacant, and every tick passes over those.
    pub fn straggler(&self) -> Option<ChunkId> {
        let mut ids = (0..self.chunks.len()).rev().map(ChunkId::new);
        if self.vacant.len() > 64 + self.chunks.len() / 2 {
            return ids.next();
        }
        ids.filter(|&id| (1..CHUNK_ROWS).contains(&self.rows(id))).find(|&id| {
            let Some((_, lower)) =
                self.table(self.table_of(id)).open.split_first().filter(|it| *it.0 == id)
            else {
                return false;
            };
            let room: usize = lower.iter().map(|&it| CHUNK_ROWS - self.rows(it)).sum();
            room >= CHUNK_ROWS + self.rows(id) && room > lower.len() * CHUNK_ROWS / 4
        })
    }

    /// One past the highest id in use.
    pub fn chunk_count(&self) -> usize {
        self.chunks.len()
    }

    #[cold]
    fn set_open(&mut self, chunk: ChunkId, is_open: bool) {
        let open = &mut self.table_mut(self.table_of(chunk)).open;
        let position = open.partition_point(|&other| other > chunk);
        if is_open {
            open.insert(position, chunk);
        } else {
            open.remove(position);
        }
    }
}
