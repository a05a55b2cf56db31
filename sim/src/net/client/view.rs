//! One world as a client has it: the newest values, and a log of recent ones to draw from.

use std::sync::Arc;
use std::time::Duration;

use glam::DVec3;
use nextthink_core::{Component, Entity, Moment, Tick};

use super::clock::Clock;
use super::history::History;
use super::replicas::{Replica, Replicas, Upshot};
use crate::log::{ClientLog, ComponentTypeId, NetworkId, Pack, ReadLog, Series};
use crate::net::body::{Heading, Round};
use crate::net::column::read;
use crate::net::control::SightId;
use crate::net::field::Scope;
use crate::net::protocol::Protocol;
use crate::net::schema::Schema;
use crate::{Blend, Class};

/// The entities that a [`Client`](super::Client) has of one world, under the server's own handles.
///
/// So a handle in a component needs no translating. One whose entity has not arrived, or is hidden,
/// finds nothing.
pub struct View {
    pub(super) sight: SightId,
    pub(super) origin: DVec3,
    pub(super) replicas: Replicas,
    protocol: Protocol,
    schema: Arc<Schema>,
    clock: Clock,
    history: History,
    newest: Arrivals,
}

/// Of the newest round.
#[derive(Default)]
struct Arrivals {
    round: Round,
    tick: Tick,
    parts: u32,
    expected: Option<u32>,
    is_unlogged: bool,
}

impl View {
    /// The newest tick of which anything has arrived.
    pub fn tick(&self) -> Tick {
        self.newest.tick
    }

    /// The world's [`Origin`](crate::worlds::Origin).
    pub fn origin(&self) -> DVec3 {
        self.origin
    }

    /// How many entities there are.
    pub fn len(&self) -> usize {
        self.replicas.all.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.replicas.all.is_empty()
    }

    /// Whether the entity is in view.
    pub fn contains(&self, entity: Entity) -> bool {
        self.replicas.all.contains_key(&entity)
    }

