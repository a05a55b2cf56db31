//! Reading a world.

use std::ptr::NonNull;
use std::sync::Arc;

use crate::component::Component;
use crate::entity::Entity;
use crate::hash::{StateHash, StateHasher};
use crate::query::{Access, Columns, QueryIter, ReadOnly};
use crate::resource::{Resource, Resources, SharedResource};
use crate::storage::buffer::Buffer;
use crate::storage::chunk::Chunk;
use crate::storage::descriptor::Descriptor;
use crate::storage::free::FreeSlots;
use crate::storage::registry::{ComponentId, Registry};
use crate::storage::row::{ChunkId, Place};
use crate::storage::slots::SlotTable;
use crate::sync::{Counted, prefetch_count};
use crate::type_map::TypeKey;

/// Entities and resources, read-only. [`World`](crate::World) and [`Snapshot`](crate::Snapshot)
/// both dereference to it. A clone shares all storage, at the cost of a pointer for each chunk.
#[derive(Default)]
pub struct WorldState {
    pub(crate) slots: Counted<SlotTable>,
    pub(crate) chunks: Vec<Option<Counted<Chunk>>>,
    pub(crate) registry: Arc<Registry>,
    pub(crate) resources: Arc<Resources>,
    pub(crate) len: usize,
}

impl WorldState {
    /// The number of entities.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no entities.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Whether `entity` is alive.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.place(entity).is_some()
    }

    /// The entity's `T`; `None` if it has none or is gone.
    #[inline]
    pub fn get<T: Component>(&self, entity: Entity) -> Option<&T> {
        let place = self.slots.read().place_or_nowhere(entity);
        self.chunk(place.chunk())?.column()?.get(place.row())
    }

    /// Visits every entity that matches `Q`.
    #[inline]
    pub fn query<Q: ReadOnly>(
        &self,
    ) -> QueryIter<'_, Q, impl Iterator<Item = Columns<'_, Q>> + Send> {
        let chunks = self.chunks.iter().flatten().filter(|it| !Access::<Q>::passes_over(it));
        QueryIter::new(chunks.filter_map(|chunk| Columns::read(chunk)))
    }

    /// The world's `R`, if it has one.
    #[inline]
    pub fn resource<R: Resource>(&self) -> Option<&R> {
        self.resources.get()
    }

    /// The id of `T`, once this world has seen one.
    pub fn component_id<T: Component>(&self) -> Option<ComponentId> {
        self.registry.id_of_key(TypeKey::of::<T>())
    }

    /// The name and layout of one of this world's components.
    pub fn descriptor(&self, component: ComponentId) -> &Descriptor {
        self.registry.descriptor(component)
    }

    /// The entity's value of a component made by [`Descriptor::bytes`].
    pub fn get_bytes(&self, entity: Entity, component: ComponentId) -> Option<&[u8]> {
        let (buffer, row) = self.find(entity, component)?;
        buffer.bytes(row)
    }

    /// The address of the entity's value of any component, to be read while `self` is borrowed.
    pub fn get_raw(&self, entity: Entity, component: ComponentId) -> Option<NonNull<u8>> {
        let (buffer, row) = self.find(entity, component)?;
        Some(buffer.value(row))
    }

    /// The bytes of columns and slot pages, leaving out what components themselves allocate.
    pub fn allocated_bytes(&self) -> usize {
        let columns = self.chunks.iter().flatten().flat_map(|chunk| &chunk.columns);
        self.slots.allocated_bytes() + columns.map(|it| it.allocated_bytes()).sum::<usize>()
    }

    fn find(&self, entity: Entity, component: ComponentId) -> Option<(&Buffer, usize)> {
        let place = self.place(entity)?;
        let chunk = self.chunk(place.chunk())?;
        Some((&chunk.columns[chunk.archetype.column_of_id(component)?], place.row()))
    }
}

