//! A client that watches the battle, and gives an order each frame.

use std::net::SocketAddr;
use std::time::Duration;

use nextthink::Entity;
use nextthink::net::udp::{PrivateKey, UdpClient};
use nextthink::net::{Client, ClientId, LossyLink, Notice, Protocol, View};

use super::args::Link;
use super::{Mail, WORLD};
use crate::error::Error;
use crate::workloads::battle::replicated::{Commander, Order};

const TOKEN_LIFETIME: Duration = Duration::from_secs(30);

pub struct Bot {
    pub id: ClientId,
    pub client: Client,
    uplink: LossyLink,
    socket: Option<UdpClient>,
    commander: Option<Entity>,
    orders: u32,
}

impl Bot {
    pub fn new(id: ClientId, protocol: &Protocol, link: Link) -> Self {
        let client = Client::new(protocol.clone(), Duration::ZERO);
        Self { id, client, uplink: link.open(!id.0), socket: None, commander: None, orders: 0 }
    }

    /// A real client would be given its token, and never see the key.
    pub fn dial(&mut self, server: SocketAddr, key: &PrivateKey) -> Result<(), Error> {
        let token = key.token(self.id, server, TOKEN_LIFETIME);
        self.socket = Some(UdpClient::connect(token, Duration::ZERO).map_err(Error::Socket)?);
        Ok(())
    }

    pub fn view(&self) -> Option<&View> {
        self.client.view(WORLD)
    }

    pub fn owns(&self, entity: Entity) -> bool {
        self.commander == Some(entity)
    }

    /// Whether it has seen each of its orders take effect.
    pub fn is_obeyed(&self) -> bool {
        self.orders_obeyed() == Some(self.orders)
    }

    pub fn orders_obeyed(&self) -> Option<u32> {
        Some(self.view()?.get::<Commander>(self.commander?)?.obeyed)
    }

    pub fn give_order(&mut self) {
        if let Some(commander) = self.commander {
            let is_taken = self.client.input(WORLD, commander, &Order(self.orders)).is_ok();
            self.orders += u32::from(is_taken);
        }
    }

    pub fn send(&mut self, now: Duration, to_host: &mut Mail) {
        self.client.update(now).for_each(|packet| self.uplink.send(packet, now));
        while let Some(packet) = self.uplink.receive(now) {
            match &mut self.socket {
                Some(socket) => socket.send(&packet),
                None => to_host.push((self.id, packet)),
            }
        }
    }

    pub fn receive(&mut self, packet: &[u8], now: Duration) {
        self.client.receive(packet, now);
        self.read_notices();
    }

    pub fn read_socket(&mut self, now: Duration) -> Result<(), Error> {
        if let Some(socket) = &mut self.socket {
            socket.receive(&mut self.client, now).map_err(Error::Socket)?;
            self.read_notices();
        }
        Ok(())
    }

    fn read_notices(&mut self) {
        while let Some(notice) = self.client.poll_notice() {
            if let (Notice::Entered { entity, .. }, None) = (notice, self.commander)
                && let Some(commander) = self.view().and_then(|it| it.get::<Commander>(entity))
            {
                (self.commander, self.orders) = (Some(entity), commander.obeyed);
            }
        }
    }
}
