//! The slot allocator: free slots are given out lowest first.
//!
//! That needs no list of its own, so the slot table alone decides every handle. Jobs allocate side
//! by side by starting at different ranks among the free slots.

use super::slots::{PAGE_SLOTS, SlotTable};
use crate::entity::Entity;

/// A position among the free slots of one version of a world.
#[derive(Clone, Copy, Debug, Default)]
pub struct FreeSlots {
    /// The lowest slot that has not been passed.
    from: u64,
}

impl FreeSlots {
    /// Passes the `rank` lowest free slots.
    pub(crate) fn at_rank(table: &SlotTable, mut rank: u64) -> Self {
        for (number, &count) in table.free_counts.iter().enumerate() {
            if rank < u64::from(count) {
                let index = table.pages[number].free.nth(rank as usize).expect("counted as free");
                return Self { from: (number * PAGE_SLOTS + index) as u64 };
            }
            rank -= u64::from(count);
        }
        Self { from: (table.pages.len() * PAGE_SLOTS) as u64 + rank }
    }

    /// Goes back, if need be, to a slot that has become free.
    #[inline]
    pub(crate) fn rewind_to(&mut self, entity: Entity) {
        self.from = self.from.min(entity.slot().into());
    }

    #[inline]
    pub(crate) fn take_from(&mut self, table: &SlotTable) -> Entity {
        const PAGE: u64 = PAGE_SLOTS as u64;
        let mut number = (self.from / PAGE) as usize;
        while let Some(&count) = table.free_counts.get(number) {
            let from = (self.from % PAGE) as usize;
            if count > 0
                && let Some(index) = table.pages[number].free.first_from(from)
            {
                self.from += (index - from) as u64;
                break;
            }
            number += 1;
            self.from = number as u64 * PAGE;
        }
        let slot = u32::try_from(self.from).ok().filter(|&slot| slot < u32::MAX);
        self.from += 1;
        let slot = slot.expect("a world holds fewer than 2^32 entities");
        table.next_owner(slot).expect("a retired slot is never free")
    }
}
