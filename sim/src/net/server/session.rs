//! One client's connection: its handshake, its limits, and its end.

use std::time::Duration;

use super::packer::{Outlet, Receipt};
use super::rounds::{Context, Rounds, Scratch};
use super::settings::Settings;
use crate::net::bits::{BitReader, Malformed};
use crate::net::control::{MOST_INPUT_BYTES, RawInput, ToClient, ToServer, decode, encode};
use crate::net::link::{self, Link, Opening, Packets, Side};
use crate::net::protocol::Protocol;
use crate::net::terms::{ClientId, Disconnect};
use crate::worlds::WorldId;

const SECOND: Duration = Duration::from_secs(1);
/// How long a client that has been dropped is told why.
const FAREWELL: Duration = SECOND;
const MOST_HELLO_BYTES: usize = 2 << 20;

/// News of a client.
#[derive(Clone, Debug, PartialEq)]
pub enum ServerEvent {
    /// It has passed the handshake.
    Connected(ClientId),
    /// It is gone, or never got that far.
    Disconnected(ClientId, Disconnect),
}

#[derive(PartialEq)]
enum State {
    Greeting,
    Connected,
    Closed { reason: Disconnect, since: Option<Duration> },
}

pub struct Session {
    id: ClientId,
    /// Which of the server's sends are this client's.
    pub turn: usize,
    pub waiting_inputs: usize,
    pub events: Vec<ServerEvent>,
    pub packets: Packets,
    pub rounds: Rounds,
    state: State,
    link: Link<Receipt>,
    /// The time up to which its allowance of packets has been used.
    paid_until: Duration,
    /// When it was last sent to. Packets that pile up while the server stalls are allowed for.
    last_turn: Duration,
}

impl Session {
    pub fn new(id: ClientId, turn: usize, settings: &Settings, now: Duration) -> Self {
        let (waiting_inputs, events, packets) = Default::default();
        let (mut rounds, link) = (Rounds::default(), Link::new(Side::Server, 0, now));
        rounds.budget = settings.budget;
        Self {
            id,
            turn,
            waiting_inputs,
            events,
            packets,
            rounds,
            state: State::Greeting,
            link,
            paid_until: now,
            last_turn: now,
        }
    }

    pub fn is_open(&self) -> bool {
        !matches!(self.state, State::Closed { .. })
    }

    pub fn is_over(&self, now: Duration) -> bool {
        matches!(self.state, State::Closed { since: Some(it), .. } if now >= it + FAREWELL)
    }

    pub fn close(&mut self, reason: Disconnect) {
        if self.is_open() {
            self.events.push(ServerEvent::Disconnected(self.id, reason.clone()));
            self.link = Link::new(Side::Server, self.link.session, Duration::ZERO);
            (self.state, self.rounds) = (State::Closed { reason, since: None }, Rounds::default());
        }
    }

    pub fn unwatch(&mut self, world: WorldId) {
        self.rounds.unwatch(world, &mut self.link.outgoing);
    }

    pub fn round_trip(&self) -> Option<Duration> {
        self.link.round_trip()
    }

    pub fn announce(&mut self, message: &[u8], settings: &Settings) {
        if self.state == State::Connected {
            self.link.outgoing.push(message);
            self.check_backlog(settings);
        }
    }

    fn check_backlog(&mut self, settings: &Settings) {
        if self.link.outgoing.backlog() > settings.most_backlog || self.rounds.is_swamped() {
            self.close(Disconnect::Backlog);
        }
    }

    /// `keep` says whether an input will wait to be taken.
    pub fn receive(
        &mut self,
        packet: &[u8],
        now: Duration,
        (protocol, settings): (&Protocol, &Settings),
        keep: impl FnMut(RawInput) -> bool,
    ) {
        if self.is_open()
            && let Err(reason) = self
                .read(packet, now, settings)
                .and_then(|()| self.handle((protocol, settings), keep))
        {
            self.close(reason);
        }
    }

