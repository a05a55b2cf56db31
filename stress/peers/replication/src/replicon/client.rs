//! A real bevy_replicon client.

use bevy::prelude::*;
use bevy_replicon::bytes::Bytes;
use bevy_replicon::prelude::*;
use bevy_replicon::shared::server_entity_map::ServerEntityMap;

use super::protocol::{self, Health, Place};

pub struct Client(App);

impl Client {
    pub fn new() -> Self {
        let mut app = protocol::app();
        app.world_mut().resource_mut::<NextState<ClientState>>().set(ClientState::Connected);
        app.update();
        Self(app)
    }

    pub fn receive(&mut self, channel: usize, message: Bytes) {
        self.0.world_mut().resource_mut::<ClientMessages>().insert_received(channel, message);
    }

    /// Applies what it has received, and returns the acknowledgements with their channels.
    pub fn update(&mut self) -> impl Iterator<Item = (usize, Bytes)> {
        self.0.update();
        self.0.world_mut().resource_mut::<ClientMessages>().into_inner().drain_sent()
    }

    /// Each with the server's handle.
    pub fn copies(&self) -> impl Iterator<Item = (Entity, Place, Option<Health>)> {
        let world = self.0.world();
        world.resource::<ServerEntityMap>().to_client().iter().map(|(&proxy, &copy)| {
            let place = world.get(copy).expect("every proxy has a place");
            (proxy, *place, world.get(copy).copied())
        })
    }
}
