//! A tick that is being filled. Each shard has one writer, and shares nothing with the others.

use std::fmt;
use std::ops::{Deref, DerefMut};

use hashbrown::HashSet;

use super::capacity::{Capacity, allocated_bytes};
use super::error::FillError;
use super::frame::position_of;
use super::key::{ComponentTypeId, NetworkId};
use super::records::Records;
use crate::log::adapter::{Encoding, Natural};
use crate::log::pack::Pack;
use crate::tick::Tick;

/// A tick that no reader sees until it goes to [`ClientLog::end_tick`](crate::ClientLog::end_tick).
///
/// It dereferences to its first [`TickShard`]. Dropping it abandons the tick.
#[derive(Debug)]
#[must_use = "the log has the tick only after `end_tick`"]
pub struct OpenTick {
    pub(super) tick: Tick,
    pub(super) baseline: Option<Tick>,
    /// Never empty.
    pub(super) shards: Vec<TickShard>,
    pub(super) era: std::sync::Arc<()>,
}

impl OpenTick {
    /// The first `count` shards, for as many threads to fill. The result is as if one thread had
    /// written them in this order.
    pub fn shards(&mut self, count: usize) -> &mut [TickShard] {
        let capacity = self.capacity;
        self.shards.resize_with(count.max(self.shards.len()), || TickShard::new(capacity));
        &mut self.shards[..count]
    }

    /// Keeps only the first record of each key, which mends [`FillError::WrittenTwice`].
    pub fn drop_repeats(&mut self) {
        let mut seen = HashSet::new();
        for shard in &mut self.shards {
            for column in &mut shard.columns {
                let all = std::mem::replace(column, Column::new(column.component));
                for (row, &id) in all.ids.iter().enumerate() {
                    let record = all.records.get(row);
                    if seen.insert((id, all.component)) {
                        column.push(id, record.len()).copy_from_slice(record);
                    } else {
                        shard.room = shard.room + Capacity { bytes: record.len(), records: 1 };
                    }
                }
            }
        }
    }
}

impl Deref for OpenTick {
    type Target = TickShard;

    #[inline]
    fn deref(&self) -> &TickShard {
        &self.shards[0]
    }
}

impl DerefMut for OpenTick {
    #[inline]
    fn deref_mut(&mut self) -> &mut TickShard {
        &mut self.shards[0]
    }
}

/// One thread's part of an [`OpenTick`].
///
/// Each call takes one record of room, and fails with [`FillError::TooLarge`] if the shard alone
/// would outgrow the log.
#[repr(align(64))]
pub struct TickShard {
    capacity: Capacity,
    room: Capacity,
    /// In order of component. Empty ones are kept for their buffers.
    pub(super) columns: Vec<Column>,
    pub(super) removed: Vec<(ComponentTypeId, NetworkId)>,
    pub(super) despawned: Vec<NetworkId>,
    pub(super) teleported: Vec<NetworkId>,
}

/// The records of one component, in the order written.
#[repr(align(64))]
pub struct Column {
    pub component: ComponentTypeId,
    pub ids: Vec<NetworkId>,
    pub records: Records,
}

impl Column {
    pub fn new(component: ComponentTypeId) -> Self {
        Self { component, ids: Vec::new(), records: Records::default() }
    }

    #[inline(always)]
    fn push(&mut self, id: NetworkId, len: usize) -> &mut [u8] {
        self.ids.push(id);
        self.records.push(len)
    }

    pub fn clear(&mut self) {
        self.ids.clear();
        self.records.clear();
    }
}

impl TickShard {
    pub(super) fn new(capacity: Capacity) -> Self {
        let (columns, removed, despawned, teleported) = Default::default();
        Self { capacity, room: capacity, columns, removed, despawned, teleported }
    }

    /// Adds a record of `len` zeros, for the caller to fill in place.
    #[inline(always)]
    pub fn reserve(
        &mut self,
        id: NetworkId,
        component: ComponentTypeId,
        len: usize,
    ) -> Result<&mut [u8], FillError> {
        self.take_room(len)?;
        let position = position_of(&self.columns, component, |it| it.component)
            .unwrap_or_else(|position| self.add_column(position, component));
        Ok(self.columns[position].push(id, len))
    }

    /// Adds a record of `value`, as the built-in adapters encode it.
    #[inline(always)]
    pub fn write<T: Pack>(
        &mut self,
        id: NetworkId,
        component: ComponentTypeId,
        value: &T,
    ) -> Result<(), FillError> {
        self.write_with(id, component, value, &Natural)
    }

    /// Adds a record of `value`, as `adapter` encodes it.
    #[inline(always)]
    pub fn write_with<T>(
        &mut self,
        id: NetworkId,
        component: ComponentTypeId,
        value: &T,
        adapter: &impl Encoding<T>,
    ) -> Result<(), FillError> {
        adapter.encode(value, self.reserve(id, component, adapter.encoded_len(value))?);
        Ok(())
    }

    /// Keeps a record of the baseline from being carried over.
    pub fn remove(&mut self, id: NetworkId, component: ComponentTypeId) -> Result<(), FillError> {
        self.take_room(0).map(|()| self.removed.push((component, id)))
    }

    /// Ends the entity: none of its records is carried over. Those written for `id` in this tick or
    /// a later one are another entity's, and are never blended with its own.
    pub fn despawn(&mut self, id: NetworkId) -> Result<(), FillError> {
        self.take_room(0).map(|()| self.despawned.push(id))
    }

    /// Keeps all the entity's values from being blended with those of earlier ticks.
    pub fn mark_teleported(&mut self, id: NetworkId) -> Result<(), FillError> {
        self.take_room(0).map(|()| self.teleported.push(id))
    }

    #[inline(always)]
    fn take_room(&mut self, bytes: usize) -> Result<(), FillError> {
        let record = Capacity { bytes, records: 1 };
        if !self.room.holds(record) {
            let needed = self.capacity - self.room + record;
            return Err(FillError::TooLarge { needed, capacity: self.capacity });
        }
        self.room = self.room - record;
        Ok(())
    }

    #[cold]
    fn add_column(&mut self, position: usize, component: ComponentTypeId) -> usize {
        self.columns.insert(position, Column::new(component));
        position
    }

    /// The position of the column of `component`, if anything was written to it.
    pub(super) fn written(&self, component: ComponentTypeId) -> Option<usize> {
        let position = position_of(&self.columns, component, |it| it.component).ok()?;
        (!self.columns[position].ids.is_empty()).then_some(position)
    }

    /// Empties the shard. It keeps its buffers, unless big ticks of different components have made
    /// them more than a full log could need.
    pub(super) fn reset(&mut self, capacity: Capacity) {
        /// An id and an end, and a share of the cost of a column.
        const BYTES_PER_RECORD: usize = 32;
        let columns = self.columns.iter();
        let allocated = columns.map(|it| allocated_bytes(&it.ids) + it.records.allocated_bytes());
        let allocated = allocated.sum::<usize>() + allocated_bytes(&self.columns);
        let full = capacity.records.saturating_mul(BYTES_PER_RECORD).saturating_add(capacity.bytes);
        if allocated / 2 > full || self.capacity != capacity {
            *self = Self::new(capacity);
        }
        self.room = capacity;
        self.columns.iter_mut().for_each(Column::clear);
        self.removed.clear();
        self.despawned.clear();
        self.teleported.clear();
    }
}

impl fmt::Debug for TickShard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TickShard({})", self.capacity - self.room)
    }
}
