//! The check that a query never borrows one component both mutably and otherwise.

use std::any::TypeId;
use std::marker::PhantomData;

use super::terms::{BorrowVisitor, Query};
use crate::component::Component;
use crate::disabled::Disabled;
use crate::hash::{StateHash, StateHasher};
use crate::storage::chunk::Chunk;
use crate::storage::row::Rows;

/// A query borrows a component mutably and also borrows it again.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is borrowed mutably and also borrowed again; ask for it once, as `&mut {0}`")]
pub struct AliasError(String);

/// Proof that the terms of `Q` do not alias.
#[derive(Debug)]
pub struct Access<Q>(PhantomData<fn(Q) -> Q>);

impl<Q> Clone for Access<Q> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Q> Copy for Access<Q> {}

impl<Q: Query> Access<Q> {
    /// Checks `Q`. The compiler works out the answer, so this is free to repeat.
    #[inline]
    pub fn check() -> Result<Self, AliasError> {
        let mut writes = CheckWrites::<Q>(None, PhantomData);
        Q::borrows(&mut writes);
        writes.0.map_or(Ok(Self(PhantomData)), Err)
    }

    /// Whether `Q` skips the chunk even if it matches: its entities are disabled, and `Q` does not
    /// mention that.
    #[inline(always)]
    pub fn passes_over(chunk: &Chunk) -> bool {
        let mut mentions = MentionsDisabled(false);
        Q::borrows(&mut mentions);
        !mentions.0 && chunk.has::<Disabled>()
    }

    /// Hashes the handles of `rows`, and the components that `Q` borrows of them.
    pub fn hash_columns(chunk: &Chunk, rows: Rows<'_>, hasher: &mut StateHasher) {
        let mut columns = HashColumns { chunk, rows, hasher };
        columns.add(chunk.entities(), StateHash::hash_state);
        Q::borrows(&mut columns);
    }
}

struct HashColumns<'a> {
    chunk: &'a Chunk,
    rows: Rows<'a>,
    hasher: &'a mut StateHasher,
}

impl HashColumns<'_> {
    fn add<T>(&mut self, column: &[T], hash: fn(&T, &mut StateHasher)) {
        let add = |value| hash(value, self.hasher);
        match self.rows {
            Rows::All => column.iter().for_each(add),
            Rows::Only(rows) => rows.iter().map(|&row| &column[usize::from(row)]).for_each(add),
        }
    }
}

impl BorrowVisitor for HashColumns<'_> {
    fn visit<T: Component>(&mut self, _: bool) {
        if let Some(column) = self.chunk.column() {
            self.add(column, T::hash_state);
        }
    }
}

struct CheckWrites<Q>(Option<AliasError>, PhantomData<Q>);

impl<Q: Query> BorrowVisitor for CheckWrites<Q> {
    #[inline(always)]
    fn visit<T: Component>(&mut self, is_write: bool) {
        let mut borrows = CountBorrows(TypeId::of::<T>(), 0);
        Q::borrows(&mut borrows);
        if is_write && borrows.1 > 1 {
            self.0 = Some(AliasError(T::name().into_owned()));
        }
    }
}

struct CountBorrows(TypeId, usize);

impl BorrowVisitor for CountBorrows {
    #[inline(always)]
    fn visit<T: Component>(&mut self, _: bool) {
        self.1 += usize::from(self.0 == TypeId::of::<T>());
    }
}

struct MentionsDisabled(bool);

impl BorrowVisitor for MentionsDisabled {
    #[inline(always)]
    fn visit<T: Component>(&mut self, _: bool) {
        self.visit_filter::<T>();
    }

    #[inline(always)]
    fn visit_filter<T: Component>(&mut self) {
        self.0 |= TypeId::of::<T>() == TypeId::of::<Disabled>();
    }
}
