//! What a routine does after a step.

use std::any::TypeId;
use std::borrow::Cow;

use nextthink_core::Entity;

use super::plan::{IntoPlan, Plan};
use crate::message::{AnyMessage, Message};

/// What a [routine's body](crate::Routine::body) returns. A routine costs nothing while it waits.
#[must_use]
pub struct Next<O = ()>(pub(super) Flow<O>);

pub enum Flow<O> {
    Pause(Pause),
    Done(O),
}

pub enum Pause {
    Ticks(u64),
    Message { kind: fn() -> (TypeId, Cow<'static, str>), timeout: u64 },
    End(Entity),
    Job { ticks: u64, request: Box<dyn AnyMessage> },
    Call(Plan),
}

impl<O> Next<O> {
    /// Steps again in the next tick.
    #[inline]
    pub fn tick() -> Self {
        Self::sleep(1)
    }

    /// Steps again in `ticks` ticks, at least one.
    #[inline]
    pub fn sleep(ticks: u64) -> Self {
        Self(Flow::Pause(Pause::Ticks(ticks)))
    }

    /// Steps again as soon as the entity gets an `M`, which [`Own::message`](crate::Own::message)
    /// then has, or else in `timeout` ticks. `u64::MAX` waits for ever.
    ///
    /// `M` must be registered with [`Builder::awaits`](crate::Builder::awaits).
    pub fn message<M: Message>(timeout: u64) -> Self {
        Self(Flow::Pause(Pause::Message { kind: || (TypeId::of::<M>(), M::name()), timeout }))
    }

    /// Steps again in the first later tick that begins without `entity`.
    pub fn end_of(entity: Entity) -> Self {
        Self(Flow::Pause(Pause::End(entity)))
    }

    /// Starts the [background job](crate::Builder::job) for `request`, and steps again in `ticks`
    /// ticks, at least one, with the answer in [`Own::message`](crate::Own::message).
    pub fn job(ticks: u64, request: impl Message) -> Self {
        Self(Flow::Pause(Pause::Job { ticks, request: Box::new(request) }))
    }

    /// Starts `child` at once, and steps again as soon as that has ended, with its output in
    /// [`Own::result`](crate::Own::result).
    pub fn call(child: impl IntoPlan) -> Self {
        Self(Flow::Pause(Pause::Call(child.into_plan())))
    }

    /// Ends the routine.
    pub fn done(output: O) -> Self {
        Self(Flow::Done(output))
    }
}

impl<O> std::fmt::Debug for Next<O> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Next").finish_non_exhaustive()
    }
}
