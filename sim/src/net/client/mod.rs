//! The receiving side.

mod clock;
mod history;
mod intake;
mod notice;
mod replicas;
mod view;

use std::time::Duration;

use intake::Intake;
use nextthink_core::Entity;
pub use notice::{Notice, Report};
use serde::Serialize;
pub use view::View;

use super::bits::{BitReader, Parsed};
use super::control::{MOST_INPUT_BYTES, RawInput, ToServer, encode};
use super::link::{self, Link, MOST_PACKET_BITS, Opening, Packets, Side};
use super::protocol::{Protocol, encode_message};
use super::terms::Disconnect;
use crate::message::Message;
use crate::worlds::WorldId;

const TIMEOUT: Duration = Duration::from_secs(10);
/// Calling `update` more often sends no more packets, which keeps it under a server's limit.
const LEAST_INTERVAL: Duration = Duration::from_millis(8);
const MOST_INTERVAL: Duration = Duration::from_millis(100);
const MOST_PACKETS_AT_ONCE: usize = 2;
const MOST_MESSAGE_BYTES: usize = 64 << 20;
const MOST_BACKLOG: usize = 1 << 20;
const MOST_NOTICES: usize = 1 << 22;

/// Turns a [`Server`](super::Server)'s packets into [views](View), and inputs into packets.
///
/// For each frame: [`receive`](Self::receive) what has arrived, [`poll_notice`](Self::poll_notice)
/// until there is none, [`input`](Self::input), and send what [`update`](Self::update) gives. `now`
/// is any clock that only rises.
pub struct Client {
    state: ClientState,
    link: Link<()>,
    intake: Intake,
    packets: Packets,
    sent_at: Option<Duration>,
    owes_acknowledgement: bool,
    /// How many more times it says that it has left.
    goodbyes: u32,
}

/// How far a [`Client`] has got.
#[derive(Clone, Debug, PartialEq)]
pub enum ClientState {
    /// The handshake is under way.
    Connecting,
    /// It has passed.
    Connected,
    /// It is over. The views stay as they were.
    Disconnected(Disconnect),
}

/// Why an input was not taken.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SendError {
    /// The client is not connected, or has no view of that world.
    #[error("the client is not watching {0}")]
    NotWatching(WorldId),
    /// It cannot be encoded, or takes more than 4 KiB.
    #[error("cannot send the input: {0}")]
    Unsendable(String),
    /// A mebibyte of inputs has not been acknowledged.
    #[error("too many inputs are waiting for the server")]
    Backlog,
}

impl Client {
    /// A client that begins its handshake.
    pub fn new(protocol: Protocol, now: Duration) -> Self {
        Self::of_session(protocol, 1, now)
    }

    /// Forgets everything, and begins again. Packets of the old connection are told from the new.
    pub fn reconnect(&mut self, now: Duration) {
        *self = Self::of_session(self.intake.protocol.clone(), self.link.session + 1, now);
    }

    fn of_session(protocol: Protocol, session: u64, now: Duration) -> Self {
        let (mut link, state) = (Link::new(Side::Client, session, now), ClientState::Connecting);
        let (manifest, signature) = (protocol.manifest.to_bytes(), protocol.signature().to_vec());
        link.outgoing.push(&encode(&ToServer::Hello { manifest, signature }));
        let (intake, (packets, sent_at, owes_acknowledgement, goodbyes)) =
            (Intake::new(protocol), Default::default());
        Self { state, link, intake, packets, sent_at, owes_acknowledgement, goodbyes }
    }

    /// Ends the connection. The next few updates tell the server.
    pub fn disconnect(&mut self, reason: impl Into<String>) {
        self.close(Disconnect::Closed(reason.into()));
    }

    fn close(&mut self, reason: Disconnect) {
        if !matches!(self.state, ClientState::Disconnected(_)) {
            (self.state, self.goodbyes) = (ClientState::Disconnected(reason), 8);
        }
    }

    /// How far it has got.
    pub fn state(&self) -> &ClientState {
        &self.state
    }

    /// What it has of a world, if the server has it watch that.
    pub fn view(&self, world: WorldId) -> Option<&View> {
        self.intake.views.get(&world)
    }

    /// Every world that it watches.
    pub fn views(&self) -> impl Iterator<Item = (WorldId, &View)> {
        self.intake.views.iter().map(|(&world, view)| (world, view))
    }

    /// The next notice. A client that lets four million pile up is disconnected.
    pub fn poll_notice(&mut self) -> Option<Notice> {
        self.intake.notices.pop_front()
    }

