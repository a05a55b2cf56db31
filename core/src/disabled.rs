//! Setting an entity aside without removing it.

use bytemuck::{Pod, Zeroable};

use crate::{Blend, Component};

/// An entity with this component is passed over by thinks, handlers and queries that do not mention
/// it, and by searches. Its handle stays good, and `get` still reads it.
///
/// Its scheduled think and its routines wait until the component is removed. Its hooks still run,
/// and its children are not affected.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[nextthink(name = "nextthink::Disabled")]
#[repr(C)]
pub struct Disabled;

impl Blend for Disabled {
    fn blend(&self, _: &Self, _: f32) -> Self {
        Self
    }
}
