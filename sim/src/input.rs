//! Messages from other threads.

use std::any::Any;
use std::fmt;

use crossbeam_channel::{Receiver, Sender};
use nextthink_core::Entity;
use nextthink_core::engine::Contained;

use crate::message::{Message, Parcel};

/// A message from the host to an entity, waiting for a tick.
pub struct Input(pub(crate) Parcel);

impl Input {
    /// An input for `target`.
    pub fn new(target: Entity, message: impl Message) -> Self {
        Self(Parcel { target, sender: None, message: Contained::new(Box::new(message)) })
    }

    /// The entity that it is for.
    pub fn target(&self) -> Entity {
        self.0.target
    }

    /// The message, if it is an `M`.
    pub fn message<M: Message>(&self) -> Option<&M> {
        (&**self.0.message as &dyn Any).downcast_ref()
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Input({} for {})", self.0.message.name(), self.0.target)
    }
}

/// An input that was not accepted, handed back.
#[derive(Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum InputError<M> {
    /// The channel has no room until the next tick drains it.
    #[error("the input channel is full; retry after a tick, or raise `Builder::input_capacity`")]
    Full(M),
    /// The simulation has been dropped.
    #[error("the simulation has been dropped")]
    Closed(M),
}

impl<M> InputError<M> {
    fn variant(&self) -> &'static str {
        if matches!(self, Self::Full(_)) { "Full" } else { "Closed" }
    }
}

impl<M: Message> fmt::Debug for InputError<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}({})", self.variant(), M::name())
    }
}

impl fmt::Debug for InputError<Input> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Full(input) | Self::Closed(input)) = self;
        f.debug_tuple(self.variant()).field(input).finish()
    }
}

/// Sends inputs to a simulation from any thread.
#[derive(Clone, Debug)]
pub struct InputSender(Sender<Input>);

impl InputSender {
    /// Queues `message` for the handlers of `target`, without blocking. Inputs are handled at the
    /// start of the next tick, before its thinks, in the order in which they were sent.
    pub fn send<M: Message>(&self, target: Entity, message: M) -> Result<(), InputError<M>> {
        self.try_send(Input::new(target, message), |input| {
            let message: Box<dyn Any> = input.0.message.into_inner();
            *message.downcast().expect("the channel hands back what it was given")
        })
    }

    /// [`send`](Self::send), for an input that has been made already.
    pub fn send_input(&self, input: Input) -> Result<(), InputError<Input>> {
        self.try_send(input, std::convert::identity)
    }

    fn try_send<M>(&self, input: Input, unwrap: fn(Input) -> M) -> Result<(), InputError<M>> {
        self.0.try_send(input).map_err(|error| {
            let kind = if error.is_full() { InputError::Full } else { InputError::Closed };
            kind(unwrap(error.into_inner()))
        })
    }
}

/// The simulation's end of the channel.
pub struct Inputs {
    pub sender: InputSender,
    receiver: Receiver<Input>,
    capacity: usize,
    /// Taken from the channel, and kept until a tick has handled them.
    pub pending: Vec<Input>,
}

impl Inputs {
    pub fn new(capacity: usize) -> Self {
        let (sender, receiver) = crossbeam_channel::bounded(capacity);
        Self { sender: InputSender(sender), receiver, capacity, pending: Vec::new() }
    }

    /// Bounded, so that neither fast senders nor ticks that keep failing can grow the list for ever.
    pub fn drain_channel(&mut self) {
        let count = self.receiver.len().min(self.capacity.saturating_sub(self.pending.len()));
        self.pending.extend(self.receiver.try_iter().take(count));
    }
}
