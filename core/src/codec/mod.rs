//! Turns runs of one type's values into bytes and back, field by field. The derives build on it.
//!
//! ```text
//! values = count:u32  [variant:u16 for each value, unless the type has one variant]
//!          for each variant, for each of its fields:  length:u64  that field of those values
//! ```

#![allow(missing_docs)]

mod bytes;
mod coding;
mod field;
#[cfg(feature = "json")]
mod json;
mod macros;
mod plain;
pub mod probe;
mod schema;
mod source;
mod visitor;

use std::borrow::Cow;
use std::collections::BTreeMap;

pub use bytes::{Cursor, Malformed, Put};
pub use field::{Field, Mismatch, show_hash};
#[cfg(feature = "json")]
pub use json::{Json, Object, json, unprintable};
pub use plain::Plain;
pub use schema::{Schema, Variant};
#[cfg(feature = "json")]
pub use serde::Serialize;
pub use source::Source;
pub use visitor::Visitor;

use crate::hash::StateHasher;

/// What is wrong with some values, as the end of a sentence about their type.
pub type Fault = String;

type Visit<T> = dyn Fn(&[T], &mut Visitor<'_>) -> Result<(), Fault> + Send + Sync;
type Build<T> = dyn Fn(&Source<'_>) -> Result<Vec<T>, Fault> + Send + Sync;

pub struct Codec<T> {
    pub(crate) schema: Schema,
    variant_of: Box<dyn Fn(&T) -> usize + Send + Sync>,
    visit: Box<Visit<T>>,
    build: Box<Build<T>>,
}

impl<T: 'static> Codec<T> {
    pub fn new(
        schema: Schema,
        variant_of: fn(&T) -> usize,
        visit: impl Fn(&[T], &mut Visitor<'_>) -> Result<(), Fault> + Send + Sync + 'static,
        build: impl Fn(&Source<'_>) -> Result<Vec<T>, Fault> + Send + Sync + 'static,
    ) -> Self {
        let variant_of = Box::new(variant_of);
        Self { schema, variant_of, visit: Box::new(visit), build: Box::new(build) }
    }

    /// The codec of a type that holds just a `T`, and is saved as that is.
    pub fn wrapped<W: 'static>(self, wrap: fn(T) -> W, inner: fn(&W) -> &T) -> Codec<W>
    where
        T: Clone,
    {
        let Self { schema, variant_of, visit, build } = self;
        Codec {
            schema,
            variant_of: Box::new(move |value| variant_of(inner(value))),
            visit: Box::new(move |values, visitor| {
                visit(&values.iter().map(inner).cloned().collect::<Vec<_>>(), visitor)
            }),
            build: Box::new(move |source| Ok(build(source)?.into_iter().map(wrap).collect())),
        }
    }

    /// Each part of the schema, such as ``field `0` ``, with what it is.
    pub fn describe(&self) -> BTreeMap<String, String> {
        self.schema.describe()
    }

    /// For a type that turns a whole run of its values into bytes, and back given their number.
    pub fn opaque(
        write: fn(&[T]) -> Result<Vec<u8>, Fault>,
        read: impl Fn(&[u8], usize) -> Result<Vec<T>, Fault> + Send + Sync + 'static,
    ) -> Self
    where
        T: std::fmt::Debug + 'static,
    {
        let variants = vec![Variant::new("", [Some((String::new(), "opaque".into()))])];
        let visit = move |values: &[T], visitor: &mut Visitor<'_>| match visitor {
            Visitor::Write { out, .. } => {
                write(values).map(|bytes| out.put_run(|out| out.extend(bytes)))
            }
            #[cfg(feature = "json")]
            Visitor::Print(fields) => {
                fields.push(("", json(format!("{:?}", values[0]))));
                Ok(())
            }
            Visitor::Compare(first) => {
                **first = Some(Mismatch::whole([0, 1].map(|it| format!("{:?}", values[it]))));
                Ok(())
            }
        };
        let build = move |source: &Source<'_>| {
            let (bytes, count) = source.opaque().ok_or(Malformed("a type has lost its bytes"))?;
            read(bytes, count)
        };
        Self::new(Schema { version: 0, variants }, |_| 0, visit, build)
    }

    pub(crate) fn encode(&self, values: &[T], out: &mut Vec<u8>) -> Result<(), Fault> {
        out.put_count(values.len());
        let mut counts = vec![0; self.schema.variants.len()];
        if let [only] = &mut counts[..] {
            *only = values.len();
        } else {
            for variant in values.iter().map(&self.variant_of) {
                counts[variant] += 1;
                out.put(u16::try_from(variant).map_err(|_| "it has too many variants")?);
            }
        }
        (self.visit)(values, &mut Visitor::Write { counts: &counts, out })
    }

    /// Reads values that were written under `stored`, which fits this type's schema.
    pub(crate) fn decode(&self, stored: &Schema, bytes: &[u8]) -> Result<Vec<T>, Fault> {
        (self.build)(&Source::new(&self.schema, stored, bytes)?)
    }

    #[cfg(feature = "json")]
    fn json(&self, value: &T) -> Json {
        let mut fields = Vec::new();
        _ = (self.visit)(std::slice::from_ref(value), &mut Visitor::Print(&mut fields));
        json::assemble(&self.schema.variants[(self.variant_of)(value)].name, fields)
    }

    fn compare(&self, pair: &[T; 2]) -> Option<Mismatch> {
        let variants = pair.each_ref().map(&self.variant_of);
        if variants[0] != variants[1] {
            return Some(Mismatch::whole(variants.map(|it| self.schema.variants[it].name.clone())));
        }
        let mut first = None;
        _ = (self.visit)(pair, &mut Visitor::Compare(&mut first));
        first
    }
}

/// What the traits of components, resources and messages have in common.
pub struct Savable<T> {
    pub name: Cow<'static, str>,
    pub codec: fn() -> Option<Codec<T>>,
    pub hash: fn(&T, &mut StateHasher),
}

impl<T: Clone + 'static> Savable<T> {
    /// Shows values as JSON.
    #[cfg(feature = "json")]
    pub fn printer(self) -> impl Fn(&T) -> Json {
        let codec = (self.codec)();
        move |value| codec.as_ref().map_or_else(|| unprintable(&self.name), |it| it.json(value))
    }

    /// The first field in which two values differ.
    pub fn compare(&self, pair: [&T; 2]) -> Option<Mismatch> {
        let hashes = pair.map(|value| field::hash_of([value], self.hash));
        if hashes[0].is_some() && hashes[0] == hashes[1] {
            return None;
        }
        match (self.codec)() {
            Some(codec) => codec.compare(&pair.map(T::clone)),
            None => Some(Mismatch::whole(hashes.map(show_hash))),
        }
    }
}
