//! Queries that are put together at run time.

use std::ops::Range;

use bytemuck::Pod;
use smallvec::SmallVec;

use super::component::{ComponentType, ValueError, check_distinct};
use crate::disabled::Disabled;
use crate::hash::StateHasher;
use crate::storage::chunk::Chunk;
use crate::storage::row::Rows;
use crate::storage::workshop::ChunkMut;
use crate::sync::Counted;
use crate::type_map::TypeKey;

/// What a query asks of one component.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    /// Like `&T`.
    Read,
    /// Like `&mut T`.
    Write,
    /// Like `Option<&T>`.
    ReadIfPresent,
    /// Like `Option<&mut T>`.
    WriteIfPresent,
    /// Like `With<T>`.
    With,
    /// Like `Without<T>`.
    Without,
}

impl Term {
    /// Whether it lends values mutably.
    #[inline]
    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::WriteIfPresent)
    }

    /// Whether it lends no values.
    #[inline]
    pub fn is_filter(self) -> bool {
        matches!(self, Self::With | Self::Without)
    }
}

/// A query. It gives a [`Column`] for each term, in the same order. Like a typed one, it passes over
/// [`Disabled`] entities unless it mentions that component.
#[derive(Clone, Debug)]
pub struct Terms(Vec<(ComponentType, Term)>);

/// The columns of one chunk.
type ColumnList<'a> = SmallVec<[Column<'a>; 8]>;

impl Terms {
    /// Fails if a component is listed twice.
    pub fn new<'a>(
        terms: impl IntoIterator<Item = (&'a ComponentType, Term)>,
    ) -> Result<Self, ValueError> {
        let terms: Vec<_> = terms.into_iter().map(|(it, term)| (it.clone(), term)).collect();
        check_distinct(terms.iter().map(|(component, _)| component))?;
        Ok(Self(terms))
    }

    /// Each component, and what is asked of it.
    pub fn iter(&self) -> impl Iterator<Item = (&ComponentType, Term)> {
        self.0.iter().map(|(component, term)| (component, *term))
    }

    /// The position in `chunk` of the column that each term borrows.
    #[inline]
    fn borrowed(&self, chunk: &Chunk) -> impl Iterator<Item = Option<usize>> {
        self.iter().map(|(it, term)| chunk.column_of(it.key()).filter(|_| !term.is_filter()))
    }
}

/// For the tick.
#[doc(hidden)]
impl Terms {
    pub fn matches(&self, chunk: &Chunk) -> bool {
        let holds = |(component, term): (&ComponentType, _)| match term {
            Term::ReadIfPresent | Term::WriteIfPresent => true,
            _ => chunk.column_of(component.key()).is_some() == (term != Term::Without),
        };
        let wants_disabled = || self.iter().any(|(it, _)| it.key() == TypeKey::of::<Disabled>());
        self.iter().all(holds) && (!chunk.has::<Disabled>() || wants_disabled())
    }

    /// The whole columns of a chunk, all of them read-only.
    pub fn read<'a>(&self, chunk: &'a Chunk) -> ColumnList<'a> {
        let column = |((component, _), index): ((&ComponentType, _), Option<usize>)| {
            let bytes =
                index.map_or(Bytes::None, |it| Bytes::Shared(chunk.columns[it].view(component)));
            Column::new(component, chunk.len(), bytes)
        };
        self.iter().zip(self.borrowed(chunk)).map(column).collect()
    }

    /// The whole columns of a chunk, of which the caller may change `rows`.
    pub fn write<'a>(&self, mut chunk: ChunkMut<'a>, rows: Rows<'_>) -> ColumnList<'a> {
        let indices: SmallVec<[_; 8]> = self.borrowed(&chunk).collect();
        let mut is_written = false;
        for (index, (_, term)) in indices.iter().zip(self.iter()) {
            if let Some(index) = index.filter(|_| term.writes()) {
                chunk.write_buffer(index, rows);
                is_written = true;
            }
        }
        if !is_written {
            return self.read(chunk.into_shared());
        }
        let absent = |(it, _): (&ComponentType, _)| Column::new(it, chunk.len(), Bytes::None);
        let mut columns: ColumnList<'_> = self.iter().map(absent).collect();
        for (index, buffer) in chunk.into_columns().iter_mut().enumerate() {
            let Some(position) = indices.iter().position(|&it| it == Some(index)) else { continue };
            let (component, term) = &self.0[position];
            columns[position].bytes = if term.writes() {
                let buffer = Counted::get_mut(buffer).expect("writing made it unique");
                Bytes::Unique(buffer.view_mut(component))
            } else {
                Bytes::Shared(buffer.view(component))
            };
        }
        columns
    }

    /// Hashes the handles of `rows`, and the components that the terms borrow of them.
    pub fn hash_columns(&self, chunk: &Chunk, rows: Rows<'_>, hasher: &mut StateHasher) {
        for index in self.borrowed(chunk).flatten().chain([0]) {
            let column = &chunk.columns[index];
            match rows {
                Rows::All => column.hash_values(hasher),
                Rows::Only(rows) => rows.iter().for_each(|&it| column.hash_row(it.into(), hasher)),
            }
        }
    }
}

#[derive(Debug)]
enum Bytes<'a> {
    None,
    Shared(&'a [u8]),
    Unique(&'a mut [u8]),
}

/// One term's values for a run of entities: an array, aligned for the component.
#[derive(Debug)]
pub struct Column<'a> {
    size: usize,
    /// Of the whole chunk.
    bytes: Bytes<'a>,
    /// The part of those that is lent.
    window: Range<usize>,
}

impl<'a> Column<'a> {
    #[inline]
    fn new(component: &ComponentType, rows: usize, bytes: Bytes<'a>) -> Self {
        Self { size: component.size(), bytes, window: 0..rows * component.size() }
    }

    /// The values. `None` for a filter, and for a component that is not present.
    #[inline]
    pub fn bytes(&self) -> Option<&[u8]> {
        match &self.bytes {
            Bytes::None => None,
            Bytes::Shared(bytes) => Some(&bytes[self.window.clone()]),
            Bytes::Unique(bytes) => Some(&bytes[self.window.clone()]),
        }
    }

    /// The values, if they are present and the term writes.
    #[inline]
    pub fn bytes_mut(&mut self) -> Option<&mut [u8]> {
        let Bytes::Unique(bytes) = &mut self.bytes else { return None };
        Some(&mut bytes[self.window.clone()])
    }

    /// [`bytes`](Self::bytes) as a slice of `T`.
    ///
    /// # Panics
    ///
    /// If there are none, or they do not divide into `T`s.
    #[inline]
    pub fn read<T: Pod>(&self) -> &[T] {
        bytemuck::cast_slice(self.bytes().expect("the term is a filter, or is not present"))
    }

    /// [`bytes_mut`](Self::bytes_mut) as a slice of `T`. It panics as [`read`](Self::read) does.
    #[inline]
    pub fn write<T: Pod>(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(self.bytes_mut().expect("the term does not write, or is absent"))
    }

    /// Lends these rows of the chunk from now on.
    #[doc(hidden)]
    #[inline]
    pub fn select(&mut self, rows: Range<usize>) {
        self.window = rows.start * self.size..rows.end * self.size;
    }
}
