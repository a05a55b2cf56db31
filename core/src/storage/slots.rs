//! The table from slot to epoch and place.
//!
//! ```text
//!            epoch                   place      in `free`
//! occupied   the owner's             its row    no
//! free       the next owner's        NOWHERE    yes
//! retired    0, which no handle has  NOWHERE    no
//! ```
//!
//! Slots past the last page are free, in their first epoch.

#[cfg(feature = "save")]
mod image;

use std::num::NonZeroU32;

use smallvec::SmallVec;

use super::recycle::{Recycle, Recycler};
use super::row::{CHUNK_ROWS, Place, Row, RowSet, Rows};
use crate::entity::Entity;
use crate::hash::{StateHash, StateHasher};
use crate::prefetch::prefetch;
use crate::sync::{AccessCell, Counted, make_mut};

pub const PAGE_SLOTS: usize = CHUNK_ROWS;

/// Past this many, scattered writes touch so much of a page that going over all of it is as quick.
const MOST_STALE_SLOTS: usize = PAGE_SLOTS / 24;

#[derive(Clone, Copy)]
#[repr(align(8))]
struct Slot {
    epoch: u32,
    place: Place,
}

impl Slot {
    /// `NOWHERE` ends the entity's epoch, which retires a slot that has no more.
    #[inline(always)]
    fn new(entity: Entity, place: Place) -> Self {
        Self { epoch: entity.epoch().wrapping_add(u32::from(place == Place::NOWHERE)), place }
    }

    #[inline(always)]
    fn is_free(&self) -> bool {
        (self.place == Place::NOWHERE) & (self.epoch != 0)
    }
}

pub struct Page {
    slots: [Slot; PAGE_SLOTS],
    pub(super) free: RowSet,
    access: AccessCell,
}

impl Default for Page {
    fn default() -> Self {
        let slots = [Slot { epoch: 1, place: Place::NOWHERE }; _];
        Self { slots, free: RowSet::full(), access: AccessCell::default() }
    }
}

impl Recycle for Page {
    fn blank(&self) -> Self {
        Self::default()
    }

    fn catch_up(&mut self, current: &Self, stale: Rows<'_>) {
        current.access.read();
        self.access.write();
        self.free.clone_from(&current.free);
        match stale {
            Rows::Only(rows) if rows.len() < MOST_STALE_SLOTS => {
                let indices = rows.iter().map(|&row| usize::from(row) % PAGE_SLOTS);
                indices.for_each(|index| self.slots[index] = current.slots[index]);
            }
            _ => self.slots.copy_from_slice(&current.slots),
        }
    }
}

#[derive(Clone, Default)]
pub struct SlotTable {
    pub(super) pages: Vec<Counted<Page>>,
    /// Kept beside the pages, so that counting free slots touches none of them.
    pub(super) free_counts: Vec<u32>,
}

/// A table's pages, borrowed so that a loop can keep them in registers.
#[derive(Clone, Copy)]
pub struct Slots<'a>(&'a [Counted<Page>]);

impl Slots<'_> {
    /// The place of `entity`, or one that is in no chunk.
    #[inline(always)]
    pub fn place_or_nowhere(self, entity: Entity) -> Place {
        match self.slot(entity.slot()) {
            Some(slot) if slot.epoch == entity.epoch() => slot.place,
            _ => Place::NOWHERE,
        }
    }

    #[inline(always)]
    pub fn prefetch(self, slot: u32) {
        if let Some(page) = self.0.get(slot as usize / PAGE_SLOTS) {
            prefetch(&page.slots[slot as usize % PAGE_SLOTS]);
        }
    }

    /// Calls `visit` with the owner and place of a slot, here and in `later`, for each slot that is
    /// in use in either and some that are not. The flag says that the two are equal.
    #[inline(always)]
    pub fn pair_with(self, later: Self, mut visit: impl FnMut([Option<(Entity, Place)>; 2], bool)) {
        const BLOCK: usize = 64;
        static UNUSED: [Slot; BLOCK] = [Slot { epoch: 1, place: Place::NOWHERE }; _];
        for first in (0..self.0.len().max(later.0.len()) * PAGE_SLOTS).step_by(BLOCK) {
            let [old, new] = [self, later].map(|slots| {
                let (page, index) = (slots.0.get(first / PAGE_SLOTS)?, first % PAGE_SLOTS);
                page.access.read();
                (page.free.bits_from(index) != u64::MAX)
                    .then(|| &page.slots.as_chunks().0[index / BLOCK])
            });
            if old.is_none() && new.is_none() {
                continue;
            }
            let pairs = old.unwrap_or(&UNUSED).iter().zip(new.unwrap_or(&UNUSED));
            for (number, (old, new)) in (first as u32..).zip(pairs) {
                let owner = |slot: &Slot| {
                    Some((Entity::new(number, NonZeroU32::new(slot.epoch)?), slot.place))
                };
                if (old.epoch == new.epoch) & (old.place == new.place) {
                    visit([owner(new); 2], true);
                } else {
                    visit([owner(old), owner(new)], false);
                }
            }
        }
    }

    #[inline(always)]
    fn slot(self, slot: u32) -> Option<Slot> {
        let page = self.0.get(slot as usize / PAGE_SLOTS)?;
        page.access.read();
        Some(page.slots[slot as usize % PAGE_SLOTS])
    }
}

