//! What the tick keeps beside the world, as JSON.

use nextthink_core::codec::{Json, Object, Plain, json};
use nextthink_core::save::engine::Readable;
use nextthink_core::{Component, Entity, WorldState};

use crate::message::Parcel;
use crate::snapshot::TickState;
use crate::think::NextThink;
use crate::think::name::ThinkId;

impl Readable for TickState {
    fn held_messages(&self) -> Vec<Json> {
        let show = |Parcel { target, sender, message }: &Parcel| {
            json(Object(vec![
                ("to", json(target.readable())),
                ("from", json(sender.readable())),
                ("message", json(message.name())),
                ("value", message.savable().json()),
            ]))
        };
        self.mail.iter().map(show).collect()
    }

    fn clarify(&self, world: &WorldState, entity: Entity, components: &mut [(&str, Json)]) {
        let Some(next) = world.get::<NextThink>(entity) else { return };
        let think = self.think_names.iter().find(|name| ThinkId::of(name) == next.think());
        let due =
            next.due().map(|tick| Object(vec![("tick", json(tick.0)), ("think", json(think))]));
        if let Some((_, value)) = components.iter_mut().find(|it| it.0 == NextThink::name()) {
            *value = json(due);
        }
    }
}
