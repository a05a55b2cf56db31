//! The things that are done with a type's fields in turn.

use std::borrow::Borrow;

use super::Fault;
use super::coding::Coding;
use super::field::{Field, Mismatch};
#[cfg(feature = "json")]
use super::json::Json;

pub enum Visitor<'a> {
    /// Encodes values, given how many there are of each variant.
    Write { counts: &'a [usize], out: &'a mut Vec<u8> },
    /// Finds the first field in which two values of one variant differ.
    Compare(&'a mut Option<Mismatch>),
    /// Lists the fields of one value.
    #[cfg(feature = "json")]
    Print(&'a mut Vec<(&'static str, Json)>),
}

impl Visitor<'_> {
    pub fn visit<F, C: Coding<F>>(
        &mut self,
        field: &Field<F, C>,
        mut values: impl Iterator<Item: Borrow<F>> + Clone,
    ) -> Result<(), Fault> {
        match self {
            Self::Write { counts, out } => {
                field.write(values, counts[field.variant], out).map_err(|it| field.blame(it))?;
            }
            #[cfg(feature = "json")]
            Self::Print(fields) => {
                fields.extend(values.next().map(|it| (field.name, field.json(it.borrow()))));
            }
            Self::Compare(first) => {
                if let (None, Some(left), Some(right)) = (&first, values.next(), values.next()) {
                    **first = field.compare(left.borrow(), right.borrow());
                }
            }
        }
        Ok(())
    }
}
