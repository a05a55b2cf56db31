//! Setting an entity aside without removing it.

use crate::Component;

/// An entity with this component is passed over by thinks, handlers and queries that do not mention
/// it, and by searches. Its handle stays good, and `get` still reads it.
///
/// Its scheduled think and its routines wait until the component is removed. Its hooks still run,
/// and its children are not affected.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[nextthink(name = "nextthink::Disabled")]
pub struct Disabled;
