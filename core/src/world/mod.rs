//! The world that the host edits.

mod compact;
mod dynamic;
mod edit;
mod rewind;
#[cfg(feature = "save")]
mod rows;

use std::ops::Deref;
use std::sync::Arc;

use crate::commit::{Commands, Committer, Spread};
use crate::component::Component;
use crate::entity::Entity;
use crate::query::{Access, Columns, Query, QueryIter};
use crate::record::CommitRecord;
use crate::resource::Resource;
use crate::state::WorldState;
use crate::storage::row::{ChunkId, Place, Rows};
use crate::storage::workshop::{ChunkMut, Workshop};
use crate::store::Store;

/// Entities and resources that can be edited. Edits take effect at once.
///
/// It dereferences to [`WorldState`] for reading. Using two component types, or two resource types,
/// that have the same stable name panics with a message that names both. So does using more than
/// 16,384 component types.
#[derive(Default)]
pub struct World {
    store: Store,
    committer: Committer,
    /// An old version, to be made into the next frozen one.
    spare: Option<WorldState>,
}

/// The entity has been despawned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("entity {0} is gone")]
pub struct Gone(pub Entity);

impl World {
    /// An empty world.
    pub fn new() -> Self {
        Self::default()
    }

    /// The entity's `T`, for writing; `None` if it has none or is gone.
    #[inline]
    pub fn get_mut<T: Component>(&mut self, entity: Entity) -> Option<&mut T> {
        let place = self.place(entity)?;
        let (chunk, row) = (self.store.chunk_mut(place.chunk()), place.row());
        let column = chunk.column_index::<T>()?;
        chunk.into_buffer(column, Rows::run(row..row + 1)).as_mut_slice().get_mut(row)
    }

    /// Visits every entity that matches `Q`, which may write.
    ///
    /// # Panics
    ///
    /// If `Q` borrows a component mutably and also borrows it again. The message names it.
    #[inline]
    pub fn query_mut<Q: Query>(
        &mut self,
    ) -> QueryIter<'_, Q, impl Iterator<Item = Columns<'_, Q>> + Send> {
        let access = Access::check().unwrap_or_else(|error| panic!("{error}"));
        let chunks = self.store.all_chunks_mut();
        let matching = chunks.filter(|it| Q::matches(it) && !Access::<Q>::passes_over(it));
        QueryIter::new(matching.map(move |chunk| Columns::write(chunk, access, Rows::All)))
    }

    /// Adds or replaces the world's `R`.
    pub fn insert_resource<R: Resource>(&mut self, value: R) {
        let resources = Arc::make_mut(&mut self.store.state.resources);
        resources.insert(value).unwrap_or_else(|clash| panic!("{clash}"));
    }

    /// The world's `R`, for writing. It is cloned first if a snapshot shares it.
    pub fn resource_mut<R: Resource>(&mut self) -> Option<&mut R> {
        Arc::make_mut(&mut self.store.state.resources).get_mut()
    }

    /// Takes the world's `R` out.
    pub fn remove_resource<R: Resource>(&mut self) -> Option<R> {
        Arc::make_mut(&mut self.store.state.resources).remove()
    }

    /// Says that the entity has jumped, so that it is not interpolated into the coming tick.
    pub fn mark_teleported(&mut self, entity: Entity) {
        if self.contains(entity) {
            self.store.record.teleported.push(entity);
        }
    }

    /// The world as it is now. Later edits copy what they touch, and leave the result alone.
    pub fn freeze(&mut self) -> WorldState {
        self.store.tidy();
        let Some(mut frozen) = self.spare.take() else { return self.store.state.clone() };
        frozen.clone_from(&self.store.state);
        frozen
    }

    /// The bytes of replaced columns and slot pages that are kept for reuse. These include the ones
    /// that recent snapshots and the log still read.
    pub fn spare_bytes(&self) -> usize {
        let columns: usize = self.store.shops.iter().map(Workshop::spare_bytes).sum();
        columns + self.store.slot_writer.spare_bytes()
    }
}

/// For the tick.
#[doc(hidden)]
impl World {
    /// The structural changes since the record was last taken.
    pub fn record(&self) -> &CommitRecord {
        &self.store.record
    }

    pub fn record_mut(&mut self) -> &mut CommitRecord {
        &mut self.store.record
    }

    /// Takes the record, leaving an empty one with room for as much again.
    pub fn take_record(&mut self) -> CommitRecord {
        let next = self.store.record.successor();
        CommitRecord { emigrated: Vec::new(), ..std::mem::replace(&mut self.store.record, next) }
    }

    /// Lets the next `freeze` reuse an old version, and so touch only the chunks that changed.
    pub fn recycle(&mut self, mut old: WorldState) {
        old.clone_from(&self.store.state);
        self.spare = Some(old);
    }

    /// The chunks with these ids, which ascend.
    pub fn chunks_mut<'a>(
        &'a mut self,
        ids: &'a [ChunkId],
    ) -> impl ExactSizeIterator<Item = ChunkMut<'a>> + Send {
        self.store.chunks_mut(ids)
    }

    /// The chunks, ascending, of each archetype that has at least `least` of them.
    pub fn chunks_by_archetype(&self, least: usize) -> Vec<Vec<ChunkId>> {
        let tables = &self.store.tables;
        let ids = (0..tables.chunk_count()).map(ChunkId::new);
        let mut ids: Vec<_> = ids.filter(|&id| self.chunk(id).is_some()).collect();
        ids.sort_by_key(|&id| tables.table_of(id));
        let archetypes = ids.chunk_by(|&a, &b| tables.table_of(a) == tables.table_of(b));
        archetypes.filter(|chunks| chunks.len() >= least).map(<[_]>::to_vec).collect()
    }

    /// The rows of a chunk's `T` that can differ from `old`, an earlier version that is still
    /// alive, leaving out those that it has lost at its end. They may repeat.
    pub fn written_after<T: 'static>(&self, id: ChunkId, old: &[T]) -> Rows<'_> {
        let Some((chunk, column)) =
            self.chunk(id).and_then(|it| Some((it, it.column_index::<T>()?)))
        else {
            return Rows::All;
        };
        if std::ptr::eq(chunk.columns[column].as_slice(), old) {
            return Rows::Only(&[]);
        }
        self.store.shops[id.index()].written_after(column, old)
    }

    /// The number of entities in a chunk, without touching the chunk.
    pub fn rows_in(&self, chunk: ChunkId) -> usize {
        self.store.tables.rows(chunk)
    }

    /// Gives `places[i]` the entity that was at `places[sources[i]]`. The places ascend, within one
    /// archetype. If this panics, the world must be thrown away.
    pub fn reorder(&mut self, places: &[Place], sources: &[u32], spread: &mut impl Spread) {
        self.committer.reorder(&mut self.store, places, sources, spread);
    }

    /// Carries out the commands of `jobs`, in that order, and returns how many found their entity
    /// gone or already despawned. If this panics, the world must be thrown away.
    pub fn commit(
        &mut self,
        jobs: &[impl AsRef<Commands> + Sync],
        spread: &mut impl Spread,
    ) -> usize {
        self.committer.commit(&mut self.store, jobs, spread)
    }
}

impl Deref for World {
    type Target = WorldState;

    #[inline]
    fn deref(&self) -> &WorldState {
        &self.store.state
    }
}

/// Goes on from a frozen state, without copying it.
impl From<WorldState> for World {
    fn from(state: WorldState) -> Self {
        Self { store: Store::new(state), ..Self::default() }
    }
}

impl std::fmt::Debug for World {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.store.state.fmt(f)
    }
}
