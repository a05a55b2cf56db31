//! The thinks of the soak.
//!
//! Critters breed, kill and die at any moment. Traders pass coins around, and die only on a tick
//! that all can read, so that no coin goes to the dead and the total is exact in every snapshot.

use nextthink::prelude::*;
use nextthink::{Builder, Bundle, Random};

use super::faults::{self, Cursed};
use super::pick;
use super::token::Token;

/// No two entities have the same.
#[derive(Component, StateHash, Clone, Copy, Debug, PartialEq)]
pub struct Id(pub u64);

/// A handle to a critter, with the id that it must have for as long as it resolves.
#[derive(Component, Clone, Copy)]
pub struct Link {
    pub to: Option<Entity>,
    pub id: Id,
    /// The tick in which a think spawned it.
    pub born: Option<Tick>,
}

impl Link {
    pub const NONE: Self = Self { to: None, id: Id(0), born: None };
}

/// When the critter's scheduled think must run.
#[derive(Component, Clone, Copy)]
pub struct Alarm(pub Tick);

#[derive(Component, Clone, Copy)]
pub struct Purse {
    pub coins: u64,
    closes: Tick,
}

impl Purse {
    pub const LAYER: Layer = Layer(1);
}

#[derive(Component, Clone, Copy)]
struct Mark<const N: u8>;

/// The coins that all purses hold.
#[derive(Resource, Clone, Copy)]
pub struct Ledger(pub u64);

/// The chance of each thing, for an entity in a tick.
#[derive(Resource, Clone, Copy, Default)]
pub struct Weather {
    pub birth: f32,
    pub death: f32,
    pub meddling: f32,
    pub motion: f32,
}

#[derive(Message, Clone)]
pub struct Pay(pub u64);

#[derive(Message, Clone)]
pub struct Poke(pub Token);

pub fn register(builder: Builder) -> Builder {
    faults::register(builder.think(live).think_when_due(ring))
        .think(bequeath)
        .think_every(3, trade)
        .on_message(take_payment)
        .on_message(flinch)
        .stage()
        .think_every(2, roam)
        .exclusive(|_: &mut World, _: &Step| faults::LAST_STAGE.burn())
}

pub fn spot(random: &mut Random) -> Vec3 {
    Vec3::new(random.unit(), random.unit(), random.unit() * 0.1) * 200.0
}

pub fn critter(random: &mut Random, now: Tick, id: Id, link: Link) -> impl Bundle + use<> {
    let due = now + delay(random);
    let (place, timer) = (Position(spot(random)), NextThink::at(due, ring));
    (id, link, place, Layer(0), Alarm(due), timer, Token::new(id.0))
}

pub fn trader(random: &mut Random, now: Tick, coins: u64) -> impl Bundle + use<> {
    let purse = Purse { coins, closes: now + random.range(1..200) as u64 };
    (Id(random.bits()), purse, Position(spot(random)), Purse::LAYER)
}

fn delay(random: &mut Random) -> u64 {
    let most = pick(random, &[2, 20, 400, 100_000]);
    random.range(1..most) as u64
}

fn live(cx: &mut Think, me: Entity, id: &Id, link: &mut Link, _: Without<Cursed>) {
    let (weather, now, random) = (cx.resource::<Weather>(), cx.tick(), &mut cx.random());
    if random.chance(weather.birth) {
        let (child_id, parent) = (Id(random.bits()), Link { to: Some(me), id: *id, born: None });
        let child = cx.spawn(critter(random, now, child_id, parent));
        cx.send(child, Poke(Token::new(child_id.0)));
        *link = Link { to: Some(child), id: child_id, born: Some(now) };
    } else if let Some(other) = link.to.filter(|_| random.chance(weather.meddling)) {
        // The other may be long gone, or on its way out on another core.
        match random.range(0..12) {
            0 => cx.despawn_entity(other),
            1 => cx.insert(other, Token::new(link.id.0)),
            2 => cx.remove::<Token>(other),
            3..7 => migrate(cx, random, other),
            _ => cx.send(other, Poke(Token::new(link.id.0))),
        }
    }
    if random.chance(weather.death) {
        cx.despawn();
    }
}

fn migrate(cx: &mut Think, random: &mut Random, entity: Entity) {
    match random.range(0..8) {
        0 => cx.insert(entity, Mark::<0>),
        1 => cx.insert(entity, (Mark::<1>, Mark::<2>)),
        2 | 3 => cx.remove::<Mark<0>>(entity),
        4 | 5 => cx.remove::<Mark<1>>(entity),
        _ => cx.remove::<Mark<2>>(entity),
    }
}

fn ring(cx: &mut Think, alarm: &mut Alarm, token: Option<&mut Token>) {
    assert_eq!(alarm.0, cx.tick(), "a scheduled think ran in the wrong tick");
    let ticks = delay(&mut cx.random());
    alarm.0 = cx.tick() + ticks;
    cx.think_in(ticks, ring);
    if let Some(token) = token {
        token.wear += ticks;
    }
}

fn flinch(cx: &mut Think, poke: &Poke, id: &Id, token: &mut Token, _: Without<Cursed>) {
    assert_eq!(*poke.0.owner, id.0, "a message reached the wrong entity");
    // Depends on the order of the messages, so that the hash does.
    token.wear = token.wear.rotate_left(7) ^ cx.sender().map_or(1, Entity::to_bits);
    if cx.random().chance(0.05) {
        cx.despawn();
    }
}

fn bequeath(cx: &mut Think, purse: &Purse) {
    if purse.closes == cx.tick() {
        let heir = trader(&mut cx.random(), cx.tick(), purse.coins);
        cx.spawn(heir);
        cx.despawn();
    }
}

fn trade(cx: &mut Think, me: Entity, at: &Position, purse: &mut Purse) {
    let (world, now, random) = (cx.world(), cx.tick(), &mut cx.random());
    let is_open = |entity| world.get::<Purse>(entity).is_some_and(|it| it.closes > now);
    let nearby = world.find(at.0, 30.0).on(Purse::LAYER);
    if is_open(me)
        && let Some(partner) = nearby.filter(|it| it.entity != me && is_open(it.entity)).nearest()
    {
        let coins = random.bits() % (purse.coins + 1);
        purse.coins -= coins;
        cx.send(partner.entity, Pay(coins));
    }
    if random.chance(cx.resource::<Weather>().meddling) {
        migrate(cx, random, me);
    }
}

/// Change goes back and forth, but under 256 coins it ends within the rounds of one tick.
fn take_payment(cx: &mut Think, pay: &Pay, purse: &mut Purse) {
    let change = if cx.sender().is_some() { pay.0.min(255) / 4 } else { 0 };
    purse.coins += pay.0 - change;
    if change > 0 {
        cx.reply(Pay(change));
    }
}

fn roam(cx: &mut Think, at: &mut Position) {
    let random = &mut cx.random();
    if random.chance(cx.resource::<Weather>().motion) {
        at.0 = at.0.move_towards(spot(random), 0.5);
        if random.chance(0.01) {
            at.0 = spot(random);
            cx.mark_teleported();
        }
    }
}
