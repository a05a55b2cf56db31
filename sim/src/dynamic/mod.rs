//! Components, messages and thinks that are defined at run time, for scripts and the C interface.
//! `docs/dynamic.md` is the manual.
//!
//! Values are bytes. The methods that take them end in `_dynamic`, beside their typed twins on
//! [`Builder`](crate::Builder), [`Think`](crate::Think), [`World`](crate::World) and the rest.

mod builder;
mod host;
pub(crate) mod letter;
mod message;
pub(crate) mod pile;

pub use builder::When;
pub use message::MessageType;
#[doc(hidden)]
pub use nextthink_core::dynamic::copy_bytes;
pub use nextthink_core::dynamic::{
    Column, ComponentType, Field, FieldKind, LayoutError, Term, Terms, Value, ValueError,
    ValueLayout,
};

pub use crate::think::dynamic::Failure;
