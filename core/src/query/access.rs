//! The check that a query never borrows one component both mutably and otherwise.

use std::any::TypeId;
use std::marker::PhantomData;

use super::terms::{BorrowVisitor, Query};
use crate::component::Component;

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
