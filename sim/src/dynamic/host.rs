//! Run-time inputs and events.

use std::any::Any;

use nextthink_core::Entity;
use nextthink_core::dynamic::ValueError;
use nextthink_core::engine::Contained;

use super::MessageType;
use super::letter::DynamicLetter;
use crate::input::Input;
use crate::message::Parcel;
use crate::simulation::Simulation;

impl Input {
    /// [`new`](Self::new), for a message that is defined at run time. Queue it with
    /// [`InputSender::send_input`](crate::InputSender::send_input).
    pub fn new_dynamic(
        target: Entity,
        kind: &MessageType,
        bytes: &[u8],
    ) -> Result<Self, ValueError> {
        kind.check_size(1, bytes.len())?;
        let message = Contained::new(DynamicLetter::boxed(kind, bytes));
        Ok(Self(Parcel { target, sender: None, message }))
    }

    /// The bytes of the message, if it is a `kind`.
    pub fn message_dynamic(&self, kind: &MessageType) -> Option<&[u8]> {
        let letter: &DynamicLetter = (&**self.0.message as &dyn Any).downcast_ref()?;
        (letter.kind.key() == kind.key()).then_some(&letter.bytes)
    }
}

impl Simulation {
    /// [`events`](Self::events), for a message that is defined at run time.
    pub fn events_dynamic(&self, kind: &MessageType) -> impl Iterator<Item = &[u8]> {
        let piles = self.ticker.event_letters().filter_map(|letters| letters.of_kind(kind));
        piles.flat_map(|pile| pile.iter())
    }
}
