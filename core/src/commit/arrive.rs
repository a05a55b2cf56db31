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
    shard_starts: [u16; SLOT_SHARDS + 1],
    unsorted_updates: Vec<(Entity, Place)>,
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

        let (entities, unsorted) = (chunk.entities(), &mut self.unsorted_updates);
        clear_for_reuse(unsorted);
        unsorted.extend(despawned.iter().map(|&entity| (entity, Place::NOWHERE)));
        unsorted.extend(
            self.changed
                .iter()
                .map(|&row| (entities[usize::from(row)], Place::new(id, row.into()))),
        );
        self.shard_starts = sort_by_shard(unsorted, &mut self.slot_updates, shard_shift);
    }

    #[inline]
    pub fn slot_updates(&self, shard: usize) -> &[(Entity, Place)] {
        &self.slot_updates[self.shard_starts[shard].into()..self.shard_starts[shard + 1].into()]
    }
}

/// A counting sort. Returns where each shard starts.
fn sort_by_shard(
    updates: &[(Entity, Place)],
    sorted: &mut Vec<(Entity, Place)>,
    shift: u32,
) -> [u16; SLOT_SHARDS + 1] {
    let shard = |entity: Entity| (u64::from(entity.slot()) >> shift) as usize % SLOT_SHARDS;
    // Neighbours are often of one shard. Two counters for each keep them from waiting on each other.
    let mut next = [[0u32; SLOT_SHARDS]; 2];
    for (index, &(entity, _)) in updates.iter().enumerate() {
        next[index % 2][shard(entity)] += 1;
    }
    let (mut starts, mut total) = ([0; SLOT_SHARDS + 1], 0);
    for shard in 0..SLOT_SHARDS {
        for next in &mut next {
            total += std::mem::replace(&mut next[shard], total);
        }
        starts[shard + 1] = total as u16;
    }
    sorted.extend_from_slice(updates);
    let sorted = &mut sorted[..];
    for (index, &update) in updates.iter().enumerate() {
        let next = &mut next[index % 2][shard(update.0)];
        sorted[*next as usize] = update;
        *next += 1;
    }
    starts
}
