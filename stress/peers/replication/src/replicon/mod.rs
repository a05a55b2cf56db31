//! bevy_replicon. It has one clock for all clients, so it sends to them all on every third tick,
//! and does nothing in between.

mod bodies;
mod client;
mod grid;
mod interest;
mod protocol;
mod server;

use bodies::Bodies;
use client::Client;
use interest::Interest;
use nextthink::Simulation;
use protocol::Packing;
use server::Server;

use crate::battle::Battle;
use crate::contender::{Contender, Cost, Held, SEND_EVERY, timed};

pub struct Replicon {
    battle: Battle,
    bodies: Bodies,
    interest: Interest,
    packing: Packing,
    server: Server,
    clients: Vec<Client>,
}

impl Replicon {
    pub fn new(battle: Battle) -> Self {
        let packing = Packing::new(battle.side());
        Self {
            battle,
            bodies: Bodies::default(),
            interest: Interest::new(battle.side(), battle.players),
            packing,
            server: Server::new(battle.players, packing),
            clients: (0..battle.players).map(|_| Client::new()).collect(),
        }
    }
}

impl Contender for Replicon {
    fn replicate(&mut self, sim: &Simulation) -> Cost {
        let Self { battle, bodies, interest, server, clients, .. } = self;
        let (world, mut cost) = (sim.snapshot(), Cost::nothing(clients.len()));
        if !world.tick().0.is_multiple_of(SEND_EVERY) {
            return cost;
        }
        // Untimed: a bevy game would have these in its own world already.
        bodies.copy_from(world);
        let eyes: Vec<_> = battle.avatars(world).into_iter().map(|(_, eye)| eye).collect();

        timed(&mut cost.search_time, || interest.update(bodies, &eyes));
        cost.time = cost.search_time;
        timed(&mut cost.time, || server.send(bodies, interest.views()));

        for (client, channel, message) in server.take_sent() {
            cost.bytes[client] += message.len();
            clients[client].receive(channel, message);
        }
        for (index, client) in clients.iter_mut().enumerate() {
            for (channel, message) in client.update() {
                server.receive(index, channel, message);
            }
        }
        cost
    }

    fn held_by(&self, client: usize) -> Vec<Held> {
        let held = self.clients[client].copies().map(|(proxy, place, health)| Held {
            entity: self.server.source_of(proxy).expect("clients hold only live proxies"),
            position: self.packing.unpack(place),
            health: health.map(|health| health.0),
        });
        held.collect()
    }
}
