//! Takes a world to another of its versions.

use super::World;
use crate::state::WorldState;
use crate::store::Store;

/// For the tick.
#[doc(hidden)]
impl World {
    /// Like `*self = state.into()`, but keeps the old buffers for the ticks to come, and the ids of
    /// the components added since.
    pub fn rewind(&mut self, mut state: WorldState) {
        self.spare = None;
        if !self.registry.extends(&state.registry) {
            return *self = state.into();
        }
        state.registry = self.registry.clone();
        let mut old = std::mem::replace(&mut self.store, Store::new(state));
        self.store.freezes = old.freezes;
        let Store { state, shops, slot_writer, .. } = &mut self.store;
        let chunks = old.state.chunks.iter().zip(&state.chunks);
        for ((mut kept, shop), chunks) in old.shops.into_iter().zip(shops).zip(chunks) {
            if let (Some(from), Some(to)) = chunks
                && from.archetype.components() == to.archetype.components()
            {
                kept.switch(from, to);
                *shop = kept;
            }
        }
        old.slot_writer.switch(&old.state.slots, &state.slots);
        *slot_writer = old.slot_writer;
    }
}
