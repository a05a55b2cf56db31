//! The writer's side of a chunk.

use std::any::Any;
use std::ops::Deref;

use super::buffer::Buffer;
use super::chunk::Chunk;
use super::journal::Mark;
use super::recycle::Recycler;
use super::row::{ChunkId, RowSet, Rows};
use crate::sync::{Counted, is_shared, is_unique};

/// What a world keeps beside each chunk. None of it is state.
#[derive(Default)]
#[repr(align(128))]
pub struct Workshop {
    header: Recycler<Chunk>,
    columns: Vec<Recycler<Buffer>>,
    /// Rows to despawn at the next commit.
    pub doomed: RowSet,
    cache: Option<Box<dyn Any + Send + Sync>>,
}

impl Workshop {
    pub fn new(columns: usize) -> Self {
        Self { columns: (0..columns).map(|_| Recycler::default()).collect(), ..Self::default() }
    }

    /// Carries on after the chunk has been replaced by another version, of the same archetype.
    pub fn switch(&mut self, from: &Counted<Chunk>, to: &Counted<Chunk>) {
        self.header.switch(from, to);
        for (recycler, (from, to)) in
            self.columns.iter_mut().zip(from.columns.iter().zip(&to.columns))
        {
            recycler.switch(from, to);
        }
    }

    pub fn release_if_idle(&mut self) {
        self.header.release_if_idle();
        self.columns.iter_mut().for_each(Recycler::release_if_idle);
    }

    pub fn written_after<T: 'static>(&self, column: usize, old: &[T]) -> Rows<'_> {
        self.columns[column].written_after(|buffer| std::ptr::eq(buffer.as_slice(), old))
    }

    pub fn spare_bytes(&self) -> usize {
        self.columns.iter().flat_map(Recycler::spares).map(Buffer::allocated_bytes).sum()
    }
}

/// Exclusive access to one chunk. A column is copied when first written, if a snapshot shares it.
pub struct ChunkMut<'a> {
    id: ChunkId,
    chunk: &'a mut Counted<Chunk>,
    shop: &'a mut Workshop,
}

impl Deref for ChunkMut<'_> {
    type Target = Chunk;

    #[inline]
    fn deref(&self) -> &Chunk {
        self.chunk
    }
}

impl<'a> ChunkMut<'a> {
    #[inline]
    pub(crate) fn new(
        id: ChunkId,
        chunk: &'a mut Option<Counted<Chunk>>,
        shop: &'a mut Workshop,
    ) -> Self {
        Self { id, chunk: chunk.as_mut().expect("the chunk exists"), shop }
    }

    /// Which chunk this is.
    #[inline]
    pub fn id(&self) -> ChunkId {
        self.id
    }

    /// The same access, for a shorter time.
    #[inline]
    pub fn reborrow(&mut self) -> ChunkMut<'_> {
        ChunkMut { id: self.id, chunk: self.chunk, shop: self.shop }
    }

    /// The whole column of `T`. The caller must change no more than `rows`, counting those that it
    /// has named since the world was last frozen.
    #[inline]
    pub fn write<T: crate::Component>(&mut self, rows: Rows<'_>) -> Option<&mut [T]> {
        let column = self.column_index::<T>()?;
        Some(self.write_buffer(column, rows).as_mut_slice())
    }

    /// The rows of `T` written since `mark`, and the mark of the present.
    #[inline]
    pub fn written_since<T: 'static>(&self, mark: Option<Mark>) -> Option<(Rows<'_>, Mark)> {
        let journal = self.shop.columns[self.column_index::<T>()?].journal();
        Some((mark.map_or(Rows::All, |mark| journal.since(mark)), journal.now()))
    }

    /// The rows that will be despawned at the next commit.
    #[inline]
    pub fn doomed(&mut self) -> &mut RowSet {
        &mut self.shop.doomed
    }

    /// Lends `visit` a value that stays with the chunk. It must be derivable from the chunk, since
    /// it can be made afresh at any time.
    #[inline]
    pub fn with_cache<C: Any + Send + Sync, R>(
        &mut self,
        make: impl FnOnce(&Chunk) -> C,
        visit: impl FnOnce(&mut Self, &mut C) -> R,
    ) -> R {
        let kept = self.shop.cache.take().and_then(|cache| cache.downcast().ok());
        let mut cache = kept.unwrap_or_else(|| Box::new(make(self)));
        let result = visit(self, &mut cache);
        self.shop.cache = Some(cache);
        result
    }

    #[inline]
    pub(crate) fn write_buffer(&mut self, column: usize, rows: Rows<'_>) -> &mut Buffer {
        self.reborrow().into_buffer(column, rows)
    }

    #[inline(always)]
    pub(crate) fn into_buffer(self, column: usize, rows: Rows<'_>) -> &'a mut Buffer {
        let header = self.shop.header.write(self.chunk, Rows::Only(&[]));
        self.shop.columns[column].write(&mut header.columns[column], rows)
    }

    #[inline]
    pub(crate) fn into_shared(self) -> &'a Chunk {
        self.chunk
    }

    /// The columns as they are: only those that have been written are sure to be unique.
    #[inline]
    pub(crate) fn into_columns(self) -> &'a mut [Counted<Buffer>] {
        &mut self.shop.header.write(self.chunk, Rows::Only(&[])).columns
    }

    /// Copies every column that is shared, so that writing them next runs no component's code.
    #[inline]
    pub(crate) fn unshare(&mut self) {
        if !is_unique(self.chunk) || self.chunk.columns.iter().any(is_shared) {
            self.write_buffers(Rows::Only(&[])).for_each(drop);
        }
    }

    /// Every column, unique, and with room for `extra` more rows.
    #[inline(always)]
    pub(crate) fn write_all(&mut self, rows: Rows<'_>, extra: usize) -> &mut [Counted<Buffer>] {
        let columns = &mut self.shop.header.write(self.chunk, Rows::Only(&[])).columns;
        for (recycler, column) in self.shop.columns.iter_mut().zip(&mut *columns) {
            recycler.write(column, rows).reserve(extra);
        }
        columns
    }

    /// Every column, each copied if need be when the iterator reaches it.
    #[inline]
    pub(crate) fn write_buffers<'b>(
        &'b mut self,
        rows: Rows<'b>,
    ) -> impl Iterator<Item = &'b mut Buffer> {
        let header = self.shop.header.write(self.chunk, Rows::Only(&[]));
        let columns = self.shop.columns.iter_mut().zip(&mut header.columns);
        columns.map(
            #[inline(always)]
            move |(recycler, column)| recycler.write(column, rows),
        )
    }
}

impl std::fmt::Debug for ChunkMut<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.chunk.fmt(f)
    }
}
