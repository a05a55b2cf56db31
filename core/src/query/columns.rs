//! The safe face of a query's raw column pointers.
//!
//! Invariant: `rows` lie within a chunk that is borrowed for `'a`, and these columns have the only
//! access to whatever `Q` writes in those rows.

#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::Range;

use super::access::Access;
use super::terms::{Query, ReadOnly, SliceQuery};
use crate::storage::chunk::Chunk;
use crate::storage::row::Rows;
use crate::storage::workshop::ChunkMut;

/// A query's results within one chunk: an iterator that can be sent to another thread.
pub struct Columns<'a, Q: Query> {
    fetch: Q::Fetch,
    rows: Range<usize>,
    chunk: PhantomData<&'a Chunk>,
}

// SAFETY: the pointers stand for `&[T]` and `&mut [T]` of components, which are `Send` and `Sync`.
unsafe impl<Q: Query> Send for Columns<'_, Q> {}

impl<'a, Q: Query> Columns<'a, Q> {
    #[inline(always)]
    pub(crate) fn read(chunk: &'a Chunk) -> Option<Self>
    where
        Q: ReadOnly,
    {
        Some(Self { fetch: Q::fetch(chunk)?, rows: 0..chunk.len(), chunk: PhantomData })
    }

    /// Borrows a chunk that matches `Q`, for a caller that will change no more than `rows`.
    #[doc(hidden)]
    #[inline(always)]
    pub fn write(mut chunk: ChunkMut<'a>, _: Access<Q>, rows: Rows<'_>) -> Self {
        // Copying one column moves no other, and `Access` shows that no term names a written one
        // twice, so every pointer is still good when the last has been fetched.
        Self { fetch: Q::fetch_mut(&mut chunk, rows), rows: 0..chunk.len(), chunk: PhantomData }
    }

    /// The rows of the chunk that are left.
    #[doc(hidden)]
    #[inline(always)]
    pub fn rows(&self) -> Range<usize> {
        self.rows.clone()
    }

    /// The item in a row of the chunk.
    #[doc(hidden)]
    #[inline(always)]
    pub fn at(&mut self, row: usize) -> Q::Item<'_> {
        assert!(self.rows.contains(&row));
        // SAFETY: the row is ours, and `&mut self` keeps the item the only one.
        unsafe { Q::item(self.fetch, row) }
    }

    /// A run of rows of the chunk.
    #[doc(hidden)]
    #[inline(always)]
    pub fn run(&mut self, rows: Range<usize>) -> Columns<'_, Q> {
        assert!(
            self.rows.start <= rows.start && rows.start <= rows.end && rows.end <= self.rows.end
        );
        Columns { fetch: self.fetch, rows, chunk: PhantomData }
    }

    /// All the items at once.
    #[doc(hidden)]
    #[inline(always)]
    pub fn into_slices<S: SliceQuery<Each = Q>>(self) -> S::Slices<'a> {
        // SAFETY: the rows are ours, and go with `self`.
        unsafe { S::slices(self.fetch, self.rows) }
    }

    /// Takes the first `count` items, or all if there are fewer, as columns of their own.
    #[inline]
    pub fn split_off_front(&mut self, count: usize) -> Self {
        let start = self.rows.start;
        self.rows.start += count.min(self.rows.len());
        Self { fetch: self.fetch, rows: start..self.rows.start, chunk: PhantomData }
    }
}

impl<'a, Q: Query> Iterator for Columns<'a, Q> {
    type Item = Q::Item<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let row = self.rows.next()?;
        // SAFETY: the row was ours, and leaves `rows` with this item.
        Some(unsafe { Q::item(self.fetch, row) })
    }

    #[inline]
    fn nth(&mut self, skip: usize) -> Option<Self::Item> {
        self.split_off_front(skip);
        self.next()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.rows.size_hint()
    }
}

impl<Q: Query> ExactSizeIterator for Columns<'_, Q> {}

impl<Q: Query> std::fmt::Debug for Columns<'_, Q> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Columns").field(&self.rows).finish()
    }
}
