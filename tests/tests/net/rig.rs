//! A game, a server, and clients with a link each.

use std::time::Duration;

pub use nextthink::net::*;
pub use nextthink::prelude::*;
use serde::{Deserialize, Serialize};

pub use crate::support::{Rng, assert_mentions, eager_crew, inline, seeds, sorted};

pub const WORLD: WorldId = WorldId(3);
pub const TICK: Duration = Duration::from_millis(20);
pub const RADIUS: f32 = 50.0;

#[derive(Component, Replicate, Clone, Debug, Default, PartialEq)]
pub struct Unit {
    #[net(range = 0..=10)]
    pub health: u8,
    #[net]
    pub score: i32,
    #[net]
    pub foe: Option<Entity>,
    #[net(to = team)]
    pub orders: String,
    #[net(to = owner)]
    pub ammo: u16,
    pub secret: u32,
}

#[derive(Component, Replicate, Clone, Debug, Default, PartialEq)]
pub struct Voice {
    #[net(every_change)]
    pub mood: u32,
    #[net(queue)]
    pub words: Queue<u32>,
    #[net(queue, unreliable)]
    pub steps: Queue<u32>,
}

#[derive(Component, Replicate, Clone, Debug, PartialEq)]
pub struct Scroll(#[net] pub String);

#[derive(Message, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Chat(pub String);

#[derive(Message, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shoot(pub u32, pub Moment);

class! {
    pub Projectile { Position(Vec3::ZERO), Layer(1), Audience::Radius }
    pub Rocket: Projectile {}
}

pub fn protocol(sim: &Simulation) -> Protocol {
    Protocol::new(sim.manifest(), 50.0)
        .position(Quantised::new(-1024.0..=1024.0, 0.125))
        .component::<Unit>()
        .component::<Voice>()
        .component::<Scroll>()
        .class::<Rocket>()
        .class::<Projectile>()
        .message::<Chat>()
        .aimed_input(|Shoot(target, _), view| Shoot(target, view))
}

pub struct Player {
    pub id: ClientId,
    pub client: Client,
    pub up: LossyLink,
    pub down: LossyLink,
    pub notices: Vec<Notice>,
    /// What the server has sent it, lost or not.
    pub sent: Vec<Vec<u8>>,
}

pub struct Rig {
    pub sim: Simulation,
    pub protocol: Protocol,
    pub server: Server,
    pub players: Vec<Player>,
    pub now: Duration,
    pub shots: Vec<Shoot>,
}

impl Player {
    pub fn view(&self) -> &View {
        self.client.view(WORLD).unwrap()
    }

    /// Up to 300 ms there and back.
    pub fn spoil(&mut self, loss: f32) {
        for link in [&mut self.up, &mut self.down] {
            (link.loss, link.duplication) = (loss, 0.1);
            (link.latency, link.jitter) = (Duration::from_millis(50), Duration::from_millis(100));
        }
    }

    pub fn take_bytes(&mut self) -> usize {
        self.sent.drain(..).map(|packet| packet.len()).sum()
    }
}

impl Rig {
    pub fn new(players: u64) -> Self {
        Self::with(inline(), Settings::default(), players)
    }

    /// The players are connected, and watch from the origin.
    pub fn with(builder: Builder, settings: Settings, players: u64) -> Self {
        let sim =
            builder.on_message(|cx: &mut Think, it: &Shoot| cx.emit(it.clone())).build().unwrap();
        Self::of(protocol(&sim), sim, settings, players)
    }

    pub fn of(protocol: Protocol, sim: Simulation, settings: Settings, players: u64) -> Self {
        let (server, now) = (Server::new(protocol.clone(), settings), Duration::ZERO);
        let mut rig = Self { sim, protocol, server, players: Vec::new(), now, shots: Vec::new() };
        (0..players).for_each(|_| rig.join(rig.protocol.clone()));
        rig.run(12);
        rig
    }

    pub fn join(&mut self, protocol: Protocol) {
        let id = ClientId(self.players.len() as u64);
        self.server.admit(id, self.now);
        self.server.watch(id, WORLD, Viewpoint::at(Vec3::ZERO, RADIUS)).unwrap();
        let seed = self.sim.snapshot().state_hash().unwrap() ^ id.0;
        let (client, up, down) =
            (Client::new(protocol, self.now), LossyLink::new(seed), LossyLink::new(!seed));
        self.players.push(Player { id, client, up, down, notices: Vec::new(), sent: Vec::new() });
    }

    pub fn world(&mut self) -> &mut World {
        self.sim.world_mut()
    }

    pub fn run(&mut self, ticks: u64) {
        (0..ticks).for_each(|_| self.tick().unwrap());
    }

    pub fn tick(&mut self) -> Result<(), Unsendable> {
        self.sim.pending_inputs().extend(self.server.take_inputs(WORLD));
        self.sim.tick().unwrap();
        self.shots.extend(self.sim.events::<Shoot>().map(|it| it.message.clone()));
        let outcome = self.server.record(WORLD, self.protocol.capture(&self.sim), self.sim.crew());
        self.exchange();
        outcome
    }

    pub fn exchange(&mut self) {
        self.now += TICK;
        let now = self.now;
        for (ClientId(id), packet) in self.server.send(now, self.sim.crew()) {
            assert!(packet.len() <= MOST_PACKET_BYTES);
            self.players[id as usize].down.send(packet, now);
            self.players[id as usize].sent.push(packet.to_vec());
        }
        for Player { id, client, up, down, notices, .. } in &mut self.players {
            while let Some(packet) = down.receive(now) {
                client.receive(&packet, now);
            }
            notices.extend(std::iter::from_fn(|| client.poll_notice()));
            client.update(now).for_each(|packet| up.send(packet, now));
            while let Some(packet) = up.receive(now) {
                self.server.receive(*id, &packet, now);
            }
        }
    }

    /// Runs a tick whose packets to the first player are lost.
    pub fn lose_a_tick(&mut self) {
        self.players[0].down.loss = 1.0;
        self.run(1);
        self.players[0].down.loss = 0.0;
    }

    pub fn events(&mut self) -> Vec<ServerEvent> {
        std::iter::from_fn(|| self.server.poll_event()).collect()
    }

    pub fn seen_by(&self, player: usize) -> Vec<Entity> {
        sorted(self.players[player].view().entities())
    }
}

pub fn at(x: f32) -> (Position, Layer, Audience) {
    (Position(Vec3::X * x), Layer(0), Audience::Radius)
}
