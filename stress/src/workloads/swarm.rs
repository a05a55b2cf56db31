//! Dense arithmetic: seven cheap steps over every entity.

use nextthink::prelude::*;

use super::hashing::{Dice, Digest, sum};
use super::{Cooldown, Id, Velocity, Workload, advance};

#[derive(Component, Clone, Copy)]
struct Goal(Vec3);

#[derive(Component, Clone, Copy)]
struct Health(f32);

#[derive(Component, Clone, Copy)]
struct Energy(f32);

#[derive(Component, Clone, Copy)]
struct Marker<const BIT: u32>;

pub fn set_up(entities: u32, seed: u64) -> Workload {
    let (mut world, dice) = (World::new(), Dice::new(seed));
    for id in 0..entities {
        let [position, goal] = [0, 3].map(|salt| dice.roll(id, Tick(0)).unit3(salt) * 1000.0);
        let body = (Position(position), Velocity(Vec3::ZERO), Goal(goal));
        let boid = world.spawn((Id(id), body, Health(50.0), Energy(10.0), Cooldown(id % 60)));
        mark::<0>(&mut world, boid, id);
        mark::<1>(&mut world, boid, id);
        mark::<2>(&mut world, boid, id);
    }
    let builder = Simulation::builder().world(world).think(steer).think(drag).think(advance);
    Workload { builder: builder.think(confine).think(drain).think(heal).think(recharge), checksum }
}

fn mark<const BIT: u32>(world: &mut World, boid: Entity, id: u32) {
    if id >> BIT & 1 == 1 {
        world.insert(boid, Marker::<BIT>).expect("it has just been spawned");
    }
}

fn steer(velocity: &mut Velocity, position: &Position, goal: &Goal) {
    velocity.0 += (goal.0 - position.0) * 0.01;
}

fn drag(velocity: &mut Velocity) {
    velocity.0 *= 0.99;
}

fn confine(position: &mut Position) {
    position.0 = position.0.clamp(Vec3::ZERO, Vec3::splat(1000.0));
}

fn drain(energy: &mut Energy, velocity: &Velocity) {
    energy.0 = (energy.0 - velocity.0.length_squared() * 0.000001).max(0.0);
}

fn heal(health: &mut Health, energy: &Energy) {
    health.0 = (health.0 + energy.0 * 0.001).min(100.0);
}

fn recharge(cooldown: &mut Cooldown, energy: &mut Energy) {
    let is_ready = cooldown.0 == 0;
    cooldown.0 = if is_ready { 60 } else { cooldown.0 - 1 };
    energy.0 = if is_ready { energy.0 + 1.0 } else { energy.0 };
}

fn checksum(snapshot: &Snapshot) -> u64 {
    let boids = snapshot.query::<(&Id, &Position, &Velocity, &Health, &Energy, &Cooldown)>();
    sum(boids.map(|(id, position, velocity, health, energy, cooldown)| {
        let body = Digest::default().int(id.0).vector(position.0).vector(velocity.0);
        body.float(health.0).float(energy.0).int(cooldown.0)
    }))
}
