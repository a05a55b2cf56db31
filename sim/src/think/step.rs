//! What an exclusive step is told, and how it tells others.

use std::cell::RefCell;

use nextthink_core::{Entity, Tick};
use nextthink_jobs::Crew;

use super::outbox::Outbox;
use crate::limits::{Budget, Expense};
use crate::message::Message;
use crate::snapshot::Snapshot;

/// The second parameter of an [exclusive step](crate::Builder::exclusive).
///
/// Its fields can go to other threads. It cannot, since the order of its messages would then vary.
pub struct Step<'a> {
    /// The tick being simulated.
    pub tick: Tick,
    /// The world as the step found it, with its spatial index and the log.
    pub before: &'a Snapshot,
    /// The simulation's workers, for [parallel queries](crate::ParallelQuery) and other jobs.
    pub crew: &'a Crew,
    pub(crate) out: RefCell<&'a mut Outbox>,
    pub(crate) budget: &'a Budget,
}

impl Step<'_> {
    /// Sends a message, such as news of a contact. It has no sender, and is handled before the
    /// inputs and thinks of the next tick.
    pub fn send(&self, target: Entity, message: impl Message) {
        let mut out = self.out.borrow_mut();
        out.tab.add(Expense::Message, self.budget);
        out.post.send(target, None, message);
    }

    /// Tells the host, which reads it from [`Simulation::events`](crate::Simulation::events).
    pub fn emit(&self, event: impl Message) {
        let mut out = self.out.borrow_mut();
        out.tab.add(Expense::Message, self.budget);
        out.events.push(event);
    }
}

impl std::fmt::Debug for Step<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Step(at tick {})", self.tick)
    }
}
