//! A whole server tick: two armies search, steer, fire homing rockets, die and are replaced.

use nextthink::prelude::*;

use super::hashing::{Dice, Digest, sum};
use super::{Cooldown, DT, Id, Velocity, Workload};

const SIGHT: f32 = 24.0;

#[derive(Component, Clone, Copy)]
struct Health(i32);

#[derive(Component, Clone, Copy)]
struct Target(Option<Entity>);

/// What a rocket carries, and what it sends when it hits.
#[derive(Component, Message, Clone, Copy)]
struct Damage(i32);

#[derive(Clone, Copy)]
struct Rules {
    dice: Dice,
    soldiers: u32,
    side: f32,
}

/// A soldier's team is its layer.
type Soldier = (Id, Layer, Position, Velocity, Health, Target, Cooldown);

pub fn set_up(soldiers: u32, seed: u64) -> Workload {
    let rules = Rules { dice: Dice::new(seed), soldiers, side: (soldiers as f32).sqrt() * 8.0 };
    let mut world = World::new();
    world.spawn_batch((0..soldiers).map(|id| soldier(&rules, id, Tick(0))));

    let march = move |position: &mut Position, velocity: &Velocity| {
        position.0 = (position.0 + velocity.0 * DT).clamp(Vec3::ZERO, Vec3::splat(rules.side));
    };
    let fire = move |cx: &mut Think,
                     id: &Id,
                     position: &Position,
                     target: &Target,
                     cooldown: &mut Cooldown| {
        if cooldown.0 > 0 {
            cooldown.0 -= 1;
        } else if target.0.is_some() {
            let roll = rules.dice.roll(id.0, cx.tick());
            cx.spawn((*position, *target, Damage(5 + roll.below(3, 10) as i32)));
            cooldown.0 = 30 + roll.below(4, 30);
        }
    };
    let die = move |cx: &mut Think, id: &Id, health: &Health| {
        if health.0 <= 0 {
            cx.despawn();
            cx.spawn(soldier(&rules, id.0.wrapping_add(rules.soldiers), cx.tick()));
        }
    };
    let builder = Simulation::builder()
        .world(world)
        .think(acquire)
        .think(steer)
        .think(march)
        .named("march")
        .think(fire)
        .named("fire")
        .think(die)
        .named("die")
        .think(fly)
        .on_message(hurt)
        .history(16)
        .log::<Position>()
        .log::<Health>();
    Workload { builder, checksum }
}

fn soldier(rules: &Rules, id: u32, tick: Tick) -> Soldier {
    let roll = rules.dice.roll(id, tick);
    let position = Position(Vec3::new(roll.unit(0) * rules.side, roll.unit(1) * rules.side, 0.0));
    let (team, cooldown) = (Layer((id & 1) as u8), Cooldown(roll.below(2, 30)));
    (Id(id), team, position, Velocity(Vec3::ZERO), Health(100), Target(None), cooldown)
}

fn acquire(cx: &mut Think, id: &Id, team: &Layer, position: &Position, target: &mut Target) {
    if (cx.tick().0 + u64::from(id.0)).is_multiple_of(8) {
        let world = cx.world();
        let enemies = world.find(position.0, SIGHT).on(Layer(team.0 ^ 1));
        let nearest = enemies.ties_by(|enemy| world.get::<Id>(enemy).map(|id| id.0)).nearest();
        target.0 = nearest.map(|found| found.entity);
    }
}

fn steer(cx: &mut Think, position: &Position, target: &mut Target, velocity: &mut Velocity) {
    let Some(enemy) = target.0 else { return };
    let Some(goal) = cx.world().get::<Position>(enemy) else { return target.0 = None };
    let offset = goal.0 - position.0;
    let distance = offset.length();
    velocity.0 = masked(offset * (4.0 / distance), distance > 6.0);
}

/// `vector` or zero, without a branch: which it is cannot be predicted.
fn masked(vector: Vec3, keep: bool) -> Vec3 {
    vector.map(|axis| f32::from_bits(axis.to_bits() & u32::from(keep).wrapping_neg()))
}

fn fly(cx: &mut Think, position: &mut Position, target: &Target, damage: &Damage) {
    let Some(enemy) = target.0 else { return cx.despawn() };
    let Some(goal) = cx.world().get::<Position>(enemy) else { return cx.despawn() };
    let offset = goal.0 - position.0;
    let distance = offset.length();
    if distance <= 0.5 {
        cx.send(enemy, *damage);
        cx.despawn();
    } else {
        position.0 += offset * (0.5 / distance);
    }
}

fn hurt(damage: &Damage, health: &mut Health) {
    health.0 -= damage.0;
}

fn checksum(snapshot: &Snapshot) -> u64 {
    let soldiers = snapshot.query::<(&Id, &Position, &Velocity, &Health, &Cooldown)>();
    let soldiers = soldiers.map(|(id, position, velocity, health, cooldown)| {
        let body = Digest::default().int(id.0).vector(position.0).vector(velocity.0);
        body.int(health.0.cast_unsigned()).int(cooldown.0)
    });
    let rockets = snapshot.query::<(&Position, &Damage)>();
    let rockets =
        rockets.map(|(at, damage)| Digest::default().vector(at.0).int(damage.0.cast_unsigned()));
    sum(soldiers.chain(rockets))
}
