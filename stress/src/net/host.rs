//! The server's half: the battle, and its replication.

use std::collections::BTreeMap;
use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use nextthink::net::udp::{PrivateKey, UdpServer};
use nextthink::net::{ClientId, LossyLink, Protocol, Server, ServerEvent, Settings};
use nextthink::prelude::*;

use super::args::{Battle, Link};
use super::camera::Camera;
use super::costs::Frame;
use super::{Mail, WORLD};
use crate::error::Error;
use crate::run::Workers;
use crate::workloads::battle::replicated;

pub struct Host {
    sim: Simulation,
    soldiers: u32,
    protocol: Protocol,
    server: Server,
    /// Of the clients that are connected.
    cameras: BTreeMap<ClientId, Camera>,
    link: Link,
    downlinks: BTreeMap<ClientId, LossyLink>,
    socket: Option<UdpServer>,
}

impl Host {
    pub fn new(battle: &Battle, link: Link) -> Result<Self, Error> {
        let &Battle { entities, clients, seed, form, threads } = battle;
        if entities % 2 == 1 {
            return Err(Error::OddBattle(entities));
        }
        let crew = threads.map_or(Workers::PerCore, |it| Workers::Pool(it.into())).start()?;
        let builder = replicated::set_up(entities, clients, seed, form).populated();
        let sim = builder.executor(crew).build()?;
        let protocol = replicated::protocol(&sim, entities);
        let server = Server::new(protocol.clone(), Settings { send_every: 3, ..<_>::default() });
        let (cameras, downlinks) = Default::default();
        Ok(Self {
            sim,
            soldiers: entities,
            protocol,
            server,
            cameras,
            link,
            downlinks,
            socket: None,
        })
    }

    /// Returns the address, with its port chosen.
    pub fn listen(&mut self, address: SocketAddr, key: &PrivateKey) -> Result<SocketAddr, Error> {
        let mut listen = || {
            let socket = UdpSocket::bind(address)?;
            let address = socket.local_addr()?;
            self.socket = Some(UdpServer::new(socket, address, key)?);
            Ok(address)
        };
        listen().map_err(|cause| Error::Listen(address, cause))
    }

    pub fn dismiss_clients(&mut self) {
        self.cameras.keys().for_each(|&it| self.server.disconnect(it, "the battle is over"));
    }

    pub fn admit(&mut self, client: ClientId) {
        self.server.admit(client, Duration::ZERO);
    }

    pub fn protocol(&self) -> &Protocol {
        &self.protocol
    }

    pub fn threads(&self) -> usize {
        self.sim.crew().workers()
    }

    pub fn world(&self) -> &Snapshot {
        self.sim.snapshot()
    }

    pub fn eyes(&self) -> BTreeMap<ClientId, Vec3> {
        self.cameras.iter().map(|(&client, camera)| (client, camera.eye)).collect()
    }

    /// Receives, ticks if it is to, and sends. The simulated links are not part of the cost.
    pub fn frame(
        &mut self,
        inbox: &Mail,
        now: Duration,
        ticks: bool,
    ) -> Result<(Mail, Frame), Error> {
        let mut cost = Frame::default();
        cost.receive.time(|| {
            inbox.iter().for_each(|(client, packet)| self.server.receive(*client, packet, now));
        })?;
        if let Some(socket) = &mut self.socket {
            cost.receive.time(|| socket.receive(&mut self.server, now))?.map_err(Error::Socket)?;
        }
        if ticks {
            let inputs = cost.receive.time(|| self.server.take_inputs(WORLD))?;
            cost.simulate.time(|| self.tick(inputs))??;
            let (server, sim) = (&mut self.server, &self.sim);
            cost.record.time(|| server.record(WORLD, self.protocol.capture(sim), sim.crew()))??;
        }

        let (server, crew) = (&mut self.server, self.sim.crew());
        let mut recipients = Vec::new();
        for (client, packet) in cost.send.time(move || server.send(now, crew))? {
            let open = || self.link.open(client.0);
            self.downlinks.entry(client).or_insert_with(open).send(packet, now);
            cost.bytes += packet.len();
            recipients.push(client);
        }
        recipients.dedup();
        cost.visible = recipients.iter().map(|&it| self.server.visible(it, WORLD).count()).sum();
        (cost.sends, cost.clients) = (recipients.len(), self.cameras.len());

        let mut outbox = Mail::new();
        for (&client, link) in &mut self.downlinks {
            outbox.extend(std::iter::from_fn(|| link.receive(now)).map(|it| (client, it)));
        }
        if let Some(socket) = &mut self.socket {
            cost.send
                .time(|| outbox.drain(..).for_each(|(to, packet)| socket.send(to, &packet)))?;
        }
        Ok((outbox, cost))
    }

    fn tick(&mut self, inputs: Vec<nextthink::Input>) -> Result<(), Error> {
        self.sim.pending_inputs().extend(inputs);
        self.sim.tick()?;
        while let Some(event) = self.server.poll_event() {
            match event {
                ServerEvent::Connected(client) => {
                    let start = replicated::starting_point(client, self.soldiers);
                    self.cameras.insert(client, Camera::near(start));
                }
                ServerEvent::Disconnected(client, _) => _ = self.cameras.remove(&client),
            }
        }
        for (&client, camera) in &mut self.cameras {
            if let Some(viewpoint) = camera.follow(self.sim.snapshot()) {
                self.server.watch(client, WORLD, viewpoint).expect("it has not disconnected");
            }
        }
        Ok(())
    }
}
