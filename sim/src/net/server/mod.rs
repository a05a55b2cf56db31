//! The sending side.

mod circles;
mod draft;
mod notes;
mod packer;
mod page;
mod pass;
mod roster;
mod rounds;
mod session;
mod settings;
mod table;
mod viewer;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use nextthink_core::{Entity, Moment, Tick};
use nextthink_jobs::{Crew, PerWorker};
use rounds::{Context, Rounds, Scratch};
use serde::Serialize;
pub use session::ServerEvent;
use session::Session;
pub use settings::{Eye, Settings, Viewpoint};
use table::Table;
pub use table::Unsendable;
use viewer::Filter;

use super::control::{RawInput, ToClient, encode};
use super::protocol::{Capture, Protocol, encode_message};
use super::schema::Schema;
use super::terms::{ClientId, Disconnect, Owner, Recipients, Team};
use crate::error::TickError;
use crate::input::Input;
use crate::message::Message;
use crate::simulation::Simulation;
use crate::snapshot::Snapshot;
use crate::spans::span;
use crate::worlds::WorldId;

/// News is kept until every client has been sent it, so one that waits longer is dropped.
const MOST_UNSENT_TICKS: u64 = 4096;

/// Turns ticks into packets for any number of clients, and their packets into inputs.
///
/// For each tick: [`receive`](Self::receive) what has arrived, [`tick`](Self::tick), and
/// [`send`](Self::send). `now` is any clock that only rises.
pub struct Server {
    protocol: Protocol,
    schema: Arc<Schema>,
    settings: Settings,
    filter: Option<Box<Filter>>,
    tables: BTreeMap<WorldId, Table>,
    sessions: BTreeMap<ClientId, Session>,
    /// In the order of their arrival.
    inputs: Vec<(ClientId, RawInput)>,
    events: VecDeque<ServerEvent>,
    sends: u64,
    scratch: Option<(usize, PerWorker<Scratch>)>,
}

/// The client has not been admitted, or has been dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0} is not connected")]
pub struct UnknownClient(pub ClientId);

