//! The mark of an entity that is on its way to another process.

use nextthink_core::Query;
use nextthink_core::engine::{Access, Chunk};

use crate::Component;

/// The entity has been packed, and waits for its destination's answer.
#[derive(Component, Clone, Copy)]
#[nextthink(name = "nextthink::InTransit")]
pub struct InTransit {
    pub was_disabled: bool,
}

/// Whether a think or handler with the parameters `Q` leaves the chunk alone even if it matches.
/// One that asks for the disabled still may not touch those that have been packed.
#[inline]
pub fn is_set_aside<Q: Query>(chunk: &Chunk) -> bool {
    Access::<Q>::passes_over(chunk) || chunk.has::<InTransit>()
}
