//! Reads what a [`Saver`](super::saver::Saver) wrote, trusting none of it.

use std::alloc::Layout;

use hashbrown::HashMap;

use super::catalogue::Catalogue;
use super::error::LoadError;
use super::recipe::Recipes;
use crate::codec::{Cursor, Schema};
use crate::storage::buffer::Buffer;
use crate::storage::descriptor::Descriptor;
use crate::storage::row::CHUNK_ROWS;
use crate::storage::slots::Page;
use crate::sync::Counted;
use crate::type_map::TypeKey;

/// Enough for the slot pages of a tiny world with the longest log.
const BASE_ALLOWANCE: usize = 64 << 20;
const ALLOWANCE_PER_BYTE: usize = 64;
/// About what a column costs in a world, apart from its values.
const BYTES_PER_COLUMN: usize = 256;

enum Shape {
    Fields(Schema),
    Bytes(Descriptor),
}

/// A column that has been found but not decoded.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct ColumnRef {
    type_number: usize,
    page: usize,
}

pub struct Loader<'a> {
    pub cursor: Cursor<'a>,
    pub(super) catalogue: &'a Catalogue,
    types: Vec<(&'a str, Shape)>,
    pages: Vec<&'a [u8]>,
    columns: HashMap<ColumnRef, Counted<Buffer>>,
    pub(crate) slot_pages: HashMap<usize, Counted<Page>>,
    /// The memory that may still go to things that take far less room in a file.
    allowance: usize,
}

impl<'a> Loader<'a> {
    pub fn new(payload: &'a [u8], catalogue: &'a Catalogue) -> Self {
        let allowance = payload.len().saturating_mul(ALLOWANCE_PER_BYTE);
        Self {
            cursor: Cursor(payload),
            catalogue,
            types: Vec::new(),
            pages: Vec::new(),
            columns: HashMap::new(),
            slot_pages: HashMap::new(),
            allowance: allowance.saturating_add(BASE_ALLOWANCE),
        }
    }

    /// Reads a resource or a message; `None` if it is discarded.
    pub fn value<Out>(&mut self, recipes: &Recipes<Out>) -> Result<Option<Out>, LoadError> {
        let (type_number, bytes) = (self.type_number()?, self.cursor.run()?);
        match (&self.types[type_number], Cursor(bytes).count()?) {
            ((name, _), _) if self.catalogue.discarded.contains(*name) => Ok(None),
            ((name, Shape::Fields(schema)), 1) => recipes.read(name, schema, bytes).map(Some),
            _ => Err(LoadError::Corrupt("a resource or message is not one value of a Rust type")),
        }
    }

    /// Finds the next column; `None` if it is discarded.
    pub(crate) fn column_ref(&mut self) -> Result<Option<ColumnRef>, LoadError> {
        let (type_number, (page, _)) = (self.type_number()?, self.page()?);
        let is_kept = !self.catalogue.discarded.contains(self.types[type_number].0);
        Ok(is_kept.then_some(ColumnRef { type_number, page }))
    }

    /// The components that a column can turn out to be.
    pub(crate) fn targets(&self, column: ColumnRef) -> impl Iterator<Item = TypeKey> {
        let (name, shape) = &self.types[column.type_number];
        let as_bytes = if let Shape::Bytes(it) = shape { Some(it.key()) } else { None };
        self.catalogue.components.targets(name).map(TypeKey::from).chain(as_bytes)
    }

    /// Decodes a column, or shares it if that has been done.
    pub(crate) fn column(&mut self, column: ColumnRef) -> Result<Counted<Buffer>, LoadError> {
        if let Some(decoded) = self.columns.get(&column) {
            return Ok(decoded.clone());
        }
        let decoded = Counted::new(self.decode(column)?);
        self.columns.insert(column, decoded.clone());
        Ok(decoded)
    }

    pub(super) fn decode(&mut self, column: ColumnRef) -> Result<Buffer, LoadError> {
        let bytes = self.pages[column.page];
        let mut cursor = Cursor(bytes);
        let rows = cursor.count()?;
        if rows > CHUNK_ROWS {
            return Err(LoadError::Corrupt("a column is longer than a chunk"));
        }
        self.spend(BYTES_PER_COLUMN + rows + bytes.len())?;
        Ok(match &self.types[column.type_number] {
            (name, Shape::Fields(schema)) => self.catalogue.components.read(name, schema, bytes)?,
            (_, Shape::Bytes(descriptor)) => {
                let (mut buffer, size) =
                    (Buffer::new(descriptor.clone()), descriptor.layout().size());
                buffer.push_bytes(rows, cursor.take(size.saturating_mul(rows))?);
                cursor.finish()?;
                buffer
            }
        })
    }

    /// The number and bytes of the next page.
    pub(crate) fn page(&mut self) -> Result<(usize, &'a [u8]), LoadError> {
        let number = self.cursor.count()?;
        if number == self.pages.len() {
            self.pages.push(self.cursor.run()?);
        }
        Ok((number, self.pages.get(number).ok_or(LoadError::Corrupt("a page is missing"))?))
    }

    /// Accounts for memory before it is allocated.
    pub(crate) fn spend(&mut self, bytes: usize) -> Result<(), LoadError> {
        let absurd = LoadError::Corrupt("it asks for far more memory than a file of its size can");
        self.allowance = self.allowance.checked_sub(bytes).ok_or(absurd)?;
        Ok(())
    }

    /// A name and, if it is that of a component of plain bytes, its descriptor.
    pub(super) fn name_and_layout(&mut self) -> Result<(&'a str, Option<Descriptor>), LoadError> {
        let name = self.cursor.text()?;
        let Some([size, align]) = self.cursor.get::<Option<[usize; 2]>>()? else {
            return Ok((name, None));
        };
        let layout =
            Layout::from_size_align(size, align).ok().filter(|it| *it == it.pad_to_align());
        let layout = layout.ok_or(LoadError::Corrupt("a component has an impossible layout"))?;
        let misfit = match self.catalogue.byte_types.get(name).map(Descriptor::layout) {
            _ if self.catalogue.descriptor(name).is_some() => {
                Some("it was plain bytes, and is a Rust type".into())
            }
            Some(now) if now != layout => Some(format!(
                "it had size {size} and alignment {align}, and has {} and {}",
                now.size(),
                now.align()
            )),
            _ => None,
        };
        if let Some(reason) = misfit.filter(|_| !self.catalogue.discarded.contains(name)) {
            return Err(LoadError::Unreadable { name: name.into(), reason });
        }
        // The program's own descriptor knows the fields, which a save does not.
        let known = self.catalogue.byte_types.get(name).filter(|it| it.layout() == layout);
        Ok((name, Some(known.cloned().unwrap_or_else(|| Descriptor::bytes(name, layout)))))
    }

    fn type_number(&mut self) -> Result<usize, LoadError> {
        let number = self.cursor.count()?;
        if number == self.types.len() {
            let definition = match self.name_and_layout()? {
                (name, Some(descriptor)) => (name, Shape::Bytes(descriptor)),
                (name, None) => (name, Shape::Fields(Schema::read(&mut self.cursor)?)),
            };
            self.types.push(definition);
        }
        let (name, _) = self.types.get(number).ok_or(LoadError::Corrupt("a type is missing"))?;
        // Each use looks the name up, so a huge one could make a small file take very long.
        self.spend(name.len())?;
        Ok(number)
    }
}
