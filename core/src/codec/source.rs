//! Saved values, matched by name to the variants and fields of a program's type.

use super::Fault;
use super::bytes::{Cursor, Malformed};
use super::coding::Coding;
use super::field::Field;
use super::schema::Schema;

/// Variants are numbered as in the program.
pub struct Source<'a> {
    /// The variant of each value, or of all if there is just one entry.
    variants: Vec<usize>,
    /// The number of values of each variant.
    counts: Vec<usize>,
    fields: Vec<(usize, &'a str, &'a [u8])>,
}

impl<'a> Source<'a> {
    pub(super) fn new(own: &Schema, stored: &'a Schema, bytes: &'a [u8]) -> Result<Self, Fault> {
        let position = |name| own.position(name).expect("the stored schema fits");
        let renumbered: Vec<usize> = stored.variants.iter().map(|it| position(&it.name)).collect();
        let mut cursor = Cursor(bytes);
        let count = cursor.count()?;
        let (mut variants, mut counts) = (Vec::new(), vec![0; own.variants.len()]);
        if let [only] = renumbered[..] {
            variants.push(only);
            counts[only] = count;
        } else {
            for number in cursor.values::<u16>(count)? {
                let variant = renumbered.get(usize::from(number));
                let &variant = variant.ok_or(Malformed("a value has no variant"))?;
                variants.push(variant);
                counts[variant] += 1;
            }
        }
        let mut fields = Vec::new();
        for (variant, stored) in renumbered.into_iter().zip(&stored.variants) {
            for (name, _) in &stored.fields {
                fields.push((variant, name.as_str(), cursor.run()?));
            }
        }
        cursor.finish()?;
        Ok(Self { variants, counts, fields })
    }

    /// The field, for each value of its variant.
    pub fn read<F, C: Coding<F>>(&self, field: &Field<F, C>) -> Result<Vec<F>, Fault> {
        let count = self.counts[field.variant];
        let stored = self.fields.iter().find(|it| (it.0, it.1) == (field.variant, field.name));
        match (stored, field.default) {
            (Some((.., bytes)), _) => C::read(bytes, count).map_err(|fault| field.blame(fault)),
            (None, _) if field.name.is_empty() => Err("it was not saved whole by serde".into()),
            (None, Some(default)) => Ok((0..count).map(|_| default()).collect()),
            (None, None) if count == 0 => Ok(Vec::new()),
            (None, None) => Err(format!(
                "it has gained the field `{}`, which has no `Default`; \
                 give it `#[nextthink(default = ...)]`",
                field.name
            )),
        }
    }

    /// The bytes of the only field, and the number of values.
    pub(super) fn opaque(&self) -> Option<(&'a [u8], usize)> {
        Some((self.fields.first()?.2, self.counts[0]))
    }

    /// The values, each made by `next` from its variant.
    #[inline]
    pub fn assemble<T>(&self, mut next: impl FnMut(usize) -> Option<T>) -> Vec<T> {
        let mut next = |variant| next(variant).expect("each field has a value for each count");
        match self.variants[..] {
            [only] => (0..self.counts[only]).map(|_| next(only)).collect(),
            _ => self.variants.iter().map(|&variant| next(variant)).collect(),
        }
    }
}
