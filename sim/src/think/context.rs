//! What a think can do.

use std::borrow::Cow;
use std::sync::{Mutex, PoisonError};

use nextthink_core::engine::{Commands, Row};
use nextthink_core::{Bundle, Component, Entity, Resource, Tick};

use super::chore::Chore;
use super::function::{Blame, ThinkRef};
use super::next_think::NextThink;
use super::outbox::Outbox;
use super::pass::Pass;
use super::random::{Random, derive_key};
use crate::forecast::Allowance;
use crate::limits::Expense;
use crate::message::{AnyMessage, Message};
use crate::reduction::Part;
use crate::routine::registry::Registry;
use crate::snapshot::Snapshot;

/// The optional first parameter of a think or handler: its way to the rest of the world.
///
/// Reads see the state that the tick, or its stage, began with. Messages are handled after all
/// thinks. Commands take effect together at the end of the tick or stage, where the last insert or
/// removal of a component counts and a despawn beats both.
pub struct Think<'a> {
    pub(crate) pass: &'a Pass<'a>,
    pub(super) out: &'a mut Outbox,
    pub(super) row: usize,
    pub(super) sender: Option<Entity>,
    /// How many messages the entity has been given in this round, before this one.
    pub(super) ordinal: u32,
    pub(super) streams: Streams,
    /// Copies, so that a loop can keep them in registers.
    pub(super) world: &'a Snapshot,
    pub(super) tick: Tick,
}

/// Where the count of opened random streams is kept.
pub(super) enum Streams {
    Here(u32),
    /// A slice think may come back to an entity.
    InOutbox,
}

// Methods that do real work hand the context's fields to functions that are never inlined. That
// keeps a think small enough to be inlined into its loop, and the context out of memory.
impl<'a> Think<'a> {
    #[inline(always)]
    pub(super) fn new(pass: &'a Pass<'a>, out: &'a mut Outbox, row: usize) -> Self {
        let (world, tick) = (pass.world, pass.tick);
        Self { pass, out, row, sender: None, ordinal: 0, streams: Streams::Here(0), world, tick }
    }

    #[inline]
    fn reschedule(&mut self, next: NextThink) {
        let (reschedules, row) = (&mut self.out.reschedules, self.row as Row);
        // Only the last counts, so even an endless loop needs no more room.
        reschedules.pop_if(|last| last.2 == row);
        reschedules.push((next.deadline(), next.think(), row));
    }

    /// For one more command.
    #[inline]
    pub(super) fn commands(&mut self) -> &mut Commands {
        self.out.tab.add(Expense::Command, self.pass.budget);
        &mut self.out.commands
    }

    /// The entity that is thinking.
    #[inline]
    pub fn entity(&self) -> Entity {
        self.pass.entities[self.row]
    }