/// Why [`Server::tick`] failed.
#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    /// The tick did not happen, and its inputs wait in the simulation.
    #[error(transparent)]
    Tick(#[from] TickError),
    /// It happened and was recorded, and clients get the nearest value that they can.
    #[error(transparent)]
    Unsendable(#[from] Unsendable),
}

impl Server {
    /// A server with no clients.
    pub fn new(protocol: Protocol, settings: Settings) -> Self {
        let schema = protocol.schema(protocol.manifest.enums().clone());
        let (filter, tables, sessions, inputs, events, sends, scratch) = Default::default();
        Self {
            protocol,
            schema,
            settings,
            filter,
            tables,
            sessions,
            inputs,
            events,
            sends,
            scratch,
        }
    }

    /// Hides from a client each entity for which `filter` is false. It is asked at every send, about
    /// all that the client would otherwise see.
    pub fn set_filter(
        &mut self,
        filter: impl Fn(ClientId, Entity, &Snapshot) -> bool + Send + Sync + 'static,
    ) {
        self.filter = Some(Box::new(filter));
    }

    /// Admits a client that the transport has accepted, in place of any that has this id. Packets
    /// from any other are ignored.
    pub fn admit(&mut self, client: ClientId, now: Duration) {
        self.disconnect_for(client, Disconnect::Replaced);
        self.inputs.retain(|&(sender, _)| sender != client);
        let period = self.settings.send_every.max(1) as usize;
        let taken = |turn: &usize| self.sessions.values().filter(|it| it.turn == *turn).count();
        let turn = (0..period.min(self.sessions.len() + 1)).min_by_key(taken).unwrap_or(0);
        self.sessions.insert(client, Session::new(client, turn, &self.settings, now));
    }

    /// Drops a client, and tells it why.
    pub fn disconnect(&mut self, client: ClientId, reason: impl Into<String>) {
        self.disconnect_for(client, Disconnect::Closed(reason.into()));
    }

    fn disconnect_for(&mut self, client: ClientId, reason: Disconnect) {
        if let Some(session) = self.sessions.get_mut(&client) {
            session.close(reason);
            self.events.extend(session.events.drain(..));
        }
    }

    /// Whether the server may still send the client packets. For a second after dropping one, it
    /// repeats why.
    pub fn knows(&self, client: ClientId) -> bool {
        self.sessions.contains_key(&client)
    }

    /// The next piece of news.
    pub fn poll_event(&mut self) -> Option<ServerEvent> {
        self.events.pop_front()
    }

    /// Has a client watch a world, or changes its viewpoint there. It can watch several.
    pub fn watch(
        &mut self,
        client: ClientId,
        world: WorldId,
        viewpoint: Viewpoint,
    ) -> Result<(), UnknownClient> {
        self.rounds(client).map(|rounds| rounds.watch(world, viewpoint))
    }

    /// Takes a world, and all its entities, from a client.
    pub fn unwatch(&mut self, client: ClientId, world: WorldId) -> Result<(), UnknownClient> {
        self.session(client).map(|session| session.unwatch(world))
    }

    /// Puts a client in a team, or in none.
    pub fn set_team(&mut self, client: ClientId, team: Option<Team>) -> Result<(), UnknownClient> {
        self.rounds(client).map(|rounds| rounds.set_team(team))
    }

    /// Gives a client another [budget](Settings::budget).
    pub fn set_budget(&mut self, client: ClientId, bytes: usize) -> Result<(), UnknownClient> {
        self.rounds(client).map(|rounds| rounds.budget = bytes)
    }

    /// The entities of a world that were in a client's view at its last send, in no order.
    pub fn visible(&self, client: ClientId, world: WorldId) -> impl Iterator<Item = Entity> {
        self.sessions.get(&client).into_iter().flat_map(move |it| it.rounds.visible(world))
    }

    /// The time from sending a client a packet to having it acknowledged, smoothed.
    pub fn round_trip(&self, client: ClientId) -> Option<Duration> {
        self.sessions.get(&client)?.round_trip()
    }

    fn session(&mut self, client: ClientId) -> Result<&mut Session, UnknownClient> {
        self.sessions.get_mut(&client).filter(|it| it.is_open()).ok_or(UnknownClient(client))
    }

    fn rounds(&mut self, client: ClientId) -> Result<&mut Rounds, UnknownClient> {
        self.session(client).map(|session| &mut session.rounds)
    }

    /// Takes in a packet. One that is malformed, too large or one too many ends that connection.
    pub fn receive(&mut self, client: ClientId, packet: &[u8], now: Duration) {
        let Self { protocol, settings, tables, sessions, inputs, events, .. } = self;
        if let Some(session) = sessions.get_mut(&client) {
            session.receive(packet, now, (protocol, settings), |input| {
                let is_kept = tables.contains_key(&input.world);
                inputs.extend(is_kept.then_some((client, input)));
                is_kept
            });
            events.extend(session.events.drain(..));
        }
    }

    /// Ticks a world with its clients' inputs, and records the result. To record on another thread,
    /// or to tick in another way, call [`take_inputs`](Self::take_inputs) and [`record`](Self::record).
    pub fn tick(&mut self, world: WorldId, sim: &mut Simulation) -> Result<(), ServeError> {
        // Pending inputs are then those of a past tick, which new ones must not change.
        if !sim.is_resimulating() {
            sim.pending_inputs().extend(self.take_inputs(world));
        }
        sim.tick()?;
        Ok(self.record(world, self.protocol.capture(sim), sim.crew())?)
    }

    /// The inputs that have arrived for a world, for
    /// [`Simulation::pending_inputs`](crate::Simulation::pending_inputs). Each client's come once
    /// and in order. Those for an entity that it does not own in the last recorded tick are dropped.
    pub fn take_inputs(&mut self, world: WorldId) -> Vec<Input> {
        let Some(snapshot) = self.tables.get(&world).map(Table::snapshot) else {
            return Vec::new();
        };
        let logged = snapshot.log().span().map_or(Tick(0), |span| *span.start());
        let earliest =
            Tick(snapshot.tick().0.saturating_sub(self.settings.most_rewind)).max(logged);
        let mut inputs = Vec::new();
        for (client, raw) in self.inputs.extract_if(.., |(_, input)| input.world == world) {
            let Some(session) = self.sessions.get_mut(&client) else { continue };
            session.waiting_inputs = session.waiting_inputs.saturating_sub(1);
            let view = clamp(raw.view, earliest, snapshot.tick());
            match self.protocol.inputs.all()[usize::from(raw.kind)](raw.entity, &raw.bytes, view) {
                Ok(input) if snapshot.get(raw.entity) == Some(&Owner(client)) => inputs.push(input),
                Ok(_) => {}
                Err(malformed) => session.close(malformed.into()),
            }
            self.events.extend(session.events.drain(..));
        }
        inputs
    }

    /// Takes in a tick, and quantises what changed in it, on `crew`. Record every tick: changes that
    /// are sent one by one, queues, teleports and messages are only seen in their own.
    ///
    /// # Errors
    ///
    /// If a value is outside its range, or otherwise cannot be sent. All the rest has been recorded,
    /// and clients get the nearest value that they can.
    pub fn record(
        &mut self,
        world: WorldId,
        mut tick: Capture,
        crew: &Crew,
    ) -> Result<(), Unsendable> {
        let _span = span!(INFO, "quantise");
        let table = self.tables.entry(world).or_insert_with(|| Table::new(world));
        if table.has(&tick.snapshot) {
            return Ok(());
        }
        for session in self.sessions.values_mut() {
            if session
                .rounds
                .last_sent(world)
                .is_some_and(|it| it + MOST_UNSENT_TICKS < table.stamp)
            {
                session.close(Disconnect::Backlog);
                self.events.extend(session.events.drain(..));
            }
        }
        let sent = self.sessions.values().filter_map(|session| session.rounds.last_sent(world));
        table.forget_up_to(sent.min().unwrap_or(table.stamp));
        let announcements = std::mem::take(&mut tick.announcements);
        let outcome = table.record(tick, (&self.protocol, &self.schema), crew);
        announcements.into_iter().for_each(|(to, kind, bytes)| self.broadcast(to, kind, bytes));
        outcome
    }

    /// Lets go of a world that has ended, and takes it from those who watch it.
    pub fn forget(&mut self, world: WorldId) {
        self.sessions.values_mut().for_each(|session| session.unwatch(world));
        self.take_inputs(world);
        self.tables.remove(&world);
    }

    /// Sends what a think would emit as an [`Announcement`](super::Announcement), to the recipients
    /// that have [connected](ServerEvent::Connected).
    ///
    /// # Panics
    ///
    /// If `M` is not in the protocol.
    pub fn announce<M: Message + Serialize>(
        &mut self,
        to: Recipients,
        message: &M,
    ) -> Result<(), Unsendable> {
        let kind = self.protocol.message_number::<M>();
        let bytes = encode_message(message).map_err(|it| Unsendable::message(&M::name(), it))?;
        self.broadcast(to, kind, bytes);
        Ok(())
    }

    fn broadcast(&mut self, to: Recipients, kind: u16, bytes: Vec<u8>) {
        let message = encode(&ToClient::Announcement { kind, bytes });
        let range = match to {
            Recipients::Client(client) => client..=client,
            _ => ClientId(0)..=ClientId(u64::MAX),
        };
        for (_, session) in self.sessions.range_mut(range) {
            if !matches!(to, Recipients::Team(team) if session.rounds.team != Some(team)) {
                session.announce(&message, &self.settings);
                self.events.extend(session.events.drain(..));
            }
        }
    }

    /// Puts together the packets of the clients whose turn it is, on `crew`. Call it once a tick.
    pub fn send(
        &mut self,
        now: Duration,
        crew: &Crew,
    ) -> impl Iterator<Item = (ClientId, &[u8])> + use<'_> {
        let _span = span!(INFO, "send");
        self.sessions.retain(|_, session| !session.is_over(now));
        let turn = (self.sends % u64::from(self.settings.send_every.max(1))) as usize;
        self.sends += 1;
        let Self { settings, filter, tables, sessions, scratch, .. } = self;
        scratch.take_if(|(workers, _)| *workers != crew.workers());
        let make = || (crew.workers(), PerWorker::new(crew, Scratch::default));
        let (_, scratch) = &*scratch.get_or_insert_with(make);
        let context = Context { settings, filter: filter.as_deref(), tables, now };
        let due = sessions.values_mut().filter(|session| session.turn == turn);
        crew.for_each(due, |session, job| {
            let _span = span!(DEBUG, "job", kind = "packets");
            scratch.with(job.worker(), |scratch| session.send(&context, scratch));
        });
        self.events.extend(self.sessions.values_mut().flat_map(|it| it.events.drain(..)));
        let sent = self.sessions.iter().filter(move |(_, session)| session.turn == turn);
        sent.flat_map(|(&client, session)| session.packets.iter().map(move |it| (client, it)))
    }
}

fn clamp(view: Moment, earliest: Tick, latest: Tick) -> Moment {
    match view.tick {
        tick if tick >= latest => latest.into(),
        tick if tick < earliest => earliest.into(),
        tick if (0.0..=1.0).contains(&view.fraction) => tick.and(view.fraction),
        tick => tick.into(),
    }
}

impl std::fmt::Debug for Server {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Server").field("clients", &self.sessions.keys()).finish_non_exhaustive()
    }
}
