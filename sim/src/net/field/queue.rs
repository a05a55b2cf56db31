//! A list that lasts for one tick.

use nextthink_core::{Remap, Remapper, StateHash, StateHasher, Tick};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Codec, Exact, Layout, Reader, Writer};
use crate::net::control::decode;

/// A field for what happened to an entity in one tick, such as its footsteps. Mark it `#[net(queue)]`.
///
/// It knows its tick, so it is empty in the next without anyone having to visit the entity.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Queue<T> {
    tick: Tick,
    items: Vec<T>,
}

impl<T> Queue<T> {
    /// Adds an item in the tick being simulated: `cx.tick()` or, for the host, the next one.
    pub fn push(&mut self, tick: Tick, item: T) {
        if std::mem::replace(&mut self.tick, tick) != tick {
            self.items.clear();
        }
        self.items.push(item);
    }

    /// What was added in `tick`, if that is the latest in which anything was.
    pub fn items(&self, tick: Tick) -> &[T] {
        if self.tick == tick { &self.items } else { &[] }
    }
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        Self { tick: Tick(0), items: Vec::new() }
    }
}

impl<T: StateHash> StateHash for Queue<T> {
    fn hash_state(&self, hasher: &mut StateHasher) {
        hasher.add(&(self.tick, &self.items));
    }
}

/// Its items have been sent where they happened.
impl<T> Remap for Queue<T> {
    fn remap(&mut self, _: &mut Remapper) {
        *self = Self::default();
    }
}

impl<T: Serialize + DeserializeOwned> Codec<Queue<T>> for Exact {
    fn layout(&self, layout: &mut Layout<'_>) {
        layout.bytes();
    }

    fn write(&self, value: &Queue<T>, out: &mut Writer<'_>) {
        let items = Some(value.items(out.tick)).filter(|items| !items.is_empty());
        let bytes =
            items.and_then(|it| postcard::to_allocvec(it).map_err(|it| out.report(it)).ok());
        out.put_bytes(bytes.as_deref(), true);
    }

    fn read(&self, input: &mut Reader<'_>) -> Option<Queue<T>> {
        match input.bytes() {
            [] => Some(Queue::default()),
            bytes => Some(Queue { tick: input.tick, items: decode(bytes).ok()? }),
        }
    }
}
