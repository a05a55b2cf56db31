//! nextthink. Its clients take turns, so a third of them are sent to on each tick.

use std::time::Duration;

use nextthink::net::{
    Client, ClientId, ClientState, Protocol, Quantised, Server, Settings, Viewpoint,
};
use nextthink::prelude::*;
use nextthink::worlds::WorldId;

use crate::battle::{Battle, DT, Health};
use crate::contender::{
    Contender, Cost, ENTER_RADIUS, Held, LEAVE_RADIUS, SEND_EVERY, STEP, timed,
};

const WORLD: WorldId = WorldId(0);
/// The most allowed, as bevy_replicon holds nothing back either.
const BUDGET: usize = 128 << 10;
const HANDSHAKE_TICKS: u64 = 4 * SEND_EVERY;

pub struct Ours {
    battle: Battle,
    protocol: Protocol,
    server: Server,
    clients: Vec<Client>,
    /// The soldier that each client looks from.
    followed: Vec<Option<Entity>>,
    now: Duration,
}

impl Ours {
    pub fn new(battle: Battle, sim: &Simulation) -> Self {
        let far_corner = Vec3::new(battle.side(), battle.side(), 0.0).ceil();
        let protocol = Protocol::new(sim.manifest(), f64::from(DT.recip()))
            .position(Quantised::new(Vec3::ZERO..=far_corner, STEP))
            .component::<Health>();
        let settings = Settings {
            send_every: SEND_EVERY as u32,
            leave_factor: LEAVE_RADIUS / ENTER_RADIUS,
            budget: BUDGET,
            ..Settings::default()
        };
        let (mut server, now) = (Server::new(protocol.clone(), settings), Duration::ZERO);
        let join = |id| {
            server.admit(ClientId(id), now);
            // A world is sent only once its announcement is acknowledged, so that happens now.
            server.watch(ClientId(id), WORLD, Viewpoint::default()).expect("it was just admitted");
            Client::new(protocol.clone(), now)
        };
        let clients = (0..battle.players as u64).map(join).collect();
        server.record(WORLD, protocol.capture(sim), sim.crew()).expect("values are in range");
        let followed = vec![None; battle.players];
        let mut ours = Self { battle, protocol, server, clients, followed, now };
        for _ in 0..HANDSHAKE_TICKS {
            ours.exchange(sim);
        }
        assert!(ours.clients.iter().all(|client| *client.state() == ClientState::Connected));
        ours
    }

    /// One tick's packets, in both directions.
    fn exchange(&mut self, sim: &Simulation) -> Cost {
        let Self { server, clients, now, .. } = self;
        *now += Duration::from_secs_f32(DT);
        let mut cost = Cost::nothing(clients.len());
        let sent: Vec<_> = timed(&mut cost.time, || server.send(*now, sim.crew()).collect());
        for (ClientId(id), packet) in sent {
            cost.bytes[id as usize] += packet.len();
            clients[id as usize].receive(packet, *now);
        }
        let mut answers = Vec::new();
        for (id, client) in (0..).zip(clients) {
            while client.poll_notice().is_some() {}
            answers.extend(client.update(*now).map(|packet| (ClientId(id), packet.to_vec())));
        }
        timed(&mut cost.time, || {
            answers.iter().for_each(|(client, packet)| server.receive(*client, packet, *now));
            while server.poll_event().is_some() {}
        });
        cost
    }
}

impl Contender for Ours {
    fn replicate(&mut self, sim: &Simulation) -> Cost {
        let Self { battle, protocol, server, followed, .. } = self;
        let (avatars, mut recording) = (battle.avatars(sim.snapshot()), Duration::ZERO);
        timed(&mut recording, || {
            for ((id, followed), &(avatar, _)) in (0..).zip(followed).zip(&avatars) {
                if followed.replace(avatar) != Some(avatar) {
                    let viewpoint = Viewpoint::of(avatar, ENTER_RADIUS);
                    server.watch(ClientId(id), WORLD, viewpoint).expect("no client is dropped");
                }
            }
            server.record(WORLD, protocol.capture(sim), sim.crew()).expect("values are in range");
        });
        let cost = self.exchange(sim);
        Cost { time: recording + cost.time, ..cost }
    }

    fn held_by(&self, client: usize) -> Vec<Held> {
        let Some(view) = self.clients[client].view(WORLD) else { return Vec::new() };
        let held = view.iter::<Position>().map(|(entity, Position(position))| Held {
            entity,
            position,
            health: view.get::<Health>(entity).map(|health| health.0),
        });
        held.collect()
    }
}
