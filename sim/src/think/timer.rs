//! World timers: entities that hold a message, and sleep until it is time to send it.

use std::any::TypeId;
use std::borrow::Cow;

use nextthink_core::engine::{Sink, TypeVisitor};
use nextthink_core::{Bundle, Entity, Remapper, StateHasher, Tick};

use super::context::Think;
use super::next_think::NextThink;
use crate::{Builder, Component, Message};

/// Sends a message in a later tick, once or again and again. Spawn it to start it, and despawn that
/// entity to cancel it. The message's type must be registered with [`Builder::timer`].
#[derive(Clone, Debug)]
#[must_use = "a timer starts when it is spawned"]
pub struct Timer<M> {
    first: Tick,
    setting: Setting,
    message: M,
}

impl<M: Message> Timer<M> {
    /// Fires once, in the first tick at or after `tick`, and is then despawned. The timer's own
    /// entity gets the message, so a handler needs no component.
    pub fn at(tick: Tick, message: M) -> Self {
        Self { first: tick, setting: Setting { period: None, target: None }, message }
    }

    /// Fires again every `ticks` ticks, at least one.
    pub fn every(mut self, ticks: u64) -> Self {
        self.setting.period = Some(ticks);
        self
    }

    /// Sends the message to `target` instead. A timer that finds it gone is despawned.
    pub fn to(mut self, target: Entity) -> Self {
        self.setting.target = Some(target);
        self
    }
}

impl<M: Message> Bundle for Timer<M> {
    fn types(visitor: &mut impl TypeVisitor) {
        <(NextThink, Setting, Payload<M>)>::types(visitor);
    }

    fn unpack(self, sink: &mut impl Sink) {
        let next = NextThink::at(self.first, &*Payload::<M>::name());
        (next, self.setting, Payload(self.message)).unpack(sink);
    }
}

impl Builder {
    /// Lets a [`Timer`] send messages of this type. They are sent in the stage in which this is
    /// first called.
    pub fn timer<M: Message>(mut self) -> Self {
        if self.program.timers.insert(TypeId::of::<M>(), ()).is_some() {
            return self;
        }
        self.think_when_due(fire::<M>).named(Payload::<M>::name())
    }
}

#[derive(Component, Clone, Copy, Debug)]
#[nextthink(name = "nextthink::Timer")]
struct Setting {
    period: Option<u64>,
    target: Option<Entity>,
}

#[derive(Clone)]
struct Payload<M>(M);

impl<M: Message> Component for Payload<M> {
    fn name() -> Cow<'static, str> {
        format!("nextthink::Timer<{}>", M::name()).into()
    }

    fn hash_state(&self, hasher: &mut StateHasher) {
        self.0.hash_state(hasher);
    }

    fn remap(&mut self, remapper: &mut Remapper) {
        self.0.remap(remapper);
    }

    #[cfg(feature = "save")]
    fn codec() -> Option<nextthink_core::codec::Codec<Self>> {
        Some(M::codec()?.wrapped(Self, |it| &it.0))
    }
}

fn fire<M: Message>(cx: &mut Think, timer: Entity, setting: &Setting, payload: &Payload<M>) {
    let target = setting.target.unwrap_or(timer);
    if !cx.world().contains(target) {
        return cx.despawn();
    }
    cx.send(target, payload.0.clone());
    match setting.period {
        Some(ticks) => cx.think_in(ticks, fire::<M>),
        // As if by another entity, so that the timer still handles its own message.
        None => cx.out.commands.despawn(cx.row, timer),
    }
}
