//! The slots of a component, field by field.

use std::ops::Range;

use super::{Codec, VALUE_BITS};
use crate::manifest::EnumTable;

/// When a field is sent.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Current,
    EveryChange,
    Queue { is_reliable: bool },
}

/// Who is sent a field, and also what a client is to an entity. Each includes those before.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    Everyone,
    Team,
    Owner,
}

impl Scope {
    pub(crate) const ALL: [Self; 3] = [Self::Everyone, Self::Team, Self::Owner];
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Slot {
    Number { bits: u8 },
    Bytes,
}

pub struct Field {
    pub name: &'static str,
    pub mode: Mode,
    pub scope: Scope,
    pub codec: String,
    pub slots: Range<usize>,
    /// How many slots of bytes come before it.
    pub first_blob: usize,
}

/// Takes the slots that a [`Codec`] declares.
pub struct Layout<'a> {
    enums: &'a EnumTable,
    pub(crate) fields: Vec<Field>,
    pub(crate) slots: Vec<Slot>,
}

impl<'a> Layout<'a> {
    pub(crate) fn new(enums: &'a EnumTable) -> Self {
        Self { enums, fields: Vec::new(), slots: Vec::new() }
    }

    /// Adds a number.
    ///
    /// # Panics
    ///
    /// Unless `bits` is from 1 to 24.
    pub fn number(&mut self, bits: u32) {
        assert!((1..=VALUE_BITS).contains(&bits), "a slot has 1 to {VALUE_BITS} bits, not {bits}");
        self.slots.push(Slot::Number { bits: bits as u8 });
    }

    /// Adds a run of up to 1 MiB.
    pub fn bytes(&mut self) {
        self.slots.push(Slot::Bytes);
    }

    /// The server's numbers for open enums.
    pub fn enums(&self) -> &'a EnumTable {
        self.enums
    }

    #[doc(hidden)]
    pub fn field<T>(
        &mut self,
        name: &'static str,
        mode: Mode,
        scope: Scope,
        codec: &impl Codec<T>,
    ) {
        let (first, first_blob) = (self.slots.len(), self.blobs());
        codec.layout(self);
        let (codec, slots) = (format!("{codec:?}"), first..self.slots.len());
        self.fields.push(Field { name, mode, scope, codec, slots, first_blob });
    }

    pub(crate) fn blobs(&self) -> usize {
        self.slots.iter().filter(|&&slot| slot == Slot::Bytes).count()
    }
}

impl std::fmt::Debug for Layout<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.slots.fmt(f)
    }
}