    /// The time from sending a packet to having it acknowledged, smoothed.
    pub fn round_trip(&self) -> Option<Duration> {
        self.link.round_trip()
    }

    /// Sends an input to an entity that this client owns. Inputs arrive once and in order, each with
    /// the [moment](View::moment) being drawn.
    ///
    /// # Panics
    ///
    /// If `M` is not an input of the protocol.
    pub fn input<M: Message + Serialize>(
        &mut self,
        world: WorldId,
        entity: Entity,
        input: &M,
    ) -> Result<(), SendError> {
        let kind = self.intake.protocol.inputs.number::<M>().unwrap_or_else(|| {
            panic!("`{}` is not in the protocol; add it with `Protocol::input`", M::name())
        });
        let view = self.view(world).filter(|_| self.state == ClientState::Connected);
        let view = view.ok_or(SendError::NotWatching(world))?.moment();
        let bytes = encode_message(input).map_err(SendError::Unsendable)?;
        let message = encode(&ToServer::Input(RawInput { world, entity, view, kind, bytes }));
        if message.len() > MOST_INPUT_BYTES {
            let len = message.len();
            return Err(SendError::Unsendable(format!(
                "{len} bytes are more than {MOST_INPUT_BYTES}"
            )));
        }
        if self.link.outgoing.backlog() > MOST_BACKLOG {
            return Err(SendError::Backlog);
        }
        self.link.outgoing.push(&message);
        Ok(())
    }

    /// Moves the views' clocks on, and gives the packets to send.
    pub fn update(&mut self, now: Duration) -> impl Iterator<Item = &[u8]> {
        self.packets.clear();
        self.intake.views.values_mut().for_each(|view| view.update(now));
        if now.saturating_sub(self.link.confirmed_at) > TIMEOUT {
            self.close(Disconnect::TimedOut);
        }
        let idle = self.sent_at.map_or(Duration::MAX, |it| now.saturating_sub(it));
        let has_news = self.owes_acknowledgement || self.link.outgoing.backlog() > 0;
        match &self.state {
            _ if idle < LEAST_INTERVAL => {}
            ClientState::Disconnected(reason) if self.goodbyes > 0 => {
                self.packets.goodbye(self.link.session, &Disconnect::Closed(words(reason)));
                (self.goodbyes, self.sent_at) = (self.goodbyes - 1, Some(now));
            }
            ClientState::Disconnected(_) => {}
            _ if has_news || idle >= MOST_INTERVAL => {
                for _ in 0..MOST_PACKETS_AT_ONCE {
                    self.link.begin(&mut self.packets, now, MOST_PACKET_BITS);
                    self.packets.end();
                    if !self.link.has_due(now) {
                        break;
                    }
                }
                (self.owes_acknowledgement, self.sent_at) = (false, Some(now));
            }
            _ => {}
        }
        self.packets.iter()
    }

    /// Takes in a packet. One that is malformed or too large ends the connection.
    pub fn receive(&mut self, packet: &[u8], now: Duration) {
        if matches!(self.state, ClientState::Disconnected(_)) {
            return;
        }
        if let Err(malformed) = self.read(packet, now) {
            self.close(malformed.into());
        } else if self.intake.notices.len() > MOST_NOTICES {
            self.close(Disconnect::Backlog);
        }
    }

    fn read(&mut self, packet: &[u8], now: Duration) -> Parsed<()> {
        let mut input = BitReader::new(packet);
        let numbers = match link::open(&mut input, packet.len())? {
            // A server that could not read a first packet does not know the session.
            (session, Opening::Goodbye(reason)) if session == self.link.session || session == 0 => {
                self.state = ClientState::Disconnected(reason);
                return Ok(());
            }
            (session, Opening::Data { number, newest_heard }) if session == self.link.session => {
                (number, newest_heard)
            }
            _ => return Ok(()),
        };
        if !self.link.read(numbers, &mut input, now, drop)? {
            return Ok(());
        }
        self.owes_acknowledgement = true;
        while let Some(message) = self.link.incoming.pop(MOST_MESSAGE_BYTES)? {
            self.intake.read_message(&message)?;
            self.state = ClientState::Connected;
        }
        self.intake.read_body(&mut input, Some(now))
    }
}

fn words(reason: &Disconnect) -> String {
    if let Disconnect::Closed(words) = reason { words.clone() } else { reason.to_string() }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").field("state", &self.state).finish_non_exhaustive()
    }
}
