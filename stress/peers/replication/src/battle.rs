//! The reference `battle`, which both sides replicate. Some of its soldiers are players.

use nextthink::Builder;
use nextthink::net::{Audience, Replicate};
use nextthink::prelude::*;

pub const DT: f32 = 1.0 / 64.0;
const SIGHT: f32 = 24.0;
/// The teams have the first two layers.
const ROCKETS: Layer = Layer(2);

/// Stops at zero, so that it has a range to declare.
#[derive(Component, Replicate, Clone, Copy)]
pub struct Health(#[net(range = 0..=100)] pub u8);

/// A soldier's number. Its replacement gets this plus the number of soldiers.
#[derive(Component, Clone, Copy)]
struct Id(u32);

#[derive(Component, Clone, Copy)]
struct Velocity(Vec3);

#[derive(Component, Clone, Copy)]
struct Target(Option<Entity>);

#[derive(Component, Clone, Copy)]
struct Cooldown(u32);

#[derive(Component, Message, Clone, Copy)]
struct Damage(u8);

type Soldier = (Id, Layer, Position, Velocity, Health, Target, Cooldown, Audience);

#[derive(Clone, Copy)]
pub struct Battle {
    pub soldiers: u32,
    pub players: usize,
    pub seed: u64,
}

impl Battle {
    pub fn side(self) -> f32 {
        (self.soldiers as f32).sqrt() * 8.0
    }

    pub fn builder(self) -> Builder {
        let mut world = World::new();
        world.spawn_batch((0..self.soldiers).map(|id| self.soldier(id, Tick(0))));

        let side = Vec3::splat(self.side());
        let march = move |position: &mut Position, velocity: &Velocity| {
            position.0 = (position.0 + velocity.0 * DT).clamp(Vec3::ZERO, side);
        };
        let fire =
            move |cx: &mut Think, id: &Id, at: &Position, target: &Target, wait: &mut Cooldown| {
                if wait.0 > 0 {
                    wait.0 -= 1;
                } else if target.0.is_some() {
                    let damage = 5 + self.roll(id.0, cx.tick(), 3) % 10;
                    cx.spawn((*at, *target, Damage(damage as u8), ROCKETS, Audience::Radius));
                    wait.0 = 30 + (self.roll(id.0, cx.tick(), 4) % 30) as u32;
                }
            };
        let die = move |cx: &mut Think, id: &Id, health: &Health| {
            if health.0 == 0 {
                cx.despawn();
                cx.spawn(self.soldier(id.0 + self.soldiers, cx.tick()));
            }
        };
        let builder = Simulation::builder().world(world).think(acquire).think(steer);
        let builder = builder.think(march).named("march").think(fire).named("fire");
        builder.think(die).named("die").think(fly).on_message(hurt)
    }

    /// Each player's soldier, and where it stands.
    pub fn avatars(self, world: &Snapshot) -> Vec<(Entity, Vec3)> {
        let mut avatars = vec![None; self.players];
        for (entity, id, position) in world.query::<(Entity, &Id, &Position)>() {
            if let Some(avatar) = avatars.get_mut((id.0 % self.soldiers) as usize) {
                *avatar = Some((entity, position.0));
            }
        }
        avatars.into_iter().map(|it| it.expect("the dead are replaced at once")).collect()
    }

    fn soldier(self, id: u32, tick: Tick) -> Soldier {
        let along = |salt| (self.roll(id, tick, salt) >> 40) as f32 / 16_777_216.0 * self.side();
        let position = Position(Vec3::new(along(0), along(1), 0.0));
        let cooldown = Cooldown((self.roll(id, tick, 2) % 30) as u32);
        let team = Layer((id & 1) as u8);
        let (velocity, target) = (Velocity(Vec3::ZERO), Target(None));
        (Id(id), team, position, velocity, Health(100), target, cooldown, Audience::Radius)
    }

    fn roll(self, id: u32, tick: Tick, salt: u64) -> u64 {
        mix(mix(self.seed.wrapping_add(salt)) ^ (tick.0 << 32 | u64::from(id)))
    }
}

fn mix(x: u64) -> u64 {
    let x = x.wrapping_add(0x9E37_79B9_7F4A_7C15);
    let x = (x ^ x >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let x = (x ^ x >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    x ^ x >> 31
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
    velocity.0 = if distance > 6.0 { offset * (4.0 / distance) } else { Vec3::ZERO };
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
    health.0 = health.0.saturating_sub(damage.0);
}
