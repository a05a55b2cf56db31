//! Fetches what a think is about to read, where the processor could not foresee it.

use super::terms::{BorrowVisitor, Query};
use crate::component::Component;
use crate::prefetch::prefetch_all;
use crate::state::WorldState;
use crate::storage::chunk::Chunk;

/// The columns of one chunk that have been fetched already.
#[derive(Clone, Copy, Debug, Default)]
pub struct Warmed(u64);

impl Warmed {
    /// Fetches `Q`'s columns, which a think that branches reads in no pattern, and the slots of the
    /// entities that they point to.
    #[inline]
    pub fn add<Q: Query>(&mut self, chunk: &Chunk, world: &WorldState) {
        Q::borrows(&mut Warm { chunk, world, done: self });
    }
}

struct Warm<'a> {
    chunk: &'a Chunk,
    world: &'a WorldState,
    done: &'a mut Warmed,
}

impl BorrowVisitor for Warm<'_> {
    #[inline]
    fn visit<T: Component>(&mut self, _: bool) {
        let Some(column) = self.chunk.column_index::<T>() else { return };
        let bit = 1 << (column % 64);
        if self.done.0 & bit != 0 {
            return;
        }
        self.done.0 |= bit;
        let values = self.chunk.columns[column].as_slice::<T>();
        if T::HAS_LINKS {
            let slots = self.world.slots.read();
            for value in values {
                value.visit_links(&mut |link| slots.prefetch(link.map_or(0, |it| it.slot())));
            }
        } else if size_of::<T>() <= 16 {
            // Of a larger component, most lines may never be read.
            prefetch_all(values);
        }
    }
}
