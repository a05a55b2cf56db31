//! Saves and loads a slot table. A page leaves out the unused slots at its end.

use super::{PAGE_SLOTS, Page, Slot, SlotTable};
use crate::codec::{Plain, Put};
use crate::save::loader::Loader;
use crate::save::saver::{Lineage, Saver};
use crate::save::{LoadError, SaveError};
use crate::storage::row::Place;
use crate::sync::Counted;

/// The epoch and the place.
type Stored = [u32; 2];

/// The allocator never reaches the last page.
const MOST_PAGES: usize = u32::MAX as usize / PAGE_SLOTS;

impl SlotTable {
    pub fn save(&self, saver: &mut Saver) -> Result<(), SaveError> {
        saver.bytes.put_count(self.pages.len());
        self.pages.iter().enumerate().try_for_each(|(number, page)| {
            saver.page(Lineage::Slots { page: number }, &**page, |saver| {
                page.save(&mut saver.bytes);
                Ok(())
            })
        })
    }

    /// Places are not checked against any chunks.
    pub fn load(loader: &mut Loader<'_>) -> Result<Self, LoadError> {
        let (mut table, count) = (Self::default(), loader.cursor.count()?);
        if count > MOST_PAGES {
            return Err(LoadError::Corrupt("there are too many slots"));
        }
        let mut seen = hashbrown::HashSet::new();
        for _ in 0..count {
            let (number, bytes) = loader.page()?;
            if !seen.insert(number) {
                return Err(LoadError::Corrupt("a slot table has one page twice"));
            }
            if !loader.slot_pages.contains_key(&number) {
                loader.spend(size_of::<Page>())?;
                loader.slot_pages.insert(number, Counted::new(Page::load(bytes)?));
            }
            let page = &loader.slot_pages[&number];
            table.free_counts.push(page.free.clone().summarise() as u32);
            table.pages.push(page.clone());
        }
        Ok(table)
    }

    pub fn epochs(&self) -> impl Iterator<Item = u32> {
        self.pages.iter().flat_map(|page| &page.slots).map(|slot| slot.epoch)
    }

    /// The place of each entity.
    pub fn places(&self) -> impl Iterator<Item = Place> {
        let places = self.pages.iter().flat_map(|page| &page.slots).map(|slot| slot.place);
        places.filter(|&place| place != Place::NOWHERE)
    }
}

impl Page {
    fn save(&self, out: &mut Vec<u8>) {
        self.access.read();
        let last = self.slots.iter().rposition(|slot| slot.epoch != 1 || !slot.is_free());
        let stored = self.slots.iter().map(|slot| [slot.epoch, slot.place.0]);
        out.put_all::<Stored>(stored, last.map_or(0, |last| last + 1));
    }

    fn load(bytes: &[u8]) -> Result<Self, LoadError> {
        if bytes.len() > PAGE_SLOTS * Stored::SIZE || !bytes.len().is_multiple_of(Stored::SIZE) {
            return Err(LoadError::Corrupt("a page of slots has the wrong size"));
        }
        let mut page = Self::default();
        let stored = bytes.chunks_exact(Stored::SIZE).filter_map(Stored::fetch);
        for (slot, [epoch, place]) in page.slots.iter_mut().zip(stored) {
            *slot = Slot { epoch, place: Place(place) };
        }
        for (index, slot) in page.slots.iter().enumerate() {
            if slot.place == Place::NOWHERE && slot.epoch != 0 {
                continue;
            }
            if slot.place != Place::NOWHERE && slot.epoch == 0 {
                return Err(LoadError::Corrupt("a retired slot has an owner"));
            }
            page.free.set_unsummarised(index, false);
        }
        page.free.summarise();
        Ok(page)
    }
}
