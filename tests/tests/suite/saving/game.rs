//! A game that uses every kind of state. The golden files were made by it, so it must not change.

use nextthink::prelude::*;
use nextthink::{Builder, Input};

use crate::support::{Count, Diary, Link, Note, Rng, Score, Tag};

#[derive(Component, Clone, Debug, PartialEq)]
pub enum Mood {
    Calm,
    Angry { at: Entity, since: Tick },
    Saying(String),
}

/// Goes back and forth for more rounds than a tick has.
#[derive(Message, Clone)]
struct Rally(u32);

pub fn rules(builder: Builder) -> Builder {
    let builder = builder.log::<Position>().log::<Count>().history(5).declare_resource::<Score>();
    let builder = builder.think(wander).think(breed).think_when_due(wake);
    builder.on_message(remember).on_message(return_ball).exclusive(keep_score)
}

pub fn start(builder: Builder, entities: usize, seed: u64) -> Simulation {
    let (mut world, mut rng) = (World::new(), Rng(seed));
    world.insert_resource(Score(0));
    for _ in 0..entities {
        let spread = (entities as f32).sqrt();
        let entity = world.spawn(creature(Vec3::new(rng.signed(), rng.signed(), 0.0) * spread));
        world.insert(entity, NextThink::at(Tick(1 + rng.below(9) as u64), wake)).unwrap();
    }
    rules(builder).world(world).seed(seed).build().unwrap()
}

/// Runs a tick with an input that depends on the tick and the world.
pub fn play(sim: &mut Simulation) {
    let tick = sim.snapshot().tick().0;
    let target = sim.snapshot().query::<Entity>().nth(tick as usize % 3);
    sim.pending_inputs().extend(target.map(|target| Input::new(target, Note(tick))));
    sim.tick().unwrap();
}

fn creature(at: Vec3) -> (Position, Layer, Count, Diary, Mood) {
    (Position(at), Layer(0), Count(0), Diary::default(), Mood::Calm)
}

fn wander(cx: &mut Think, me: Entity, at: &mut Position, count: &mut Count, mood: &mut Mood) {
    let (mut random, world) = (cx.random(), cx.world());
    let [old, new] = [4, 1].map(|age| Tick(cx.tick().0.saturating_sub(age)));
    let past = world.log().interpolate::<Position>(me, old, new, 0.5).map_or(at.0, |it| it.0);
    at.0 = (at.0 + past) / 2.0 + Vec3::new(random.unit() - 0.5, random.unit() - 0.5, 0.0);
    count.0 = world.log().locate::<Count>(old, me).map_or(0, |it| it.0) + 1;
    count.0 += world.commit_record().inserted.len() as i64;
    if random.chance(0.1) {
        cx.mark_teleported();
    }
    if random.chance(0.05)
        && let Some(other) = world.find(at.0, 3.0).filter(|it| it.entity != me).nearest()
    {
        *mood = Mood::Angry { at: other.entity, since: cx.tick() };
        cx.send(other.entity, Rally(20));
    }
}

fn breed(cx: &mut Think, me: Entity, at: &Position, tag: Option<&Tag>, link: Option<&Link>) {
    match cx.random().range(0..24) {
        0 => {
            let child = cx.spawn((creature(at.0), Link(me)));
            cx.send(child, Note(me.to_bits()));
        }
        1 => cx.despawn(),
        2 if tag.is_some() => cx.remove::<Tag>(me),
        2 => cx.insert(link.map_or(me, |it| it.0), Tag),
        _ => {}
    }
}

fn wake(cx: &mut Think, mood: &mut Mood) {
    *mood = Mood::Saying(format!("awake at {}", cx.tick()));
    let nap = cx.random().range(1..12);
    cx.think_in(nap as u64, wake);
}

fn remember(cx: &mut Think, note: &Note, diary: &mut Diary) {
    diary.0.extend([note.0, cx.sender().map_or(0, Entity::to_bits)]);
}

fn return_ball(cx: &mut Think, ball: &Rally, count: &mut Count) {
    count.0 += 1;
    if ball.0 > 0 {
        cx.reply(Rally(ball.0 - 1));
    }
}

fn keep_score(world: &mut World, _: &Step) {
    world.resource_mut::<Score>().unwrap().0 += world.len() as i64;
}