    /// The entities, in no order.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.replicas.all.keys().copied()
    }

    /// Those whose [`Owner`](crate::net::Owner) is this client, in no order.
    pub fn owned(&self) -> impl Iterator<Item = Entity> {
        self.replicas
            .all
            .iter()
            .filter(|(_, it)| it.scope == Scope::Owner)
            .map(|(&entity, _)| entity)
    }

    /// Those whose [class](Self::class_of) is `C` or one below it, in no order.
    ///
    /// # Panics
    ///
    /// If `C` is not in the protocol.
    pub fn all<C: Class>(&self) -> impl Iterator<Item = Entity> {
        let classes = &self.protocol.classes;
        assert!(
            classes.number::<C>().is_some(),
            "`{}` is not in the protocol; add it with `Protocol::class`",
            C::NAME
        );
        let is_one = |number: u16| classes.all()[usize::from(number)].lineage.contains(&C::NAME);
        let all = self.replicas.all.iter();
        all.filter(move |(_, it)| it.class.key.class.checked_sub(1).is_some_and(is_one))
            .map(|(&entity, _)| entity)
    }

    /// The newest value of the entity's `T`. Fields that this client is not sent have their defaults.
    ///
    /// # Panics
    ///
    /// If `T` is not in the protocol.
    pub fn get<T: Component>(&self, entity: Entity) -> Option<T> {
        self.value(self.replicas.all.get(&entity)?, self.protocol.number_of::<T>())
    }

    /// Each entity that has a `T`, in no order, with what [`get`](Self::get) gives.
    pub fn iter<T: Component>(&self) -> impl Iterator<Item = (Entity, T)> {
        let number = self.protocol.number_of::<T>();
        self.replicas
            .all
            .iter()
            .filter_map(move |(&entity, it)| Some((entity, self.value(it, number)?)))
    }

    /// The name of the entity's class: the lowest of those [in the protocol](Protocol::class).
    pub fn class_of(&self, entity: Entity) -> Option<&'static str> {
        let number = self.replicas.all.get(&entity)?.class.key.class.checked_sub(1)?;
        Some(self.protocol.classes.all()[usize::from(number)].name)
    }

    /// The tick of the last record that the entity was in. None is sent while nothing changes.
    pub fn updated_at(&self, entity: Entity) -> Option<Tick> {
        self.replicas.all.get(&entity).map(|replica| replica.tick)
    }

    /// The moment to draw, as of the last [`update`](super::Client::update). It runs a little behind
    /// the newest tick, by as much as the connection's jitter calls for.
    pub fn moment(&self) -> Moment {
        let (moment, Some(span)) = (self.clock.moment(), self.history.log.span()) else {
            return self.tick().into();
        };
        match moment.tick {
            tick if tick < *span.start() => (*span.start()).into(),
            tick if tick >= *span.end() => (*span.end()).into(),
            _ => moment,
        }
    }

    /// How far behind the quickest packets that moment aims to be.
    pub fn delay(&self) -> Duration {
        self.clock.delay()
    }

    /// The entity's [interpolated](Protocol::interpolate) `T` at [`moment`](Self::moment) or, if it
    /// has only just come, its newest.
    pub fn sample<T: Component + Pack + Blend>(&self, entity: Entity) -> Option<T> {
        let logged = self.series::<T>().sample(NetworkId(entity.to_bits()), self.moment());
        logged.ok().or_else(|| self.get(entity))
    }

    /// The log of an interpolated `T`, whose ids are [`Entity::to_bits`].
    pub fn series<T: Component>(&self) -> Series<'_, ClientLog, T> {
        self.history.log.series(ComponentTypeId(self.protocol.number_of::<T>()))
    }

    fn value<T: Component>(&self, replica: &Replica, component: u16) -> Option<T> {
        let column = &*self.protocol.components.all()[usize::from(component)];
        read(column, &mut replica.reader(&self.schema, component)?)
    }
}

/// For the client.
impl View {
    pub(super) fn new(
        sight: SightId,
        origin: DVec3,
        protocol: Protocol,
        schema: Arc<Schema>,
    ) -> Self {
        let (clock, history, (replicas, newest)) =
            (Clock::new(protocol.tick_rate), History::new(), Default::default());
        Self { sight, origin, replicas, protocol, schema, clock, history, newest }
    }

    /// Before a packet's records. A round that never became whole is logged as it is.
    pub(super) fn begin(&mut self, &Heading { round, tick, .. }: &Heading, now: Duration) {
        if round > self.newest.round {
            self.log_newest();
            self.newest = Arrivals { round, tick, is_unlogged: true, ..Arrivals::default() };
            self.clock.observe(tick, now);
        }
    }

    /// Shows `visit` what the records since the last call did.
    pub(super) fn take_upshots(&mut self, mut visit: impl FnMut(Entity, Upshot)) {
        self.replicas.upshots.iter().for_each(|&(entity, upshot)| visit(entity, upshot));
        self.history.upshots.append(&mut self.replicas.upshots);
    }

    /// After a packet's records.
    pub(super) fn end(&mut self, heading: &Heading, is_last: bool) {
        let newest = &mut self.newest;
        if heading.round == newest.round {
            newest.parts = newest.parts.saturating_add(1);
            newest.expected = newest.expected.or(is_last.then_some(heading.part));
            if newest.expected.is_some_and(|expected| newest.parts >= expected) {
                self.log_newest();
            }
        }
    }

    pub(super) fn update(&mut self, now: Duration) {
        self.clock.advance(now);
    }

    fn log_newest(&mut self) {
        if std::mem::take(&mut self.newest.is_unlogged) {
            self.history.add(self.newest.tick, &mut self.replicas, (&self.protocol, &self.schema));
        }
    }
}

impl std::fmt::Debug for View {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "View({} entities at tick {})", self.len(), self.tick())
    }
}
