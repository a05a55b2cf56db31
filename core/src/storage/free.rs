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
    /// Bit `i` is set if slot `from + i` is known to be free.
    ahead: u64,
}

impl FreeSlots {
    /// Passes the `rank` lowest free slots.
    pub(crate) fn at_rank(table: &SlotTable, mut rank: u64) -> Self {
        for (number, &count) in table.free_counts.iter().enumerate() {
            if rank < u64::from(count) {
                let index = table.pages[number].free.nth(rank as usize).expect("counted as free");
                return Self { from: (number * PAGE_SLOTS + index) as u64, ahead: 0 };
            }
            rank -= u64::from(count);
        }
        Self { from: (table.pages.len() * PAGE_SLOTS) as u64 + rank, ahead: 0 }
    }

    /// Goes back, if need be, to a slot that has become free.
    #[inline]
    pub(crate) fn rewind_to(&mut self, entity: Entity) {
        *self = Self { from: self.from.min(entity.slot().into()), ahead: 0 };
    }

    #[inline]
    pub(crate) fn take_from(&mut self, table: &SlotTable) -> Entity {
        if self.ahead == 0 {
            self.seek(table);
        }
        let skipped = self.ahead.trailing_zeros();
        let slot = self.from + u64::from(skipped);
        (self.from, self.ahead) = (slot + 1, self.ahead >> skipped >> 1);
        table.next_owner(slot as u32).expect("a retired slot is never free")
    }

    /// Moves on to the next free slot.
    #[inline(never)]
    fn seek(&mut self, table: &SlotTable) {
        const PAGE: u64 = PAGE_SLOTS as u64;
        let mut number = (self.from / PAGE) as usize;
        while let Some(&count) = table.free_counts.get(number) {
            let (from, free) = ((self.from % PAGE) as usize, &table.pages[number].free);
            if count > 0
                && let Some(index) = free.first_from(from)
            {
                (self.from, self.ahead) =
                    (self.from + (index - from) as u64, free.bits_from(index));
                return;
            }
            number += 1;
            self.from = number as u64 * PAGE;
        }
        assert!(self.from < (1 << 32) - PAGE, "a world holds fewer than 2^32 entities");
        self.ahead = u64::MAX;
    }
}
