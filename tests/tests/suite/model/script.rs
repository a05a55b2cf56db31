//! The program that the engine runs.

use std::sync::Arc;

use nextthink::Builder;
use nextthink::prelude::*;

use super::keepsake::Keepsake;
use crate::support::*;

/// Every entity has one, and no two the same.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Id(pub u64);

/// A sum, because the model does not know the chunks that decide the order of replies.
#[derive(Component, Clone, Copy)]
pub struct Heard(pub u64);

/// Bounces between two entities, with this many replies to go.
#[derive(Message, Clone)]
struct Echo(u64, Keepsake);

/// Makes the tick fail after its thinks have been committed.
#[derive(Resource, Clone)]
pub struct Sabotage;

/// Chosen by the host for each tick.
#[derive(Resource, Clone)]
pub struct Plan {
    pub seed: u64,
    /// How many in a thousand entities act.
    pub rate: usize,
    /// A bit for each kind of action that may be taken.
    pub kinds: u64,
    /// Some are dead.
    pub targets: Arc<[Entity]>,
}

#[derive(Clone, Copy)]
pub enum Change {
    Despawn,
    SetCount(i64),
    DropCount,
    SetDiary(u64),
    DropDiary,
    SetKeepsake(u64),
    DropKeepsake,
    SetTag(bool),
    Wake(u64),
}

impl Change {
    pub fn random(rng: &mut Rng, now: u64) -> Self {
        match rng.below(12) {
            0 => Self::Despawn,
            1 | 2 => Self::SetCount(rng.bits() as i64),
            3 => Self::DropCount,
            4 => Self::SetDiary(rng.bits()),
            5 => Self::DropDiary,
            6 | 7 => Self::SetTag(rng.below(2) == 0),
            8 | 9 => Self::SetKeepsake(rng.bits()),
            10 => Self::DropKeepsake,
            _ => Self::Wake(now + rng.below(5) as u64),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Action {
    Die,
    Command(Entity, Change),
    Send(Entity, u64),
    /// The number of replies, which may outlast the tick, and a value.
    Echo(Entity, u64, u64),
    /// The child's id, a command for it, and a message.
    Spawn(u64, Change, u64),
    Sleep(u64),
    Cancel,
}

pub fn actions(plan: &Plan, me: Entity, now: u64) -> impl Iterator<Item = Action> {
    let mut rng = Rng(Rng(plan.seed ^ me.to_bits()).bits());
    let count = if rng.below(1000) < plan.rate { 1 + rng.below(3) } else { 0 };
    (0..count).filter_map(move |_| {
        let (kind, other) = (rng.below(8), rng.pick(&plan.targets));
        let action = match kind {
            0 => Action::Die,
            1 => Action::Command(me, Change::random(&mut rng, now)),
            2 => Action::Command(other, Change::random(&mut rng, now)),
            3 => Action::Send(other, rng.bits()),
            4 => Action::Spawn(rng.bits(), Change::random(&mut rng, now), rng.bits()),
            5 => Action::Sleep(1 + rng.below(6) as u64),
            6 => Action::Echo(other, rng.below(20) as u64, rng.bits()),
            _ => Action::Cancel,
        };
        (plan.kinds >> kind & 1 == 1).then_some(action)
    })
}

/// Depends on the order in which values are mixed in.
pub fn mix(count: &mut i64, value: u64) {
    *count = count.wrapping_mul(31).wrapping_add_unsigned(value);
}

/// Whose count an entity reads in the second stage.
pub fn watched(plan: &Plan, id: u64) -> Entity {
    plan.targets[id as usize % plan.targets.len()]
}

/// Thinks and handlers write few of the rows without a tag, and all of those with one.
pub fn register(builder: Builder) -> Builder {
    builder
        .think(act)
        .think(|counts: &mut [Count], _: With<Tag>| {
            counts.iter_mut().for_each(|it| mix(&mut it.0, 1))
        })
        .think_every(50, |cx: &mut Think, diary: &mut Diary| diary.0.push(cx.tick().0))
        .think_when_due(wake)
        .on_message(|note: &Note, count: &mut Count| mix(&mut count.0, note.0))
        .on_message(echo)
        .stage()
        .think_every(7, watch)
        .exclusive(|world: &mut World, _: &Step| assert!(world.resource::<Sabotage>().is_none()))
}

pub fn wake(cx: &mut Think, count: &mut Count) {
    mix(&mut count.0, cx.tick().0);
    if count.0 % 2 == 0 {
        cx.think_in(3, wake);
    }
}

fn echo(cx: &mut Think, Echo(replies, value): &Echo, heard: &mut Heard) {
    heard.0 = heard.0.wrapping_add(*value.0 ^ replies);
    if *replies > 0 {
        cx.reply(Echo(replies - 1, value.clone()));
    }
}

fn watch(cx: &mut Think, id: &Id, heard: &mut Heard, keepsake: Option<&mut Keepsake>) {
    let count = cx.world().get::<Count>(watched(cx.resource(), id.0));
    heard.0 = heard.0.wrapping_add_signed(count.map_or(1, |it| it.0));
    if let Some(keepsake) = keepsake {
        *keepsake.0 ^= heard.0;
    }
}

fn act(cx: &mut Think, me: Entity) {
    for action in actions(cx.resource(), me, cx.tick().0) {
        match action {
            Action::Die => cx.despawn(),
            Action::Command(target, change) => command(cx, target, change),
            Action::Send(target, value) => cx.send(target, Note(value)),
            Action::Echo(target, replies, value) => {
                cx.send(target, Echo(replies, Keepsake::new(value)))
            }
            Action::Spawn(id, change, value) => {
                let child = cx.spawn((Count(0), Heard(0), Id(id), NextThink::NEVER));
                command(cx, child, change);
                cx.send(child, Note(value));
            }
            Action::Sleep(ticks) => cx.think_in(ticks, wake),
            Action::Cancel => cx.cancel_think(),
        }
    }
}

fn command(cx: &mut Think, target: Entity, change: Change) {
    match change {
        Change::Despawn => cx.despawn_entity(target),
        Change::SetCount(value) => cx.insert(target, Count(value)),
        Change::DropCount => cx.remove::<Count>(target),
        Change::SetDiary(value) => cx.insert(target, Diary(vec![value])),
        Change::DropDiary => cx.remove::<Diary>(target),
        Change::SetKeepsake(value) => cx.insert(target, Keepsake::new(value)),
        Change::DropKeepsake => cx.remove::<Keepsake>(target),
        Change::SetTag(true) => cx.insert(target, Tag),
        Change::SetTag(false) => cx.remove::<Tag>(target),
        Change::Wake(tick) => cx.insert(target, NextThink::at(Tick(tick), wake)),
    }
}
