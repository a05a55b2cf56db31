//! All that a derive could find out about one field.

use std::any::type_name;
use std::borrow::Borrow;
use std::marker::PhantomData;

use super::Fault;
use super::bytes::Put;
use super::coding::Coding;
#[cfg(feature = "json")]
use super::json::{Json, json, unprintable};
use crate::hash::StateHasher;

pub struct Field<F, C> {
    /// Its variant's position in the type.
    pub variant: usize,
    /// Empty for a type that is saved whole.
    pub name: &'static str,
    pub coding: PhantomData<fn() -> C>,
    pub hash: fn(&F, &mut StateHasher),
    pub equals: Option<fn(&F, &F) -> bool>,
    pub show: Option<fn(&F) -> String>,
    pub default: Option<fn() -> F>,
}

impl<F, C> Clone for Field<F, C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F, C> Copy for Field<F, C> {}

/// How two values differ.
pub struct Mismatch {
    pub field: Option<&'static str>,
    pub values: [String; 2],
}

impl Mismatch {
    pub fn whole(values: [String; 2]) -> Self {
        Self { field: None, values }
    }
}

impl<F, C: Coding<F>> Field<F, C> {
    /// The name and kind, if the field can be saved.
    pub fn schema(&self) -> Option<(String, String)> {
        Some((self.name.into(), C::kind()?))
    }

    /// Writes `count` values, and makes sure that they would load as they are.
    pub(super) fn write(
        &self,
        values: impl Iterator<Item: Borrow<F>> + Clone,
        count: usize,
        out: &mut Vec<u8>,
    ) -> Result<(), Fault> {
        if count == 0 && C::kind().is_none() {
            return Ok(());
        }
        out.put_run(|out| {
            let start = out.len();
            C::write(values.clone(), count, out)?;
            if C::IS_EXACT {
                return Ok(());
            }
            match self.are_same(values, &C::read(&out[start..], count)?) {
                Some(true) => Ok(()),
                Some(false) => Err("a value would not load as it is; `Some(None)`, `Some(())` \
                    and what serde skips are lost"
                    .into()),
                None => Err(format!(
                    "`{}` needs `StateHash`, `Hash` or `PartialEq`, to check that it loads as it is",
                    type_name::<F>()
                )),
            }
        })
    }

    #[cfg(feature = "json")]
    pub(super) fn json(&self, value: &F) -> Json {
        (C::json(value).or_else(|| Some(json(self.show?(value)))))
            .unwrap_or_else(|| unprintable(type_name::<F>()))
    }

    pub(super) fn compare(&self, left: &F, right: &F) -> Option<Mismatch> {
        let is_same = self.are_same([left].into_iter(), std::slice::from_ref(right));
        let show = |value| match self.show.filter(|_| is_same.is_some()) {
            Some(show) => show(value),
            None => show_hash(hash_of([value], self.hash)),
        };
        let field = Some(self.name).filter(|name| !name.is_empty());
        (is_same != Some(true)).then(|| Mismatch { field, values: [left, right].map(show) })
    }

    /// `None` if there is no way to tell.
    fn are_same(&self, left: impl Iterator<Item: Borrow<F>> + Clone, right: &[F]) -> Option<bool> {
        if let Some(hash) = hash_of(right, self.hash) {
            return Some(hash_of(left, self.hash) == Some(hash));
        }
        // A value with a NaN in it does not even equal itself.
        let equals = self.equals?;
        let is_same = |a: &F, b: &F| equals(a, b) || !equals(a, a) && !equals(b, b);
        Some(left.zip(right).all(|(a, b)| is_same(a.borrow(), b)))
    }

    pub(super) fn blame(&self, fault: Fault) -> Fault {
        if self.name.is_empty() { fault } else { format!("in its field `{}`, {fault}", self.name) }
    }
}

pub(super) fn hash_of<F>(
    values: impl IntoIterator<Item: Borrow<F>>,
    hash: fn(&F, &mut StateHasher),
) -> Option<u64> {
    let mut hasher = StateHasher::default();
    values.into_iter().for_each(|value| hash(value.borrow(), &mut hasher));
    hasher.finish().ok()
}

/// Stands in for a value that cannot be printed.
pub fn show_hash(hash: Option<u64>) -> String {
    hash.map_or("a value without a hash".into(), |hash| format!("a value with hash {hash:016x}"))
}
