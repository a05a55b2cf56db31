//! The bevy_replicon server.
//!
//! It visits every replicated entity for every client, hidden or not. So its world holds a proxy
//! for an entity only while somebody sees it, and the rest of the battle costs it nothing.

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy_replicon::bytes::Bytes;
use bevy_replicon::prelude::*;
use bevy_replicon::server::visibility::client_visibility::ClientVisibility;
use bevy_replicon::server::visibility::filters_mask::FilterBit;
use bevy_replicon::server::visibility::registry::FilterRegistry;
use bevy_replicon::shared::replication::registry::ReplicationRegistry;

use super::bodies::Bodies;
use super::interest::View;
use super::protocol::{self, Health, Packing, Place};

const PACKET_SIZE: usize = 1200;

/// The entity of the battle that a proxy stands for. Not sent.
#[derive(Component)]
struct Source(nextthink::Entity);

#[derive(Clone, Copy)]
struct Proxy {
    entity: Entity,
    watchers: u32,
}

pub struct Server {
    app: App,
    packing: Packing,
    /// Set by hand, since a `VisibilityFilter` is re-evaluated for every pair when either moves.
    in_range: FilterBit,
    connections: Vec<Entity>,
    client_by_connection: EntityHashMap<usize>,
    proxy_by_slot: Vec<Option<Proxy>>,
    values: QueryState<(&'static Source, &'static mut Place, Option<&'static mut Health>)>,
}

impl Server {
    pub fn new(clients: usize, packing: Packing) -> Self {
        let mut app = protocol::app();
        let world = app.world_mut();
        let in_range = world.resource_scope(|world, mut filters: Mut<FilterRegistry>| {
            world.resource_scope(|world, mut registry: Mut<ReplicationRegistry>| {
                filters.register_scope::<Entity>(world, &mut registry, ScopeLifetime::WhileVisible)
            })
        });
        world.resource_mut::<NextState<ServerState>>().set(ServerState::Running);
        let connect = |_| world.spawn(ConnectedClient { max_size: PACKET_SIZE }).id();
        let connections: Vec<Entity> = (0..clients).map(connect).collect();
        let client_by_connection = connections.iter().copied().zip(0..).collect();
        let (values, proxy_by_slot) = (world.query(), Vec::new());
        app.update();
        Self { app, packing, in_range, connections, client_by_connection, proxy_by_slot, values }
    }

    /// Brings the proxies up to date, reads the acknowledgements and writes the messages.
    pub fn send(&mut self, bodies: &Bodies, views: &[View]) {
        self.proxy_by_slot.resize(bodies.by_slot.len(), None);
        self.update_values(bodies);
        let newcomers = self.add_watchers(bodies, views);
        self.remove_watchers(views);
        self.update_visibility(&newcomers, views);
        self.app.update();
    }

    /// Each message comes with its client and its channel.
    pub fn take_sent(&mut self) -> impl Iterator<Item = (usize, usize, Bytes)> {
        let messages = self.app.world_mut().resource_mut::<ServerMessages>().into_inner();
        let clients = &self.client_by_connection;
        messages.drain_sent().map(|(to, channel, message)| (clients[&to], channel, message))
    }

    pub fn receive(&mut self, client: usize, channel: usize, message: Bytes) {
        let mut messages = self.app.world_mut().resource_mut::<ServerMessages>();
        messages.insert_received(self.connections[client], channel, message);
    }

    pub fn source_of(&self, proxy: Entity) -> Option<nextthink::Entity> {
        self.app.world().get::<Source>(proxy).map(|source| source.0)
    }

    fn update_values(&mut self, bodies: &Bodies) {
        let mut dead = Vec::new();
        for (&Source(source), mut place, health) in self.values.iter_mut(self.app.world_mut()) {
            let Some(body) = bodies.get(source) else {
                dead.push(source);
                continue;
            };
            place.set_if_neq(self.packing.pack(body.position));
            if let Some((mut health, now)) = health.zip(body.health) {
                health.set_if_neq(Health(now));
            }
        }
        dead.into_iter().for_each(|source| self.despawn_proxy(source));
    }

    /// Returns the proxies that it had to spawn.
    fn add_watchers(&mut self, bodies: &Bodies, views: &[View]) -> Vec<Entity> {
        let (world, mut newcomers) = (self.app.world_mut(), Vec::new());
        for &source in views.iter().flat_map(|view| &view.entered) {
            let proxy = self.proxy_by_slot[source.slot() as usize].get_or_insert_with(|| {
                let body = bodies.get(source).expect("only the living come into view");
                let common = (Replicated, Source(source), self.packing.pack(body.position));
                let entity = match body.health {
                    Some(health) => world.spawn((common, Health(health))).id(),
                    None => world.spawn(common).id(),
                };
                newcomers.push(entity);
                Proxy { entity, watchers: 0 }
            });
            proxy.watchers += 1;
        }
        newcomers
    }

    fn remove_watchers(&mut self, views: &[View]) {
        for &source in views.iter().flat_map(|view| &view.left) {
            let proxy = self.proxy_by_slot[source.slot() as usize].as_mut();
            let proxy = proxy.expect("what was watched has a proxy");
            proxy.watchers -= 1;
            if proxy.watchers == 0 {
                self.despawn_proxy(source);
            }
        }
    }

    fn update_visibility(&mut self, newcomers: &[Entity], views: &[View]) {
        let proxy_of = |source: &nextthink::Entity| {
            self.proxy_by_slot[source.slot() as usize].map(|proxy| proxy.entity)
        };
        for (&connection, view) in self.connections.iter().zip(views) {
            let visibility = self.app.world_mut().get_mut::<ClientVisibility>(connection);
            let mut visibility = visibility.expect("every connection is authorised");
            // An entity is visible to all until it is hidden.
            for proxy in newcomers.iter().copied().chain(view.left.iter().filter_map(proxy_of)) {
                visibility.set(proxy, self.in_range, false);
            }
            for proxy in view.entered.iter().filter_map(proxy_of) {
                visibility.set(proxy, self.in_range, true);
            }
        }
    }

    fn despawn_proxy(&mut self, source: nextthink::Entity) {
        if let Some(proxy) = self.proxy_by_slot[source.slot() as usize].take() {
            self.app.world_mut().despawn(proxy.entity);
        }
    }
}