    fn read(
        &mut self,
        packet: &[u8],
        now: Duration,
        settings: &Settings,
    ) -> Result<(), Disconnect> {
        let since = self.last_turn.max(now.saturating_sub(settings.timeout));
        self.paid_until =
            self.paid_until.max(since) + SECOND / settings.most_packets_per_second.max(1);
        if self.paid_until > now + SECOND {
            return Err(Disconnect::Flood);
        }
        let mut input = BitReader::new(packet);
        let (session, number, newest_heard) = match link::open(&mut input, packet.len())? {
            (session, Opening::Goodbye(Disconnect::Closed(words)))
                if session == self.link.session =>
            {
                return Err(Disconnect::Closed(words));
            }
            (session, Opening::Data { number, newest_heard }) if session >= self.link.session => {
                (session, number, newest_heard)
            }
            _ => return Ok(()),
        };
        if session > self.link.session {
            // One that acknowledges anything is left over from another connection.
            if newest_heard > 0 {
                return Ok(());
            }
            // Starting over does not put off the timeout of one that never finishes its greeting.
            let mut since = self.link.confirmed_at;
            if self.state == State::Connected {
                self.events.push(ServerEvent::Disconnected(self.id, Disconnect::Replaced));
                since = now;
            }
            (self.state, self.link) = (State::Greeting, Link::new(Side::Server, session, since));
            self.rounds.start_afresh();
        }
        let confirm = |receipt| self.rounds.confirmed.push(receipt);
        if self.link.read((number, newest_heard), &mut input, now, confirm)? {
            input.finish()?;
        }
        Ok(())
    }

    fn handle(
        &mut self,
        (protocol, settings): (&Protocol, &Settings),
        mut keep: impl FnMut(RawInput) -> bool,
    ) -> Result<(), Disconnect> {
        let most = |state: &State| {
            if *state == State::Greeting { MOST_HELLO_BYTES } else { MOST_INPUT_BYTES }
        };
        while let Some(message) = self.link.incoming.pop(most(&self.state))? {
            match (decode(&message)?, &self.state) {
                (ToServer::Hello { manifest, signature }, State::Greeting) => {
                    protocol.compare(&manifest, &signature).map_err(Disconnect::Refused)?;
                    let enums = protocol.manifest.enums().to_bytes();
                    self.link.outgoing.push(&encode(&ToClient::Welcome { enums }));
                    self.state = State::Connected;
                    self.events.push(ServerEvent::Connected(self.id));
                }
                (ToServer::Input(input), State::Connected)
                    if usize::from(input.kind) < protocol.inputs.all().len() =>
                {
                    self.waiting_inputs += usize::from(keep(input));
                    if self.waiting_inputs > settings.most_waiting_inputs {
                        return Err(Disconnect::Flood);
                    }
                }
                _ => return Err(Malformed("a message is out of place").into()),
            }
        }
        Ok(())
    }

    /// Leaves this turn's packets in `packets`.
    pub fn send(&mut self, context: &Context<'_>, scratch: &mut Scratch) {
        self.packets.clear();
        self.last_turn = context.now;
        if context.now.saturating_sub(self.link.confirmed_at) > context.settings.timeout {
            self.close(Disconnect::TimedOut);
        }
        let outlet =
            &mut Outlet { link: &mut self.link, packets: &mut self.packets, now: context.now };
        if self.state == State::Connected {
            self.rounds.send(self.id, context, scratch, outlet);
        }
        // A long greeting needs acknowledgements, and so does a client with nothing to watch.
        if outlet.packets.out.len() == 0 && outlet.link.has_heard() {
            outlet.send_stream(0);
        }
        self.check_backlog(context.settings);
        if let State::Closed { reason, since } = &mut self.state {
            since.get_or_insert(context.now);
            self.packets.clear();
            self.packets.goodbye(self.link.session, reason);
        }
    }
}
