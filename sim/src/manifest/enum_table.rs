//! Small numbers for the variants of open enums.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use crate::open_enum::{Open, VariantName, Variants};

/// Numbers the variants of each open enum from 0, in the order of their names.
///
/// Processes with different modules number differently. So each sends the other its table, writes
/// with its own, and reads with the other's.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
pub struct EnumTable(pub(crate) BTreeMap<String, Vec<VariantName>>);

impl EnumTable {
    /// The numbers of one enum's variants. It has none if the table lacks that enum.
    pub fn of<E: Variants<Base = E>>(&self) -> Numbering<'_, E> {
        Numbering { names: self.0.get(E::NAME).map_or(&[], Vec::as_slice), base: PhantomData }
    }
}

/// The part of an [`EnumTable`] that is about the open enum `E`.
#[derive(Clone, Copy, Debug)]
pub struct Numbering<'a, E> {
    /// Ascending.
    names: &'a [VariantName],
    base: PhantomData<fn() -> E>,
}

impl<E> Numbering<'_, E> {
    /// How many variants there are. Every number is below this.
    pub fn count(&self) -> u32 {
        self.names.len() as u32
    }

    /// The number of a variant; `None` if no module registered it.
    #[inline]
    pub fn number(&self, variant: Open<E>) -> Option<u32> {
        self.names.binary_search(&variant.name).ok().map(|index| index as u32)
    }

    /// The variant that has a number, which this process need not know.
    #[inline]
    pub fn variant(&self, number: u32) -> Option<Open<E>> {
        self.names.get(number as usize).copied().map(Open::named)
    }
}
