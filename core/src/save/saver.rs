//! Writes a payload, in which each type is defined and each page is stored only once.
//!
//! Types and pages are numbered as they appear. The next unused number is followed by what it
//! stands for.

use std::alloc::Layout;
use std::any::{Any, TypeId};
use std::borrow::Cow;
use std::ops::Range;

use hashbrown::HashMap;
use twox_hash::XxHash3_64;

use super::error::{SaveError, guarded};
use crate::codec::{Codec, Fault, Put, Savable};
use crate::storage::buffer::Buffer;
use crate::storage::descriptor::Descriptor;
use crate::storage::row::ChunkId;

/// What a page is a version of. Only versions of the same thing are shared.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Lineage {
    Slots { page: usize },
    Column { chunk: ChunkId, type_number: usize },
}

/// One type can be a component under one name, and a message under another.
type RustType = (TypeId, Cow<'static, str>);

#[derive(Default)]
pub struct Saver {
    pub bytes: Vec<u8>,
    /// The number and the codec of each Rust type.
    rust_types: HashMap<RustType, (usize, Box<dyn Any>)>,
    byte_types: HashMap<(String, Layout), usize>,
    /// Where each page is in `bytes`.
    pages: Vec<Range<usize>>,
    by_address: HashMap<(Lineage, usize), usize>,
    /// Makes the bytes the same however equal pages happen to be shared in memory.
    by_content: HashMap<(Lineage, u64), usize>,
}

impl Saver {
    /// Writes a resource or a message, with its type.
    pub fn value<T: 'static>(&mut self, ty: &Savable<T>, value: &T) -> Result<(), SaveError> {
        self.rust_type(ty)?;
        let codec = &self.rust_types[&(TypeId::of::<T>(), ty.name.clone())].1;
        self.bytes.put_run(|out| encode(ty, &**codec, std::slice::from_ref(value), out))
    }

    /// Writes a column of any component, with its type.
    pub(crate) fn column(&mut self, chunk: ChunkId, column: &Buffer) -> Result<(), SaveError> {
        let descriptor = column.descriptor();
        if let Some(saver) = descriptor.saver() {
            return saver.save(chunk, column, self);
        }
        let type_number = self.byte_type(descriptor)?;
        self.page(Lineage::Column { chunk, type_number }, column, |saver| {
            saver.bytes.put_count(column.len());
            let start = saver.bytes.len();
            let values = (0..column.len()).filter_map(|row| column.bytes(row));
            values.for_each(|value| saver.bytes.extend_from_slice(value));
            descriptor.value_layout().inspect(|it| it.clear_padding(&mut saver.bytes[start..]));
            Ok(())
        })
    }

    pub(super) fn typed_column<T: 'static>(
        &mut self,
        ty: &Savable<T>,
        chunk: ChunkId,
        column: &Buffer,
    ) -> Result<(), SaveError> {
        let type_number = self.rust_type(ty)?;
        self.page(Lineage::Column { chunk, type_number }, column, |saver| {
            let codec = &saver.rust_types[&(TypeId::of::<T>(), ty.name.clone())].1;
            encode(ty, &**codec, column.as_slice(), &mut saver.bytes)
        })
    }

    /// Writes the number of a page and, if it is new, what `write` makes of it.
    pub(crate) fn page<P>(
        &mut self,
        lineage: Lineage,
        page: &P,
        write: impl FnOnce(&mut Self) -> Result<(), SaveError>,
    ) -> Result<(), SaveError> {
        let address = (lineage, std::ptr::from_ref(page).addr());
        if let Some(&number) = self.by_address.get(&address) {
            self.bytes.put_count(number);
            return Ok(());
        }
        let (mark, mut number) = (self.bytes.len(), self.pages.len());
        self.bytes.put_count(number);
        self.bytes.put(0u64);
        let start = self.bytes.len();
        write(self)?;
        let (head, new) = self.bytes.split_at_mut(start);
        head[start - size_of::<u64>()..].copy_from_slice(&(new.len() as u64).to_le_bytes());
        let twin = *self.by_content.entry((lineage, XxHash3_64::oneshot(new))).or_insert(number);
        if self.pages.get(twin).is_some_and(|old| head[old.clone()] == *new) {
            number = twin;
            self.bytes.truncate(mark);
            self.bytes.put_count(number);
        } else {
            self.pages.push(start..self.bytes.len());
        }
        self.by_address.insert(address, number);
        Ok(())
    }

    /// Writes a component's name and, if it is plain bytes, its layout.
    pub(super) fn name_and_layout(&mut self, descriptor: &Descriptor) {
        let layout = descriptor.is_bytes().then(|| descriptor.layout());
        self.bytes.put_text(descriptor.name());
        self.bytes.put(layout.map(|it| [it.size(), it.align()]));
    }

    fn rust_type<T: 'static>(&mut self, ty: &Savable<T>) -> Result<usize, SaveError> {
        let key = (TypeId::of::<T>(), ty.name.clone());
        let (known, next) = (self.rust_types.get(&key).map(|it| it.0), self.type_count());
        self.bytes.put_count(known.unwrap_or(next));
        if known.is_none() {
            let codec = (ty.codec)()
                .ok_or_else(|| unsavable(&ty.name, "only a derived impl can be saved".into()))?;
            self.bytes.put_text(&ty.name);
            self.bytes.put(None::<[usize; 2]>);
            codec.schema.write(&mut self.bytes);
            self.rust_types.insert(key, (next, Box::new(codec)));
        }
        Ok(known.unwrap_or(next))
    }

    fn byte_type(&mut self, descriptor: &Descriptor) -> Result<usize, SaveError> {
        let (name, next) = (descriptor.name(), self.type_count());
        if !descriptor.is_bytes() {
            return Err(unsavable(name, "it is defined at run time and is not plain bytes".into()));
        }
        let number = *self.byte_types.entry((name.into(), descriptor.layout())).or_insert(next);
        self.bytes.put_count(number);
        if number == next {
            self.name_and_layout(descriptor);
        }
        Ok(number)
    }

    fn type_count(&self) -> usize {
        self.rust_types.len() + self.byte_types.len()
    }
}

fn encode<T: 'static>(
    ty: &Savable<T>,
    codec: &dyn Any,
    values: &[T],
    out: &mut Vec<u8>,
) -> Result<(), SaveError> {
    let codec: &Codec<T> = codec.downcast_ref().expect("codecs are keyed by type");
    guarded(|| codec.encode(values, out)).map_err(|fault| unsavable(&ty.name, fault))
}

fn unsavable(name: &str, reason: Fault) -> SaveError {
    SaveError::Unsavable { name: name.into(), reason }
}
