//! Compares what bots hold with the battle itself, asking the `Server` nothing.

use std::collections::{BTreeMap, HashMap, VecDeque};

use hdrhistogram::Histogram;
use nextthink::net::{ClientId, ClientState, View};
use nextthink::prelude::*;

use super::bot::Bot;
use super::camera::RADIUS;
use super::host::Host;
use crate::workloads::battle::replicated::Looks;

const LEAVING_RADIUS: f32 = 1.1 * RADIUS;
/// For the rounding of a distance.
const SLACK: f32 = 0.001;
/// Anything staler counts as this many ticks old.
const REMEMBERED_TICKS: usize = 256;
const SAMPLED_SOLDIERS: u32 = 2000;

/// One tick of the battle, for about one entity in `stride`.
struct Truth {
    stride: u64,
    entities: HashMap<Entity, Looks>,
    eyes: BTreeMap<ClientId, Vec3>,
}

impl Truth {
    fn of(host: &Host, stride: u64) -> Self {
        let world = host.world();
        let sampled = world.query::<Entity>().filter(|&it| is_sampled(it, stride));
        let entities = sampled.filter_map(|it| Some((it, Looks::in_world(world, it)?))).collect();
        Self { stride, entities, eyes: host.eyes() }
    }

    /// Each entity that a bot holds or should hold, with what it holds.
    fn holdings(&self, bot: &Bot) -> impl Iterator<Item = (Entity, Option<Looks>)> {
        let (view, eye) = (bot.view(), self.eyes.get(&bot.id));
        let looks = move |entity| Looks::in_view(view?, entity);
        let held = view.into_iter().flat_map(View::entities);
        let held = held.filter(|&entity| is_sampled(entity, self.stride) && !bot.owns(entity));
        let due =
            self.entities.iter().filter(move |(_, it)| eye.is_some_and(|eye| is_due(it, eye)));
        let missing = due.filter(move |&(&entity, _)| !view.is_some_and(|it| it.contains(entity)));
        held.chain(missing.map(|(&entity, _)| entity)).map(move |entity| (entity, looks(entity)))
    }

    /// Whether it is right in this tick for the client to hold that of the entity.
    fn allows(&self, client: ClientId, entity: Entity, held: Option<Looks>) -> bool {
        match (held, self.entities.get(&entity).zip(self.eyes.get(&client))) {
            (held, None) => held.is_none(),
            (None, Some((looks, eye))) => !is_due(looks, eye),
            (Some(held), Some((looks, eye))) => {
                held.matches(looks) && looks.position.distance(*eye) <= LEAVING_RADIUS + SLACK
            }
        }
    }
}

fn is_due(looks: &Looks, eye: &Vec3) -> bool {
    looks.position.distance(*eye) < RADIUS - SLACK
}

fn is_sampled(entity: Entity, stride: u64) -> bool {
    (entity.to_bits().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32).is_multiple_of(stride)
}

/// How many bots are not connected, have lost an order, or are wrong about any entity.
pub fn mismatches(host: &Host, bots: &[Bot]) -> usize {
    let truth = Truth::of(host, 1);
    let is_right = |bot: &Bot| {
        *bot.client.state() == ClientState::Connected
            && bot.is_obeyed()
            && truth.holdings(bot).all(|(entity, held)| truth.allows(bot.id, entity, held))
    };
    bots.iter().filter(|bot| !is_right(bot)).count()
}

/// For how many ticks what bots hold has been wrong. Lacking an entity counts, as does keeping one.
pub struct Staleness {
    stride: u64,
    /// Newest first.
    history: VecDeque<Truth>,
    ages: Histogram<u64>,
}

impl Staleness {
    pub fn new(soldiers: u32) -> Self {
        let (stride, ages) = (soldiers.div_ceil(SAMPLED_SOLDIERS).into(), Histogram::new(3));
        Self { stride, history: VecDeque::new(), ages: ages.expect("the precision is valid") }
    }

    /// Call it after every tick.
    pub fn remember(&mut self, host: &Host) {
        self.history.truncate(REMEMBERED_TICKS - 1);
        self.history.push_front(Truth::of(host, self.stride));
    }

    pub fn judge(&mut self, bot: &Bot) {
        for (entity, held) in self.history[0].holdings(bot) {
            let age = self.history.iter().position(|it| it.allows(bot.id, entity, held));
            self.ages += age.unwrap_or(REMEMBERED_TICKS) as u64;
        }
    }

    /// `None` if no bot ever had anything to hold.
    pub fn percentile(&self, percent: f64) -> Option<u64> {
        (!self.ages.is_empty()).then(|| self.ages.value_at_percentile(percent))
    }
}