impl SlotTable {
    #[inline(always)]
    pub fn read(&self) -> Slots<'_> {
        Slots(&self.pages)
    }

    #[inline]
    pub fn place(&self, entity: Entity) -> Option<Place> {
        Some(self.read().place_or_nowhere(entity)).filter(|&place| place != Place::NOWHERE)
    }

    /// Whether `entity` is the next owner of a free slot.
    pub fn is_unborn(&self, entity: Entity) -> bool {
        self.place(entity).is_none() && self.next_owner(entity.slot()) == Some(entity)
    }

    /// The handle that `slot`, if free, gives out next.
    #[inline]
    pub(super) fn next_owner(&self, slot: u32) -> Option<Entity> {
        let epoch = self.read().slot(slot).map_or(1, |slot| slot.epoch);
        Some(Entity::new(slot, NonZeroU32::new(epoch)?))
    }

    pub fn slot_count(&self) -> usize {
        self.pages.len() * PAGE_SLOTS
    }

    pub fn allocated_bytes(&self) -> usize {
        self.pages.len() * size_of::<Page>()
    }
}

impl StateHash for SlotTable {
    /// Places follow from the chunks, which are hashed too.
    fn hash_state(&self, hasher: &mut StateHasher) {
        hasher.add(&self.pages.len());
        self.pages.iter().flat_map(|page| &page.slots).for_each(|slot| hasher.add(&slot.epoch));
    }
}

/// The writer's side of a slot table.
#[derive(Default)]
pub struct SlotWriter {
    recyclers: Vec<Recycler<Page>>,
}

impl SlotWriter {
    /// The pages of `table`, after adding any that are missing below `slot_count`.
    #[inline(always)]
    pub fn pages<'a>(
        &'a mut self,
        table: &'a mut Counted<SlotTable>,
        slot_count: usize,
    ) -> Pages<'a> {
        let table = make_mut(table);
        let page_count = slot_count.div_ceil(PAGE_SLOTS).max(table.pages.len());
        if self.recyclers.len() < page_count {
            self.grow(table, page_count);
        }
        let SlotTable { pages, free_counts } = table;
        Pages { first: 0, pages, free_counts, recyclers: &mut self.recyclers }
    }

    #[cold]
    fn grow(&mut self, table: &mut SlotTable, page_count: usize) {
        table.pages.resize_with(page_count, || Counted::new(Page::default()));
        table.free_counts.resize(page_count, PAGE_SLOTS as u32);
        self.recyclers.resize_with(page_count, Recycler::default);
    }

    /// Carries on after the table has been replaced by another version.
    pub fn switch(&mut self, from: &SlotTable, to: &SlotTable) {
        self.recyclers.truncate(to.pages.len());
        for (recycler, (from, to)) in
            self.recyclers.iter_mut().zip(from.pages.iter().zip(&to.pages))
        {
            recycler.switch(from, to);
        }
    }

    pub fn recyclers(&mut self) -> &mut [Recycler<Page>] {
        &mut self.recyclers
    }

    pub fn spare_bytes(&self) -> usize {
        self.recyclers.iter().flat_map(Recycler::spares).count() * size_of::<Page>()
    }
}

/// Exclusive access to a run of pages.
pub struct Pages<'a> {
    first: usize,
    pages: &'a mut [Counted<Page>],
    free_counts: &'a mut [u32],
    recyclers: &'a mut [Recycler<Page>],
}

impl<'a> Pages<'a> {
    pub fn len(&self) -> usize {
        self.pages.len()
    }