    /// The tick being simulated.
    #[inline]
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// Every entity, this one included, as it was when the tick or stage began.
    #[inline]
    pub fn world(&self) -> &'a Snapshot {
        self.world
    }

    /// The world's `R`.
    ///
    /// # Panics
    ///
    /// If it has none. `cx.world().resource()` gives an `Option` instead.
    #[inline]
    pub fn resource<R: Resource>(&self) -> &'a R {
        resource(self.world)
    }

    /// A new stream of random numbers. It depends on the seed, the tick, the entity, the think's
    /// name and how many streams this call has opened. In a handler, it also depends on the round
    /// and on how many messages the entity has had in it.
    #[inline]
    pub fn random(&mut self) -> Random {
        let opened = match &mut self.streams {
            Streams::Here(opened) => opened,
            Streams::InOutbox => {
                self.out.streams.resize(self.pass.entities.len(), 0);
                &mut self.out.streams[self.row]
            }
        };
        let stream = u64::from(self.ordinal) << 32 | u64::from(*opened);
        *opened = opened.wrapping_add(1);
        let parts = [self.tick.0, self.pass.key, self.entity().to_bits(), stream];
        Random(parts.into_iter().fold(self.world.extra().seed, derive_key))
    }

    /// Sends a message, which the target's handlers get later in this tick, in sender order.
    ///
    /// One to an entity spawned in this tick or stage arrives next tick. One to an entity that is
    /// gone, or that has despawned itself, is counted as a dead letter.
    #[inline]
    pub fn send(&mut self, target: Entity, message: impl Message) {
        send(self.pass, self.out, self.row, target, message);
    }

    /// Who sent the message being handled. `None` in a think, and for an input.
    #[inline]
    pub fn sender(&self) -> Option<Entity> {
        self.sender
    }

    /// Sends a message to the [`sender`](Self::sender). Without one, it is a dead letter.
    #[inline]
    pub fn reply(&mut self, message: impl Message) {
        match self.sender {
            Some(sender) => self.send(sender, message),
            None => self.out.dead_letters += 1,
        }
    }

    /// Tells the host, which reads it from [`Simulation::events`](crate::Simulation::events).
    #[inline]
    pub fn emit(&mut self, event: impl Message) {
        self.out.tab.add(Expense::Message, self.pass.budget);
        self.out.events.push(event);
    }

    /// Spawns an entity, which first thinks in the next tick or stage. The handle can be stored,
    /// sent and given commands at once.
    #[inline]
    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        spawn(self.pass, self.out, bundle)
    }

    /// Despawns this entity. Its remaining thinks of this stage still run, but it handles no more
    /// messages: of all who claim or kill it, exactly one succeeds.
    #[inline]
    pub fn despawn(&mut self) {
        self.out.commands.despawn_row(self.row);
    }

    /// Despawns any entity, if it is not gone already. That entity finishes the stage first.
    #[inline]
    pub fn despawn_entity(&mut self, entity: Entity) {
        if entity == self.entity() {
            self.despawn()
        } else {
            let row = self.row;
            self.commands().despawn(row, entity)
        }
    }

    /// Gives any entity components, replacing those that it has.
    #[inline]
    pub fn insert(&mut self, entity: Entity, bundle: impl Bundle) {
        insert(self.pass, self.out, self.row, entity, bundle);
    }

    /// Takes a component from any entity, if it has one.
    #[inline]
    pub fn remove<T: Component>(&mut self, entity: Entity) {
        let row = self.row;
        self.commands().remove::<T>(row, entity);
    }

    /// Makes `child` a child of `parent`, with which it will be despawned. It leaves any parent that
    /// it had, and outlives that. A cycle is refused, and counted as an ignored command.
    pub fn attach(&mut self, child: Entity, parent: Entity) {
        self.add_chore(Chore::Relink { child, parent: Some(parent) });
    }

    /// Frees `child` from its parent, even one that is being despawned in this stage.
    pub fn detach(&mut self, child: Entity) {
        self.add_chore(Chore::Relink { child, parent: None });
    }

    /// Adds `part` to a [reduction](crate::Builder::reduce), which has it from the end of the tick.
    #[inline]
    pub fn feed(&mut self, part: impl Resource) {
        self.out.tab.add(Expense::Message, self.pass.budget);
        self.out.parts.push(Part(part));
    }

    /// Starts the [background job](crate::Builder::job) for `request`. This entity gets the answer as
    /// a message in exactly `ticks` ticks, at least one, however long the work takes.
    ///
    /// The request waits in the entity's [`Routines`](crate::Routines), which it is given if need be.
    pub fn start_job(&mut self, ticks: u64, request: impl Message) {
        let errand = self.registry().jobs.errand(self.tick, ticks, Box::new(request));
        self.add_chore(Chore::Assign { asker: self.entity(), errand });
    }

    /// Says that this entity has jumped, so that it is not interpolated into this tick.
    #[inline]
    pub fn mark_teleported(&mut self) {
        let entity = self.entity();
        self.commands().mark_teleported(entity);
    }

    /// Runs `think` for this entity in `ticks` ticks, at least one, instead of whatever was
    /// scheduled. It takes the function or its name.
    ///
    /// # Panics
    ///
    /// If `think` was not registered with [`think_when_due`](crate::Builder::think_when_due).
    #[inline]
    pub fn think_in<M>(&mut self, ticks: u64, think: impl ThinkRef<M>) {
        let id = think.registered(self.pass.schedulable);
        let next = NextThink::new(self.tick + ticks.max(1), id);
        if self.pass.has_next_think {
            self.reschedule(next);
        } else {
            insert(self.pass, self.out, self.row, self.pass.entities[self.row], next);
        }
    }

    /// Cancels this entity's scheduled think, even one due later in this tick.
    #[inline]
    pub fn cancel_think(&mut self) {
        if self.pass.has_next_think {
            self.reschedule(NextThink::NEVER);
        } else {
            self.remove::<NextThink>(self.entity());
        }
    }
}

