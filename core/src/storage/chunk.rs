//! Up to `CHUNK_ROWS` entities of one archetype.

use std::sync::Arc;

use super::archetype::Archetype;
use super::buffer::Buffer;
use super::recycle::Recycle;
use super::registry::Registry;
use super::row::Rows;
use crate::entity::Entity;
use crate::hash::{StateHash, StateHasher};
use crate::sync::Counted;
use crate::type_map::TypeKey;

const BUCKETS: usize = 64;
/// In `first_columns`: the bucket has no column.
const NONE: u8 = u8::MAX;

/// One version of a chunk. Columns that were not written are shared with the version before.
pub struct Chunk {
    pub(crate) archetype: Arc<Archetype>,
    pub(crate) columns: Vec<Counted<Buffer>>,
    /// For each bucket of types, the first column in it, which is nearly always the only one.
    first_columns: [u8; BUCKETS],
}

impl Chunk {
    pub(crate) fn new(archetype: Arc<Archetype>, registry: &Registry) -> Self {
        let buffer = |&id| Counted::new(Buffer::new(registry.descriptor(id).clone()));
        let columns: Vec<_> = archetype.components().iter().map(buffer).collect();
        let mut first_columns = [NONE; _];
        for (index, column) in columns.iter().enumerate().rev() {
            first_columns[bucket(column.descriptor().key())] =
                index.min(usize::from(NONE) - 1) as u8;
        }
        Self { archetype, columns, first_columns }
    }

    #[inline(always)]
    pub(crate) fn column_index<T: 'static>(&self) -> Option<usize> {
        match self.first_columns[bucket(TypeKey::of::<T>())] {
            NONE => None,
            first if self.columns[usize::from(first)].holds::<T>() => Some(first.into()),
            first => {
                (first.into()..self.columns.len()).find(|&it: &usize| self.columns[it].holds::<T>())
            }
        }
    }

    /// `column_index`, for any component.
    #[inline]
    pub(crate) fn column_of(&self, key: TypeKey) -> Option<usize> {
        let first = Some(self.first_columns[bucket(key)]).filter(|&it| it != NONE)?;
        (first.into()..self.columns.len())
            .find(|&it: &usize| self.columns[it].descriptor().key() == key)
    }

    /// The entity in each row.
    #[inline]
    pub fn entities(&self) -> &[Entity] {
        self.columns[0].as_slice()
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.columns[0].len()
    }

    /// The value of `T` in each row. Equal addresses in two live versions mean equal values.
    #[inline]
    pub fn column<T: 'static>(&self) -> Option<&[T]> {
        Some(self.buffer::<T>()?.as_slice())
    }

    /// Whether the entities have a `T`.
    #[inline]
    pub fn has<T: 'static>(&self) -> bool {
        self.column_index::<T>().is_some()
    }

    #[inline]
    pub(crate) fn buffer<T: 'static>(&self) -> Option<&Counted<Buffer>> {
        Some(&self.columns[self.column_index::<T>()?])
    }

    #[inline]
    pub(crate) fn buffer_of(&self, key: TypeKey) -> Option<&Counted<Buffer>> {
        Some(&self.columns[self.column_of(key)?])
    }
}

#[inline(always)]
fn bucket(key: TypeKey) -> usize {
    key.bits() as usize % BUCKETS
}

impl Recycle for Chunk {
    fn blank(&self) -> Self {
        Self { archetype: self.archetype.clone(), columns: self.columns.clone(), ..*self }
    }

    /// Lets go of the old columns, which is what frees them for reuse.
    fn catch_up(&mut self, current: &Self, _: Rows<'_>) {
        for (column, current) in self.columns.iter_mut().zip(&current.columns) {
            if !Counted::ptr_eq(column, current) {
                *column = current.clone();
            }
        }
    }
}

impl StateHash for Chunk {
    fn hash_state(&self, hasher: &mut StateHasher) {
        let mut columns: Vec<&Buffer> = self.columns.iter().map(|column| &**column).collect();
        columns.sort_by_key(|column| column.descriptor().name());
        hasher.add(&(self.len(), columns.len()));
        for column in columns {
            hasher.add(column.descriptor().name());
            column.hash_values(hasher);
        }
    }
}

impl std::fmt::Debug for Chunk {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let names: Vec<_> = self.columns[1..].iter().map(|it| it.descriptor().name()).collect();
        write!(f, "{} x {names:?}", self.len())
    }
}
