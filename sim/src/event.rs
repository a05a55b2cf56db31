//! Messages to the host.

use std::ops::Deref;

use nextthink_core::{Tick, Timeline};

/// A message that a think or handler [emitted](crate::Think::emit). It dereferences to that.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event<'a, E> {
    /// What was emitted.
    pub message: &'a E,
    /// The tick that made it.
    pub tick: Tick,
    /// The timeline of that tick.
    pub timeline: Timeline,
    /// Whether that tick had run before and been [rolled back](crate::Simulation::rollback). Skip
    /// such events to play each tick's effects once.
    pub is_resimulated: bool,
}

impl<E> Deref for Event<'_, E> {
    type Target = E;

    fn deref(&self) -> &E {
        self.message
    }
}

impl<E> Clone for Event<'_, E> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<E> Copy for Event<'_, E> {}