/// For routines.
impl<'a> Think<'a> {
    /// Runs `work` as the entity in `row`, which is blamed for a panic.
    #[inline]
    pub(crate) fn visit(
        pass: &Pass<'_>,
        out: &mut Outbox,
        row: usize,
        work: impl FnOnce(Think<'_>),
    ) {
        let blame = Blame { pass, out, row };
        work(Think::new(pass, blame.out, row));
        std::mem::forget(blame);
    }

    #[inline]
    pub(crate) fn row(&self) -> usize {
        self.row
    }

    #[inline]
    pub(crate) fn registry(&self) -> &'a Registry {
        self.pass.registry
    }

    #[inline]
    pub(crate) fn is_despawning(&mut self) -> bool {
        self.out.commands.doomed().contains(self.row)
    }

    /// Names what is running, in case it panics.
    #[inline]
    pub(crate) fn note_routine(&mut self, name: fn() -> Cow<'static, str>) {
        self.out.routine = Some(name);
    }

    pub(crate) fn add_chore(&mut self, chore: Chore) {
        self.out.tab.add(Expense::Command, self.pass.budget);
        self.out.chores.push(chore);
    }

    pub(crate) fn send_to_self(&mut self, message: &dyn AnyMessage) {
        self.out.tab.add(Expense::Message, self.pass.budget);
        message.post(&mut self.out.post, self.pass.entities[self.row], None);
    }
}

#[inline(never)]
fn send(pass: &Pass<'_>, out: &mut Outbox, row: usize, target: Entity, message: impl Message) {
    out.tab.add(Expense::Message, pass.budget);
    out.post.send(target, Some(pass.entities[row]), message);
}

#[inline(never)]
fn spawn(pass: &Pass<'_>, out: &mut Outbox, bundle: impl Bundle) -> Entity {
    let entity = reserve(pass, out);
    out.commands.spawn(entity, bundle);
    entity
}

/// The handle for one more spawn.
#[inline(always)]
pub(super) fn reserve(pass: &Pass<'_>, out: &mut Outbox) -> Entity {
    out.tab.add(Expense::Command, pass.budget);
    match pass.shared_allowance {
        None => out.allowance.take(pass.world, pass.undealt, &pass.job),
        Some(shared) => take_in_turn(pass, shared),
    }
}

#[cold]
fn take_in_turn(pass: &Pass<'_>, shared: &Mutex<Allowance>) -> Entity {
    pass.job.wait_for_earlier_jobs();
    shared.lock().unwrap_or_else(PoisonError::into_inner).take(pass.world, pass.undealt, &pass.job)
}

#[inline(never)]
fn insert(pass: &Pass<'_>, out: &mut Outbox, row: usize, entity: Entity, bundle: impl Bundle) {
    out.tab.add(Expense::Command, pass.budget);
    out.commands.insert(row, entity, bundle);
}

#[inline]
pub(super) fn resource<R: Resource>(world: &Snapshot) -> &R {
    world.resource().unwrap_or_else(|| missing_resource::<R>())
}

#[cold]
fn missing_resource<R: Resource>() -> ! {
    panic!("the world has no resource `{}`; add it with `World::insert_resource`", R::name())
}

impl std::fmt::Debug for Think<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Think({} at tick {})", self.entity(), self.tick)
    }
}
