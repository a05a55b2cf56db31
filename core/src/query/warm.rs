//! Following a handle starts with a miss in the slot table, which the processor cannot foresee.

use std::any::TypeId;

use super::terms::{BorrowVisitor, Query};
use crate::component::Component;
use crate::state::WorldState;
use crate::storage::chunk::Chunk;

/// Fetches the slots of the entities that `Q`'s components point to. `done` is the last component
/// that this was done for in the same chunk.
#[inline]
pub fn warm_links<Q: Query>(chunk: &Chunk, world: &WorldState, done: &mut Option<TypeId>) {
    struct Links<'a>(&'a Chunk, &'a WorldState, &'a mut Option<TypeId>);
    impl BorrowVisitor for Links<'_> {
        #[inline]
        fn visit<T: Component>(&mut self, _: bool) {
            if T::HAS_LINKS && self.2.replace(TypeId::of::<T>()) != Some(TypeId::of::<T>()) {
                let slots = &*self.1.slots;
                for value in self.0.column::<T>().unwrap_or_default() {
                    value.visit_links(&mut |link| slots.prefetch(link.map_or(0, |it| it.slot())));
                }
            }
        }
    }
    Q::borrows(&mut Links(chunk, world, done));
}
