//! Puts new rows into a chunk's holes, then appends the rest or closes the holes that are left.

use super::depart::Departures;
use super::plan::Arrival;
use crate::entity::Entity;
use crate::shelf::clear_for_reuse;
use crate::storage::buffer::Buffer;
use crate::storage::row::{Place, Row, Rows};
use crate::storage::workshop::ChunkMut;

/// The slot table is updated by at most this many jobs.
pub const SLOT_SHARDS: usize = 16;

#[derive(Default)]
#[repr(align(128))]
pub struct Arrivals {
    pub dealt: Vec<Arrival>,
    /// Sorted by shard. Shard `s` starts at `shard_starts[s]`.
    slot_updates: Vec<(Entity, Place)>,
    shard_starts: [u16; SLOT_SHARDS + 2],
    /// The rows that end up with another entity.
    changed: Vec<Row>,
    /// A hole, and the row from the end that fills it.
    swaps: Vec<[Row; 2]>,
}

impl Arrivals {
    /// A slot's shard is its number shifted right by `shard_shift`.
    pub fn settle(
        &mut self,
        mut chunk: ChunkMut<'_>,
        departures: Option<&Departures>,
        sources: &[&Buffer],
        shard_shift: u32,
    ) {
        clear_for_reuse(&mut self.slot_updates);
        self.shard_starts = [0; _];
        let (holes, despawned) =
            departures.map_or((&[][..], &[][..]), |it| (&it.holes, &it.despawned));
        let arriving: usize = self.dealt.iter().map(|arrival| arrival.rows.len()).sum();
        if holes.is_empty() && arriving == 0 {
            return;
        }
        let (old_len, id) = (chunk.len(), chunk.id());
        let new_len = old_len + arriving - holes.len();
        let (staying, past_end) =
            holes.split_at(holes.partition_point(|&row| usize::from(row) < new_len));

        self.changed.clear();
        self.changed.extend_from_slice(staying);
        self.changed.extend(old_len as Row..new_len as Row);
        self.swaps.clear();
        let mut past_end = past_end.iter().peekable();
        let survivors =
            (new_len as Row..old_len as Row).filter(|row| past_end.next_if_eq(&row).is_none());
        let unfilled = staying.iter().skip(arriving);
        self.swaps.extend(unfilled.zip(survivors).map(|(&hole, survivor)| [hole, survivor]));

        for (column, buffer) in chunk.write_buffers(Rows::Only(&self.changed)).enumerate() {
            let mut holes = holes;
            for Arrival { first_source, rows } in &self.dealt {
                let source = sources[first_source + column];
                let filled;
                (filled, holes) = holes.split_at(rows.len().min(holes.len()));
                if !filled.is_empty() {
                    buffer.scatter_from(source, rows.start, filled);
                }
                if filled.len() < rows.len() {
                    buffer.extend_from(source, rows.start + filled.len()..rows.end);
                }
            }
            buffer.swap_rows(&self.swaps);
            buffer.truncate(new_len);
        }
        self.dealt.clear();

        let entities = chunk.entities();
        let placed = self
            .changed
            .iter()
            .map(|&row| (entities[usize::from(row)], Place::new(id, row.into())));
        let updates = despawned.iter().map(|&entity| (entity, Place::NOWHERE)).chain(placed);
        let shard =
            |entity: Entity| (u64::from(entity.slot()) >> shard_shift) as usize % SLOT_SHARDS;
        // A counting sort. Counts go two places up, so that each start ends where it belongs.
        self.slot_updates.extend(updates.clone());
        let starts = &mut self.shard_starts;
        self.slot_updates.iter().for_each(|&(entity, _)| starts[shard(entity) + 2] += 1);
        (2..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
        updates.for_each(|update| {
            let next = &mut starts[shard(update.0) + 1];
            self.slot_updates[usize::from(std::mem::replace(next, *next + 1))] = update;
        });
    }

    #[inline]
    pub fn slot_updates(&self, shard: usize) -> &[(Entity, Place)] {
        &self.slot_updates[self.shard_starts[shard].into()..self.shard_starts[shard + 1].into()]
    }
}
