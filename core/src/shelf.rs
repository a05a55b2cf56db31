//! Buffers that are emptied and used again every tick.

/// Capacity that is always worth keeping, in items.
const SMALL: usize = 256;

/// The capacity to keep for a buffer that held `len` items: a spike's memory goes back by halves.
#[inline]
pub fn capacity_to_keep(len: usize, capacity: usize) -> usize {
    if capacity > SMALL && len < capacity / 8 { capacity / 2 } else { capacity }
}

/// Empties `items`, keeping about as much capacity as they have needed lately.
#[inline]
pub fn clear_for_reuse<T>(items: &mut Vec<T>) {
    let capacity = capacity_to_keep(items.len(), items.capacity());
    items.clear();
    items.shrink_to(capacity);
}

/// A few keyed buffers, listed in the order of their first use since the last `clear`.
///
/// Idle buffers are kept for reuse, but which of them exist never shows in that order.
#[derive(Clone, Debug)]
pub struct Shelf<K, V> {
    entries: Vec<(K, V)>,
    in_use: usize,
}

impl<K, V> Default for Shelf<K, V> {
    fn default() -> Self {
        Self { entries: Vec::new(), in_use: 0 }
    }
}

impl<K: PartialEq + Clone, V> Shelf<K, V> {
    /// The position and buffer for `key`. The position holds until the next `clear`.
    #[inline]
    pub fn entry(&mut self, key: &K, make: impl FnOnce() -> V) -> (usize, &mut V) {
        let found = self.in_use().iter().position(|(other, _)| other == key);
        let index = found.unwrap_or_else(|| self.take_into_use(key, make));
        (index, &mut self.entries[index].1)
    }

    #[cold]
    fn take_into_use(&mut self, key: &K, make: impl FnOnce() -> V) -> usize {
        let idle = self.entries.iter().position(|(other, _)| other == key).unwrap_or_else(|| {
            self.entries.push((key.clone(), make()));
            self.entries.len() - 1
        });
        self.entries.swap(idle, self.in_use);
        self.in_use += 1;
        self.in_use - 1
    }

    /// The keys and buffers used since the last `clear`.
    #[inline]
    pub fn in_use(&self) -> &[(K, V)] {
        &self.entries[..self.in_use]
    }

    /// Like [`in_use`](Self::in_use), for writing.
    pub fn in_use_mut(&mut self) -> impl Iterator<Item = (&K, &mut V)> {
        self.entries[..self.in_use].iter_mut().map(|(key, buffer)| (&*key, buffer))
    }

    /// Makes every buffer idle, passing each to `empty`.
    pub fn clear(&mut self, mut empty: impl FnMut(&mut V)) {
        const MOST_IDLE: usize = 8;
        self.entries.truncate(self.in_use + MOST_IDLE);
        self.in_use = 0;
        self.entries.iter_mut().for_each(|(_, buffer)| empty(buffer));
    }
}