    /// Runs of `count` pages, for separate jobs.
    pub fn split(self, count: usize) -> impl ExactSizeIterator<Item = Pages<'a>> {
        let runs = self.pages.chunks_mut(count).zip(self.free_counts.chunks_mut(count));
        runs.zip(self.recyclers.chunks_mut(count)).enumerate().map(
            move |(run, ((pages, free_counts), recyclers))| Pages {
                first: self.first + run * count,
                pages,
                free_counts,
                recyclers,
            },
        )
    }

    /// Records where `entity` now is, or with `NOWHERE` that it has ended.
    #[inline(always)]
    pub fn set(&mut self, entity: Entity, place: Place) {
        let (number, index) = self.locate(entity);
        let page =
            self.recyclers[number].write(&mut self.pages[number], Rows::Only(&[index as Row]));
        page.access.write();
        let (slot, count) = (Slot::new(entity, place), &mut self.free_counts[number]);
        *count = *count + u32::from(slot.is_free()) - u32::from(page.free.contains(index));
        page.free.set(index, slot.is_free());
        page.slots[index] = slot;
    }

    /// `set`, for an entity that was alive and still is.
    #[inline(always)]
    pub fn relocate(&mut self, entity: Entity, place: Place) {
        let (number, index) = self.locate(entity);
        let page =
            self.recyclers[number].write(&mut self.pages[number], Rows::Only(&[index as Row]));
        page.access.write();
        page.slots[index].place = place;
    }

    /// Calls `set` with each update, or does the same faster if there are many.
    pub fn set_all<'u>(&mut self, updates: impl Iterator<Item = &'u [(Entity, Place)]> + Clone) {
        let count: usize = updates.clone().map(<[_]>::len).sum();
        if count < self.pages.len() * MOST_STALE_SLOTS {
            return updates.flatten().for_each(|&(entity, place)| self.set(entity, place));
        }
        let first_slot = self.first * PAGE_SLOTS;
        let writable = self.recyclers.iter_mut().zip(&mut *self.pages);
        let mut pages: SmallVec<[&mut Page; 16]> =
            writable.map(|(it, page)| it.write(page, Rows::All)).collect();
        let pages = pages.as_mut_slice();
        for updates in updates {
            for &(entity, place) in updates {
                let slot = entity.slot() as usize - first_slot;
                let (page, index) = (&mut *pages[slot / PAGE_SLOTS], slot % PAGE_SLOTS);
                page.slots[index] = Slot::new(entity, place);
                page.free.set_unsummarised(index, page.slots[index].is_free());
            }
        }
        for (page, count) in pages.iter_mut().zip(&mut *self.free_counts) {
            page.access.write();
            *count = page.free.summarise() as u32;
        }
    }

    #[inline]
    fn locate(&self, entity: Entity) -> (usize, usize) {
        let slot = entity.slot() as usize;
        (slot / PAGE_SLOTS - self.first, slot % PAGE_SLOTS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::storage::free::FreeSlots;
    use crate::{Snapshot, Tick, Timeline, World};

    /// Goes on from `world` as if the free `slot` had had `owners` owners.
    fn aged(mut world: World, slot: u32, owners: u32) -> World {
        let (mut state, last) = (world.freeze(), NonZeroU32::new(owners).unwrap());
        SlotWriter::default()
            .pages(&mut state.slots, 1)
            .set(Entity::new(slot, last), Place::NOWHERE);
        state.into()
    }

    fn snapshot(world: &mut World) -> Snapshot {
        let stamp = (Timeline(0), Tick(0));
        Snapshot::new(stamp, world.freeze(), Default::default(), world.take_record(), ())
    }

    #[test]
    fn a_slot_past_its_last_epoch_is_retired() {
        let (mut world, mut lives) = (World::new(), Vec::new());
        for life in 0..6 {
            let entity = world.spawn(());
            lives.push((entity, snapshot(&mut world)));
            assert!(world.despawn(entity));
            // Rebuilding the world, as a restore does, must not bring the slot back either.
            match life {
                0 => world = aged(world, 0, u32::MAX - 2),
                3 => world = world.freeze().into(),
                _ => {}
            }
        }
        let handles: Vec<_> = lives.iter().map(|(it, _)| (it.slot(), it.epoch())).collect();
        assert_eq!(handles, [(0, 1), (0, u32::MAX - 1), (0, u32::MAX), (1, 1), (1, 2), (1, 3)]);

        world.spawn_batch([(); 10]);
        for &(entity, _) in &lives {
            assert!(!world.contains(entity) && !world.despawn(entity) && !world.is_unborn(entity));
            for (owner, snapshot) in &lives {
                assert_eq!(snapshot.contains(entity), entity == *owner);
            }
        }
    }

    #[test]
    fn despawns_in_bulk_retire_slots_too() {
        let (mut writer, mut table) = (SlotWriter::default(), Counted::new(SlotTable::default()));
        let count = 2 * MOST_STALE_SLOTS as u32;
        let ends: Vec<_> =
            (0..count).map(|slot| (Entity::new(slot, NonZeroU32::MAX), Place::NOWHERE)).collect();
        writer.pages(&mut table, 1).set_all([ends.as_slice()].into_iter());
        assert_eq!(FreeSlots::at_rank(&table, 0).take_from(&table).slot(), count);
    }
}
