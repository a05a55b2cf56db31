//! Components that are named at run time and handled as bytes, for scripts and the C interface.

mod component;
mod layout;
mod terms;

pub use component::{ComponentType, Value, ValueError, Values};
pub use layout::{Field, FieldKind, LayoutError, ValueLayout, copy_bytes};
pub use terms::{Column, Term, Terms};
