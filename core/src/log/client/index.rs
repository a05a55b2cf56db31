//! Finds the row of a network id.
//!
//! Senders mostly count their ids up, or put a slot in the low bits. While no two ids have the same
//! low bits, those lead straight to the row. Any other ids go in a hash table with a seed of its own.

use std::hash::BuildHasher;

use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashTable};

use super::capacity::trim;
use super::key::NetworkId;

#[derive(Default)]
pub struct Index {
    /// The id in each row.
    pub ids: Vec<NetworkId>,
    /// Empty if `hashed` is in use. Vacant places name row 0, which spares lookups a branch.
    by_low_bits: Vec<u32>,
    hashed: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

impl Index {
    #[inline(always)]
    pub fn row(&self, id: NetworkId) -> Option<usize> {
        let has_id = |&row: &u32| self.ids.get(row as usize) == Some(&id);
        let row = match self.by_low_bits.get(low_bits(id, self.by_low_bits.len())) {
            Some(row) => Some(row).filter(|row| has_id(row)),
            None => self.hashed.find(self.hasher.hash_one(id), has_id),
        };
        row.map(|&row| row as usize)
    }

    /// Indexes `ids`, of which there is at least one. The error is an id that is there twice.
    pub fn rebuild(&mut self) -> Result<(), NetworkId> {
        trim(&mut self.ids);
        if self.index_by_low_bits() {
            self.hashed = HashTable::new();
            return Ok(());
        }
        self.by_low_bits.clear();
        let Self { ids, hashed, hasher, .. } = self;
        hashed.clear();
        if !(ids.len()..=4 * ids.len()).contains(&hashed.capacity()) {
            *hashed = HashTable::with_capacity(ids.len());
        }
        let id_in = |&row: &u32| ids[row as usize];
        for (row, &id) in (0..).zip(&*ids) {
            let rehash = |it: &u32| hasher.hash_one(id_in(it));
            match hashed.entry(hasher.hash_one(id), |it| id_in(it) == id, rehash) {
                Entry::Occupied(_) => return Err(id),
                Entry::Vacant(place) => _ = place.insert(row),
            }
        }
        Ok(())
    }

    fn index_by_low_bits(&mut self) -> bool {
        let places = (2 * self.ids.len()).next_power_of_two();
        self.by_low_bits.clear();
        self.by_low_bits.resize(places, 0);
        self.by_low_bits.shrink_to(places);
        let (rows, first) = (self.by_low_bits.as_mut_slice(), low_bits(self.ids[0], places));
        (0..).zip(&self.ids).skip(1).all(|(row, &id)| {
            let place = low_bits(id, places);
            std::mem::replace(&mut rows[place], row) == 0 && place != first
        })
    }
}

#[inline(always)]
fn low_bits(id: NetworkId, places: usize) -> usize {
    id.0 as usize & places.wrapping_sub(1)
}
