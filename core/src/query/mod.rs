//! Queries: which components to borrow from each entity.

mod access;
mod columns;
mod iter;
pub(crate) mod terms;
mod warm;

pub use access::{Access, AliasError};
pub use columns::Columns;
pub use iter::QueryIter;
pub use terms::{Query, ReadOnly, SliceQuery, With, Without};
pub use warm::Warmed;
