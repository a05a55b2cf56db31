//! A whole server tick: two armies search, steer, fire homing rockets, die and are replaced.

mod plain;
pub mod replicated;
mod tuned;

use nextthink::net::{Audience, Replicate};
use nextthink::prelude::*;
use nextthink::space::{Filter, Find, Found, TieBreak};

use super::hashing::{Dice, Digest, sum};
use super::{Axes, Cooldown, Form, Id, Velocity, Workload, advanced};

const SIGHT: f32 = 24.0;
/// After those of the two armies.
const ROCKET_LAYER: Layer = Layer(2);

/// Many rockets can hit a soldier in its last tick.
#[derive(Component, Replicate, Clone, Copy)]
struct Health(#[net(range = -411..=100)] i32);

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
    is_replicated: bool,
}

/// A soldier's team is its layer.
type Soldier = (Id, Layer, Position, Velocity, Health, Target, Cooldown);

/// The workload, for this many entities.
pub fn set_up(soldiers: u32, seed: u64, form: Form) -> Workload {
    let (dice, side) = (Dice::new(seed), side(soldiers));
    set_up_by(Rules { dice, soldiers, side, is_replicated: false }, form)
}

fn side(soldiers: u32) -> f32 {
    (soldiers as f32).sqrt() * 8.0
}

fn set_up_by(rules: Rules, form: Form) -> Workload {
    let populate = Box::new(move |world: &mut World| {
        let soldiers = (0..rules.soldiers).map(|id| rules.soldier(id, Tick(0)));
        if rules.is_replicated {
            world.spawn_batch(soldiers.map(|soldier| (soldier, Audience::Radius)));
        } else {
            world.spawn_batch(soldiers);
        }
    });
    let builder = Simulation::builder().history(16).log::<Position>().log::<Health>();
    let builder = match form {
        Form::Plain => plain::thinks(builder, rules),
        Form::Tuned => tuned::thinks(builder, rules),
    };
    Workload { builder: builder.on_message(hurt), populate, checksum }
}

impl Rules {
    fn soldier(&self, id: u32, tick: Tick) -> Soldier {
        let roll = self.dice.roll(id, tick);
        let position = Position(Vec3::new(roll.unit(0) * self.side, roll.unit(1) * self.side, 0.0));
        let (team, cooldown) = (Layer((id & 1) as u8), Cooldown(roll.below(2, 30)));
        (Id(id), team, position, Velocity(Vec3::ZERO), Health(100), Target(None), cooldown)
    }

    #[inline]
    fn marched<A: Axes>(&self, position: A, velocity: A) -> A {
        advanced(position, velocity).within(self.side)
    }

    /// Returns the cooldown until the next rocket.
    #[inline]
    fn launch(&self, cx: &mut Think, id: &Id, position: &Position, target: &Target) -> u32 {
        let roll = self.dice.roll(id.0, cx.tick());
        let rocket = (*position, *target, Damage(5 + roll.below(3, 10) as i32));
        if self.is_replicated {
            cx.spawn((rocket, ROCKET_LAYER, Audience::Radius));
        } else {
            cx.spawn(rocket);
        }
        30 + roll.below(4, 30)
    }

    #[inline]
    fn replace(&self, cx: &mut Think, id: &Id) {
        cx.despawn();
        let soldier = self.soldier(id.0.wrapping_add(self.soldiers), cx.tick());
        if self.is_replicated {
            cx.spawn((soldier, Audience::Radius));
        } else {
            cx.spawn(soldier);
        }
    }
}

#[inline]
fn looks_around(id: &Id, tick: Tick) -> bool {
    (tick.0 as u32).wrapping_add(id.0).is_multiple_of(8)
}

#[inline(always)]
fn enemies<'a>(
    world: &'a Snapshot,
    team: &Layer,
    position: &Position,
) -> Find<'a, Layer, impl Filter<Found> + Copy + use<>, impl TieBreak + Copy + use<'a>> {
    let in_sight = world.find(position.0, SIGHT).on(Layer(team.0 ^ 1));
    in_sight.ties_by(|enemy| world.get::<Id>(enemy).map(|id| id.0))
}

#[inline]
fn chase(position: Vec3, goal: Vec3) -> Velocity {
    let offset = goal - position;
    let distance = offset.length();
    // A mask, since a branch on the distance cannot be predicted.
    let keep = u32::from(distance > 6.0).wrapping_neg();
    Velocity((offset * (4.0 / distance)).map(|axis| f32::from_bits(axis.to_bits() & keep)))
}

/// Where a rocket flies to, and whether it hits instead.
#[inline]
fn flight(position: Vec3, goal: Vec3) -> (Vec3, bool) {
    let offset = goal - position;
    let distance = offset.length();
    (position + offset * (0.5 / distance), distance <= 0.5)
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
