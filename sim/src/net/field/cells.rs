//! The slots of one component of one entity, as codecs fill and read them.

use std::fmt::Display;
use std::sync::Arc;

use nextthink_core::Tick;

use super::Codec;
use super::layout::{Field, Mode, Scope, Slot};
use crate::manifest::EnumTable;

/// A slot's number, below the stamp of its last change.
pub type Cell = u64;
/// Counts the ticks that a server has recorded of a world, from 1. Its 40 bits last for centuries.
pub type Stamp = u64;
/// The bytes of a slot. `None` if there are none.
pub type Blob = Option<Arc<[u8]>>;

pub const VALUE_BITS: u32 = 24;
pub const VALUE_MASK: Cell = (1 << VALUE_BITS) - 1;
const MOST_BYTES: usize = 1 << 20;

#[inline(always)]
pub fn stamp_of(cell: Cell) -> Stamp {
    cell >> VALUE_BITS
}

/// Takes the values of a [`Codec`]'s slots.
///
/// # Panics
///
/// Its methods panic if they do not follow the codec's layout.
pub struct Writer<'a> {
    pub(crate) slots: &'a [Slot],
    pub(crate) cells: &'a mut [Cell],
    pub(crate) blobs: &'a mut [Blob],
    pub(crate) enums: &'a EnumTable,
    pub(crate) tick: Tick,
    /// The present stamp, as a cell.
    pub(crate) now: Cell,
    pub(crate) position: usize,
    pub(crate) has_changed: bool,
    /// The slot that was being written, and what was wrong.
    pub(crate) fault: &'a mut Option<(usize, String)>,
}

impl<'a> Writer<'a> {
    /// Fills the next slot. A number that does not fit is reported, and the greatest is sent.
    #[inline(always)]
    pub fn number(&mut self, mut value: u32) {
        let Some(&Slot::Number { bits }) = self.slots.get(self.position) else { misuse() };
        if value >> (bits % 32) != 0 {
            value = too_wide(self.fault, self.position, value, bits);
        }
        self.put_number(value);
    }

    /// For a number that is known to fit.
    #[inline(always)]
    pub(super) fn put_number(&mut self, value: u32) {
        let cell = &mut self.cells[self.position];
        let is_new = *cell & VALUE_MASK != u64::from(value);
        *cell = std::hint::select_unpredictable(is_new, self.now | u64::from(value), *cell);
        self.has_changed |= is_new;
        self.position += 1;
    }

    /// Fills the next slot. More than 1 MiB is reported, and the slot stays as it was.
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.put_bytes(Some(bytes), false);
    }

    /// `None` leaves the slot alone. `is_news` makes even equal bytes count as a change.
    pub(super) fn put_bytes(&mut self, bytes: Option<&[u8]>, is_news: bool) {
        let (Some(Slot::Bytes), Some(blob)) =
            (self.slots.get(self.position), self.blobs.split_off_first_mut())
        else {
            misuse()
        };
        match bytes {
            Some(bytes) if bytes.len() > MOST_BYTES => {
                self.report(format_args!("{} bytes are more than {MOST_BYTES}", bytes.len()));
            }
            Some(bytes) if is_news || bytes != blob.as_deref().unwrap_or_default() => {
                (*blob, self.cells[self.position]) = (Some(bytes.into()), self.now);
                self.has_changed = true;
            }
            _ => {}
        }
        self.position += 1;
    }

    /// Tells the host that the value cannot be sent as it is. The slots must still be filled.
    #[inline]
    pub fn report(&mut self, problem: impl Display) {
        report(self.fault, self.position, &problem);
    }

    /// The server's numbers for open enums.
    pub fn enums(&self) -> &'a EnumTable {
        self.enums
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn field<T>(&mut self, codec: &impl Codec<T>, value: &T) {
        codec.write(value, self);
    }

    #[inline(always)]
    pub(crate) fn finish(self) -> bool {
        if self.position != self.slots.len() {
            misuse();
        }
        self.has_changed
    }
}

#[cold]
fn report(fault: &mut Option<(usize, String)>, slot: usize, problem: &dyn Display) {
    fault.get_or_insert_with(|| (slot, problem.to_string()));
}

#[cold]
fn too_wide(fault: &mut Option<(usize, String)>, slot: usize, value: u32, bits: u8) -> u32 {
    report(fault, slot, &format_args!("{value} does not fit in {bits} bits"));
    (1 << bits) - 1
}

#[cold]
fn misuse() -> ! {
    panic!("a codec's `write` does not fill the slots that its `layout` declares")
}

/// Gives a [`Codec`] the values of its slots.
pub struct Reader<'a> {
    pub(crate) fields: &'a [Field],
    pub(crate) cells: &'a [Cell],
    pub(crate) blobs: &'a [Blob],
    pub(crate) enums: &'a EnumTable,
    pub(crate) scope: Scope,
    pub(crate) tick: Tick,
    /// The next cell and the next blob.
    pub(crate) position: (usize, usize),
}

impl<'a> Reader<'a> {
    /// The next slot.
    #[inline]
    pub fn number(&mut self) -> u32 {
        self.position.0 += 1;
        self.cells.get(self.position.0 - 1).map_or(0, |cell| (cell & VALUE_MASK) as u32)
    }

    /// The next slot.
    pub fn bytes(&mut self) -> &'a [u8] {
        self.position = (self.position.0 + 1, self.position.1 + 1);
        self.blobs.get(self.position.1 - 1).and_then(Option::as_deref).unwrap_or_default()
    }

    /// The server's numbers for open enums.
    pub fn enums(&self) -> &'a EnumTable {
        self.enums
    }

    #[doc(hidden)]
    #[inline]
    pub fn field<T>(&mut self, codec: &impl Codec<T>) -> Option<T> {
        let field = self.fields.split_off_first()?;
        self.position = (field.slots.start, field.first_blob);
        codec.read(self)
    }

    /// A field that this client may not have been sent.
    #[doc(hidden)]
    pub fn private_field<T: Default>(&mut self, codec: &impl Codec<T>) -> Option<T> {
        let field = self.fields.first()?;
        if field.scope <= self.scope || matches!(field.mode, Mode::Queue { .. }) {
            return self.field(codec);
        }
        self.fields.split_off_first().map(|_| T::default())
    }
}

impl std::fmt::Debug for Writer<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Writer").finish_non_exhaustive()
    }
}

impl std::fmt::Debug for Reader<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Reader").finish_non_exhaustive()
    }
}
