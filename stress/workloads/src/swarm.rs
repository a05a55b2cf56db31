//! Dense arithmetic: seven cheap steps over every entity.

use bytemuck::{Pod, Zeroable};
use nextthink::prelude::*;

use super::hashing::{Dice, Digest, sum};
use super::{Axes, Cooldown, Form, Id, Velocity, Workload, advance, advance_all, axes, axes_mut};

const SIDE: f32 = 1000.0;

#[derive(Component, Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
struct Goal(Vec3);

#[derive(Component, Clone, Copy)]
struct Health(f32);

#[derive(Component, Clone, Copy)]
struct Energy(f32);

#[derive(Component, Clone, Copy)]
struct Marker<const BIT: u32>;

/// The workload, for this many entities.
pub fn set_up(entities: u32, seed: u64, form: Form) -> Workload {
    let populate = Box::new(move |world: &mut World| populate(world, entities, seed));
    let builder = Simulation::builder().declare::<(Id, Marker<0>, Marker<1>, Marker<2>)>();
    let builder = match form {
        Form::Plain => builder.think(steer).think(drag).think(advance).think(confine),
        Form::Tuned => {
            builder.think(steer_all).think(drag_all).think(advance_all).think(confine_all)
        }
    };
    Workload { builder: builder.think(drain).think(heal).think(recharge), populate, checksum }
}

fn populate(world: &mut World, entities: u32, seed: u64) {
    let dice = Dice::new(seed);
    for id in 0..entities {
        let [position, goal] = [0, 3].map(|salt| dice.roll(id, Tick(0)).unit3(salt) * SIDE);
        let body = (Position(position), Velocity(Vec3::ZERO), Goal(goal));
        let boid = world.spawn((Id(id), body, Health(50.0), Energy(10.0), Cooldown(id % 60)));
        mark::<0>(world, boid, id);
        mark::<1>(world, boid, id);
        mark::<2>(world, boid, id);
    }
}

fn mark<const BIT: u32>(world: &mut World, boid: Entity, id: u32) {
    if id >> BIT & 1 == 1 {
        world.insert(boid, Marker::<BIT>).expect("it has just been spawned");
    }
}

#[inline]
fn steered<A: Axes>(velocity: A, position: A, goal: A) -> A {
    velocity + (goal - position) * 0.01
}

#[inline]
fn dragged<A: Axes>(velocity: A) -> A {
    velocity * 0.99
}

fn steer(velocity: &mut Velocity, position: &Position, goal: &Goal) {
    velocity.0 = steered(velocity.0, position.0, goal.0);
}

fn drag(velocity: &mut Velocity) {
    velocity.0 = dragged(velocity.0);
}

fn confine(position: &mut Position) {
    position.0 = position.0.within(SIDE);
}

#[inline(always)]
fn steer_all(velocities: &mut [Velocity], positions: &[Position], goals: &[Goal]) {
    let sources = axes(positions).iter().zip(axes(goals));
    for (velocity, (&position, &goal)) in axes_mut(velocities).iter_mut().zip(sources) {
        *velocity = steered(*velocity, position, goal);
    }
}

#[inline(always)]
fn drag_all(velocities: &mut [Velocity]) {
    axes_mut(velocities).iter_mut().for_each(|velocity| *velocity = dragged(*velocity));
}

#[inline(always)]
fn confine_all(positions: &mut [Position]) {
    axes_mut(positions).iter_mut().for_each(|position| *position = position.within(SIDE));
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
