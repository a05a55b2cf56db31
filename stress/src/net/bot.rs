//! A client that watches the battle, and gives an order each frame.

use std::time::Duration;

use nextthink::Entity;
use nextthink::net::{Client, ClientId, LossyLink, Notice, Protocol, View};

use super::args::Link;
use super::{Mail, WORLD};
use crate::workloads::battle::replicated::{Commander, Order};

pub struct Bot {
    pub id: ClientId,
    pub client: Client,
    uplink: LossyLink,
    commander: Option<Entity>,
    orders: u32,
}

impl Bot {
    pub fn new(id: ClientId, protocol: &Protocol, link: Link) -> Self {
        let client = Client::new(protocol.clone(), Duration::ZERO);
        Self { id, client, uplink: link.open(!id.0), commander: None, orders: 0 }
    }

    pub fn view(&self) -> Option<&View> {
        self.client.view(WORLD)
    }

    pub fn owns(&self, entity: Entity) -> bool {
        self.commander == Some(entity)
    }

    /// Whether it has seen each of its orders take effect.
    pub fn is_obeyed(&self) -> bool {
        let commander = self.commander.and_then(|it| self.view()?.get::<Commander>(it));
        commander.is_some_and(|it| it.obeyed == self.orders)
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
            to_host.push((self.id, packet));
        }
    }

    pub fn receive(&mut self, packet: &[u8], now: Duration) {
        self.client.receive(packet, now);
        self.read_notices();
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