/// For the tick.
#[doc(hidden)]
impl WorldState {
    #[inline]
    pub fn place(&self, entity: Entity) -> Option<Place> {
        self.slots.place(entity)
    }

    pub fn share_resource<R: Resource>(&self) -> Option<SharedResource> {
        self.resources.share::<R>()
    }

    /// Starts fetching the slot of `entity`.
    #[inline]
    pub fn prefetch(&self, entity: Entity) {
        self.slots.read().prefetch(entity.slot());
    }

    /// Whether `entity` could have been spawned by a think that started from this state.
    pub fn is_unborn(&self, entity: Entity) -> bool {
        self.slots.is_unborn(entity)
    }

    /// The free slots, after the `rank` lowest.
    pub fn free_slots(&self, rank: u64) -> FreeSlots {
        FreeSlots::at_rank(&self.slots, rank)
    }

    /// The handle that the next of `free` will have when spawned.
    #[inline]
    pub fn reserve(&self, free: &mut FreeSlots) -> Entity {
        free.take_from(&self.slots)
    }

    #[inline]
    pub fn chunk(&self, id: ChunkId) -> Option<&Chunk> {
        self.chunks.get(id.index())?.as_deref()
    }

    /// A bound on the number of slots that have ever been used.
    pub fn slot_count(&self) -> usize {
        self.slots.slot_count()
    }

    /// One past the highest chunk id.
    pub fn chunk_count(&self) -> usize {
        self.chunks.len()
    }

    /// Lists the chunks that are not shared with `other`, in order, including those that one lacks.
    pub fn list_chunks_changed_from(&self, other: &Self, changed: &mut Vec<ChunkId>) {
        changed.clear();
        let pairs = self.chunks.iter().zip(&other.chunks).enumerate();
        changed.extend(
            pairs.filter(|(_, (a, b))| !is_same(a, b)).map(|(index, _)| ChunkId::new(index)),
        );
        let counts = [self.chunks.len(), other.chunks.len()];
        changed.extend((counts[0].min(counts[1])..counts[0].max(counts[1])).map(ChunkId::new));
    }
}

#[inline]
fn is_same(a: &Option<Counted<Chunk>>, b: &Option<Counted<Chunk>>) -> bool {
    a.as_deref().map(std::ptr::from_ref) == b.as_deref().map(std::ptr::from_ref)
}

impl Clone for WorldState {
    fn clone(&self) -> Self {
        let Self { slots, chunks, registry, resources, len } = self;
        let (registry, resources) = (registry.clone(), resources.clone());
        Self { slots: slots.clone(), chunks: chunks.clone(), registry, resources, len: *len }
    }

    /// Touches only what differs.
    fn clone_from(&mut self, source: &Self) {
        let Self { slots, chunks, registry, resources, len } = source;
        self.chunks.resize(chunks.len(), None);
        // Workers wrote these counts last, and atomic updates would wait for them one by one.
        for (own, theirs) in self.chunks.iter().zip(chunks).filter(|(a, b)| !is_same(a, b)) {
            own.iter().chain(theirs).for_each(prefetch_count);
        }
        for (own, theirs) in self.chunks.iter_mut().zip(chunks) {
            if !is_same(own, theirs) {
                own.clone_from(theirs);
            }
        }
        if !Counted::ptr_eq(&self.slots, slots) {
            self.slots.clone_from(slots);
        }
        if !Arc::ptr_eq(&self.registry, registry) || !Arc::ptr_eq(&self.resources, resources) {
            (self.registry, self.resources) = (registry.clone(), resources.clone());
        }
        self.len = *len;
    }
}

impl StateHash for WorldState {
    fn hash_state(&self, hasher: &mut StateHasher) {
        hasher.add(&(&*self.slots, &*self.resources, self.chunks.len()));
        self.chunks.iter().for_each(|chunk| hasher.add(&chunk.as_deref()));
    }
}

impl std::fmt::Debug for WorldState {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.chunks.iter().flatten().map(|chunk| &**chunk)).finish()
    }
}
