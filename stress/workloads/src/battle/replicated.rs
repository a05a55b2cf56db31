//! Battle as clients get it: the places of soldiers and rockets, their teams and their health.

use nextthink::net::{
    Audience, ClientId, Codec, Layout, Owner, Protocol, Quantised, Ranged, Reader, Replicate, View,
    Writer,
};
use nextthink::prelude::*;

use super::{Health, ROCKET_LAYER, Rules, set_up_by, side};
use crate::hashing::Dice;
use crate::{Form, Workload};

/// Ticks a second.
pub const TICK_RATE: u32 = 60;
const STEP: f32 = 1.0 / 32.0;

/// A client's own entity. It takes no part in the fight, which so stays that of `run battle`.
#[derive(Component, Replicate, Clone, Copy)]
pub struct Commander {
    /// How many orders have come in their turn.
    #[net]
    pub obeyed: u32,
}

/// A client's input, numbered from 0.
#[derive(Message, Clone, Copy, serde::Serialize, serde::Deserialize)]
pub struct Order(pub u32);

/// Battle, with a commander for each client.
pub fn set_up(soldiers: u32, clients: u16, seed: u64, form: Form) -> Workload {
    let rules =
        Rules { dice: Dice::new(seed), soldiers, side: side(soldiers), is_replicated: true };
    let Workload { builder, populate, checksum } = set_up_by(rules, form);
    let populate = Box::new(move |world: &mut World| {
        populate(world);
        let owners = (0..clients).map(|client| Owner(ClientId(client.into())));
        world.spawn_batch(owners.map(|owner| (Commander { obeyed: 0 }, owner, Audience::Owner)));
    });
    Workload { builder: builder.on_message(obey), populate, checksum }
}

fn obey(order: &Order, commander: &mut Commander) {
    commander.obeyed += u32::from(order.0 == commander.obeyed);
}

/// What is sent, and how finely.
pub fn protocol(sim: &Simulation, soldiers: u32) -> Protocol {
    // Rounding can take a rocket just over the edge.
    let (least, most) = (-1.0, side(soldiers).ceil() + 1.0);
    let field = Vec3::new(least, least, 0.0)..=Vec3::new(most, most, 0.0);
    Protocol::new(sim.manifest(), TICK_RATE.into())
        .position(Quantised::new(field, STEP))
        .component_with::<Layer>(LayerCodec)
        .component::<Health>()
        .component::<Commander>()
        .input::<Order>()
}

#[derive(Debug)]
struct LayerCodec;

impl LayerCodec {
    const NUMBER: Ranged<u8> = Ranged(0..=ROCKET_LAYER.0);
}

impl Codec<Layer> for LayerCodec {
    fn layout(&self, layout: &mut Layout<'_>) {
        Self::NUMBER.layout(layout);
    }

    #[inline]
    fn write(&self, layer: &Layer, out: &mut Writer<'_>) {
        Self::NUMBER.write(&layer.0, out);
    }

    fn read(&self, input: &mut Reader<'_>) -> Option<Layer> {
        Self::NUMBER.read(input).map(Layer)
    }
}

/// All that is sent of a soldier or a rocket.
#[derive(Clone, Copy)]
pub struct Looks {
    /// Where it is.
    pub position: Vec3,
    layer: Option<u8>,
    health: Option<i32>,
}

impl Looks {
    /// As the server has it.
    pub fn in_world(world: &Snapshot, entity: Entity) -> Option<Self> {
        Some(Self {
            position: world.get::<Position>(entity)?.0,
            layer: world.get::<Layer>(entity).map(|layer| layer.0),
            health: world.get::<Health>(entity).map(|health| health.0),
        })
    }

    /// As a client has it.
    pub fn in_view(view: &View, entity: Entity) -> Option<Self> {
        Some(Self {
            position: view.get::<Position>(entity)?.0,
            layer: view.get::<Layer>(entity).map(|layer| layer.0),
            health: view.get::<Health>(entity).map(|health| health.0),
        })
    }

    /// Whether the two are as alike as the protocol promises.
    pub fn matches(&self, other: &Self) -> bool {
        self.position.abs_diff_eq(other.position, STEP / 2.0)
            && (self.layer, self.health) == (other.layer, other.health)
    }
}

/// Where a client first looks. Clients are spread over the whole field.
pub fn starting_point(client: ClientId, soldiers: u32) -> Vec3 {
    let dice = Dice::new(client.0);
    let roll = dice.roll(0, Tick(0));
    Vec3::new(roll.unit(0), roll.unit(1), 0.0) * side(soldiers)
}

/// The soldiers of both armies.
pub fn soldiers(world: &Snapshot) -> impl Iterator<Item = Entity> {
    world.query::<(Entity, &Health)>().map(|(entity, _)| entity)
}

/// Of either army.
pub fn nearest_soldier(world: &Snapshot, point: Vec3, radius: f32) -> Option<Entity> {
    world.find(point, radius).on(Layer(0) | Layer(1)).nearest().map(|found| found.entity)
}
