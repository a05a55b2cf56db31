//! A world's state together with the bookkeeping that writing to it needs.

use std::sync::Arc;

use crate::pick::pick_mut;
use crate::record::CommitRecord;
use crate::state::WorldState;
use crate::storage::chunk::Chunk;
use crate::storage::descriptor::Descriptor;
use crate::storage::free::FreeSlots;
use crate::storage::registry::{ComponentId, RegisterError};
use crate::storage::row::ChunkId;
use crate::storage::slots::SlotWriter;
use crate::storage::tables::{BundlePlan, TableId, Tables};
use crate::storage::workshop::{ChunkMut, Workshop};
use crate::sync::Counted;
use crate::type_map::TypeKey;

/// Spares are freed after between one and two such periods without use, counted in freezes.
const IDLE_PERIOD: usize = 128;

#[derive(Default)]
pub struct Store {
    pub state: WorldState,
    pub tables: Tables,
    /// One for each of `state.chunks`.
    pub shops: Vec<Workshop>,
    pub slot_writer: SlotWriter,
    /// At or before the lowest free slot.
    pub free: FreeSlots,
    pub record: CommitRecord,
    /// Whose turn it is to lose idle spares.
    pub freezes: usize,
}

impl Store {
    pub fn new(state: WorldState) -> Self {
        let mut store = Self::default();
        for (index, chunk) in state.chunks.iter().enumerate() {
            store.shops.push(Workshop::new(chunk.as_ref().map_or(0, |it| it.columns.len())));
            if let Some(chunk) = chunk {
                let table = store.tables.find_or_add(chunk.archetype.components(), &state.registry);
                store.tables.occupy(ChunkId::new(index), table, chunk.len());
            }
        }
        Self { state, ..store }
    }

    #[inline]
    pub fn register(&mut self, descriptor: &Descriptor) -> Result<ComponentId, RegisterError> {
        let known = self.state.registry.find(descriptor)?;
        Ok(known.unwrap_or_else(|| Arc::make_mut(&mut self.state.registry).add(descriptor.clone())))
    }

    /// For components that arrive as values, where a refusal is a mistake in the program.
    #[inline]
    pub fn id_of(&mut self, descriptor: &Descriptor) -> ComponentId {
        self.register(descriptor).unwrap_or_else(|error| panic!("{error}"))
    }

    #[inline]
    pub fn bundle(
        &mut self,
        bundle: TypeKey,
        parts: impl FnOnce() -> Vec<Descriptor>,
    ) -> &BundlePlan {
        if self.tables.bundle(bundle).is_none() {
            self.add_bundle(bundle, &parts());
        }
        self.tables.bundle(bundle).expect("it has just been added")
    }

    #[cold]
    fn add_bundle(&mut self, bundle: TypeKey, parts: &[Descriptor]) {
        let ids: Vec<_> = parts.iter().map(|part| self.id_of(part)).collect();
        self.tables.add_bundle(bundle, &ids, &self.state.registry);
    }

    /// The chunk that the next entity of `table` goes to.
    #[inline]
    pub fn chunk_with_room(&mut self, table: TableId) -> ChunkId {
        self.tables.open_chunk(table).unwrap_or_else(|| self.add_chunk(table))
    }

    #[cold]
    pub fn add_chunk(&mut self, table: TableId) -> ChunkId {
        let id = self.tables.lowest_vacant();
        self.tables.occupy(id, table, 0);
        self.fit_to_tables();
        let chunk = Chunk::new(self.tables.table(table).archetype.clone(), &self.state.registry);
        self.shops[id.index()] = Workshop::new(chunk.columns.len());
        self.state.chunks[id.index()] = Some(Counted::new(chunk));
        id
    }

    #[inline]
    pub fn chunk_mut(&mut self, id: ChunkId) -> ChunkMut<'_> {
        ChunkMut::new(id, &mut self.state.chunks[id.index()], &mut self.shops[id.index()])
    }

    #[inline]
    pub fn all_chunks_mut(&mut self) -> impl Iterator<Item = ChunkMut<'_>> + Send {
        let chunks = self.state.chunks.iter_mut().zip(&mut self.shops).enumerate();
        let present = chunks.filter(|(_, (chunk, _))| chunk.is_some());
        present.map(|(index, (chunk, shop))| ChunkMut::new(ChunkId::new(index), chunk, shop))
    }

    /// The chunks with these ids, which ascend.
    pub fn chunks_mut<'a>(
        &'a mut self,
        ids: &'a [ChunkId],
    ) -> impl ExactSizeIterator<Item = ChunkMut<'a>> + Send {
        let indices = || ids.iter().map(|id| id.index());
        let parts =
            pick_mut(&mut self.state.chunks, indices()).zip(pick_mut(&mut self.shops, indices()));
        ids.iter().zip(parts).map(|(&id, (chunk, shop))| ChunkMut::new(id, chunk, shop))
    }

    pub fn drop_empty_chunks(&mut self) {
        while let Some(id) = self.tables.take_empty() {
            (self.state.chunks[id.index()], self.shops[id.index()]) = Default::default();
            self.fit_to_tables();
        }
    }

    /// Drops empty chunks, and a share of the spares that nothing has needed for a while.
    pub fn tidy(&mut self) {
        self.drop_empty_chunks();
        self.freezes = (self.freezes + 1) % IDLE_PERIOD;
        let shops = self.shops.iter_mut().skip(self.freezes);
        shops.step_by(IDLE_PERIOD).for_each(Workshop::release_if_idle);
        let pages = self.slot_writer.recyclers().iter_mut().skip(self.freezes);
        pages.step_by(IDLE_PERIOD).for_each(|page| page.release_if_idle());
    }

    fn fit_to_tables(&mut self) {
        self.state.chunks.resize(self.tables.chunk_count(), None);
        self.shops.resize_with(self.tables.chunk_count(), Workshop::default);
    }
}
