//! Finds the entities whose value of a component differs between two versions of a world.
//!
//! A column that both share is passed over. Any other is compared row by row, and only entities that
//! have changed rows are looked up.

use crate::component::Component;
use crate::entity::Entity;
use crate::hash::StateHasher;
use crate::state::WorldState;
use crate::storage::row::{ChunkId, ones};

/// What became of one component between two snapshots. Each list is in the order of handles.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Changes {
    /// Entities that have it only in the later one: they gained it, or were spawned.
    pub added: Vec<Entity>,
    /// Entities that have it in both, with values that are not equal.
    pub changed: Vec<Entity>,
    /// Entities that have it only in the earlier one: they lost it, or were despawned.
    pub removed: Vec<Entity>,
}

impl WorldState {
    /// How `T` differs from `earlier`, which is any other snapshot of the same simulation. Disabled
    /// entities count. The cost follows the chunks in which `T` was written or rows moved.
    pub fn changes_since<T: Component + PartialEq>(&self, earlier: &Self) -> Changes {
        let (mut changes, mut chunks) = (Changes::default(), Vec::new());
        self.list_chunks_changed_from(earlier, &mut chunks);
        for id in chunks {
            changes.compare_chunk::<T>([earlier, self], id);
        }
        for list in [&mut changes.added, &mut changes.changed, &mut changes.removed] {
            list.sort_unstable_by_key(|entity| entity.slot());
        }
        changes
    }
}

impl Changes {
    /// Whether nothing was added, changed or removed.
    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.changed.is_empty() && self.removed.is_empty()
    }

    fn compare_chunk<T: Component + PartialEq>(&mut self, worlds: [&WorldState; 2], id: ChunkId) {
        let [(old_owners, old), (new_owners, new)] = worlds.map(|world| {
            let columns = world.chunk(id).and_then(|it| Some((it.entities(), it.column::<T>()?)));
            columns.unwrap_or_default()
        });
        unequal_rows(old, new, |row| {
            if old_owners[row] == new_owners[row] && !is_same_nan(&old[row], &new[row]) {
                self.changed.push(new_owners[row]);
            }
        });

        let mut follow = |row: usize| {
            let is_lost = |&&owner: &&Entity| worlds[1].get::<T>(owner).is_none();
            self.removed.extend(old_owners.get(row).filter(is_lost));
            let (Some(&owner), Some(value)) = (new_owners.get(row), new.get(row)) else { return };
            match worlds[0].get::<T>(owner) {
                None => self.added.push(owner),
                Some(was) if was == value || is_same_nan(was, value) => {}
                Some(_) => self.changed.push(owner),
            }
        };
        unequal_rows(old_owners, new_owners, &mut follow);
        (old.len().min(new.len())..old.len().max(new.len())).for_each(follow);
    }
}

/// Visits the rows that both columns have, and in which they differ.
#[inline]
fn unequal_rows<T: PartialEq>(old: &[T], new: &[T], mut visit: impl FnMut(usize)) {
    const BLOCK: usize = 64;
    if std::ptr::eq(old, new) {
        return;
    }
    for (block, (old, new)) in old.chunks(BLOCK).zip(new.chunks(BLOCK)).enumerate() {
        let unequal = || old.iter().zip(new).map(|(old, new)| old != new);
        // Most blocks are equal, and without an early exit that test vectorises.
        if unequal().fold(false, |any, it| any | it) {
            let mask = unequal().enumerate().fold(0, |mask, (row, it)| mask | u64::from(it) << row);
            ones(mask).for_each(|row| visit(block * BLOCK + row));
        }
    }
}

/// A value with a NaN in it does not even equal itself, so two of those are told apart by hash.
#[inline]
#[allow(clippy::eq_op)]
fn is_same_nan<T: Component + PartialEq>(old: &T, new: &T) -> bool {
    let hash = |value: &T| {
        let mut hasher = StateHasher::default();
        value.hash_state(&mut hasher);
        hasher.finish().ok()
    };
    old != old && new != new && hash(old).is_some_and(|old| Some(old) == hash(new))
}
