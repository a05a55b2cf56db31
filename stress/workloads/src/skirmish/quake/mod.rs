//! The skirmish inside a Quake level. Soldiers have a player's hull, see only what is ahead of them,
//! turn to the sound of shots, and may miss. They pass through each other.

mod ground;
mod stride;
#[cfg(test)]
mod tests;
pub mod yard;

use nextthink::glam::Vec2;
use nextthink::prelude::*;
use nextthink::space::QuakeLevel;
use nextthink::{Builder, Random};

use super::{
    DAMAGE, Health, Muster, Shot, TICKS_BETWEEN_LOOKS, TICKS_TO_RELOAD, Target, checksum, hurt,
};
use crate::hashing::Dice;
use crate::{Cooldown, DT, Id, Velocity, Workload};
pub use ground::{CELL, Ground};
use stride::{BODY, Stride, stride};

/// The room that the armies take up, where the level has it.
const SPOTS_PER_SOLDIER: usize = 64;
/// In Quake's units.
const LONGEST_SIGHT: f32 = 640.0;
const SHORTEST_SIGHT: f32 = 48.0;
/// With less room than this, sight is shorter, so that a search holds about as many.
const SPOTS_FOR_LONGEST_SIGHT: f32 = 32.0;
/// How far to each side of straight ahead they see, in radians.
const HALF_VIEW: f32 = 1.0;
/// Nearer to the enemy than this part of their sight, they dodge instead of advancing.
const CLOSE: f32 = 0.3;
/// In units a second.
const SPEED: f32 = 200.0;
/// How far a shot strays, for each unit that it flies.
const SPREAD: f32 = 0.08;
/// How many of the nearest enemies turn to a shot.
const LISTENERS: usize = 2;
/// That a marching soldier tries another direction, which frees one that is stuck on a corner.
const CHANCE_TO_STRAY: f32 = 0.15;

/// How far soldiers see, shoot and are heard.
#[derive(Resource, Clone, Copy)]
struct Sight(f32);

impl Sight {
    fn among(soldiers: u32, ground: &Ground) -> Self {
        let room = ground.spots().len() as f32 / soldiers as f32 / SPOTS_FOR_LONGEST_SIGHT;
        Self((LONGEST_SIGHT * room.sqrt()).clamp(SHORTEST_SIGHT, LONGEST_SIGHT))
    }
}

/// Level, and of unit length.
#[derive(Component, Clone, Copy)]
struct Facing(Vec2);

/// Whether a soldier follows the way to the rally point.
#[derive(Component, Clone, Copy)]
struct Marching(bool);

#[derive(Message, Clone, Copy)]
struct Bang {
    source: Vec3,
}

/// The level has nowhere to fight.
#[derive(Debug, thiserror::Error)]
#[error("the map has no floor on which a player can stand")]
pub struct NoFloor;

/// The skirmish in `level`.
pub fn set_up(soldiers: u32, seed: u64, level: QuakeLevel) -> Result<Workload, NoFloor> {
    let ground = Ground::survey(&level, soldiers as usize * SPOTS_PER_SOLDIER).ok_or(NoFloor)?;
    let populate = Box::new(move |world: &mut World| {
        let dice = Dice::new(seed);
        world.spawn_batch((0..soldiers).map(|id| {
            let roll = dice.roll(id, Tick(0));
            let cooldown = Cooldown(roll.below(3, TICKS_TO_RELOAD.end.cast_unsigned()));
            soldier(Id(id), Layer((id & 1) as u8), &ground, roll.unit3(0), cooldown)
        }));
        world.insert_resource(Sight::among(soldiers, &ground));
        world.insert_resource(level);
        world.insert_resource(ground);
        world.insert_resource(Muster(soldiers));
    });
    Ok(Workload { builder: rules().seed(seed), populate, checksum })
}

/// The thinks alone, which is all that loading a save needs.
pub fn rules() -> Builder {
    Simulation::builder()
        .declare_resource::<Ground>()
        .declare_resource::<Muster>()
        .declare_resource::<Sight>()
        .think_every(TICKS_BETWEEN_LOOKS, look)
        .think(fire)
        .think(walk)
        .think(die)
        .on_message(hurt)
        .on_message(hear)
        .log::<Position>()
        .log::<Health>()
}

type Soldier = (Id, Layer, Position, Velocity, Health, Target, Cooldown, Shape, Facing, Marching);

/// Three random numbers from 0 up to 1 choose its facing and its post.
fn soldier(id: Id, team: Layer, ground: &Ground, draws: Vec3, cooldown: Cooldown) -> Soldier {
    let (.., at, velocity, health, target, _) =
        super::soldier(id, team, ground.post(draws.z), cooldown);
    let facing = Facing((draws.truncate() - 0.5).normalize_or(Vec2::X));
    (id, team, at, velocity, health, target, cooldown, BODY, facing, Marching(false))
}

fn any_direction(random: &mut Random) -> Vec2 {
    (Vec2::new(random.unit(), random.unit()) - 0.5).normalize_or(Vec2::X)
}

fn enemies_of(team: &Layer) -> Layer {
    Layer(team.0 ^ 1)
}

fn look(
    cx: &mut Think,
    team: &Layer,
    at: &Position,
    facing: &mut Facing,
    target: &mut Target,
    marching: &mut Marching,
    velocity: &mut Velocity,
) {
    let &Sight(sight) = cx.resource();
    let enemies = cx.world().find(at.0, sight).on(enemies_of(team));
    let ahead = enemies.in_arc(facing.0.extend(0.0), HALF_VIEW);
    let enemy = ahead.in_pvs_of(at.0).in_sight_of(at.0).nearest();
    let mut random = cx.random();
    target.0 = enemy.map(|enemy| enemy.entity);
    marching.0 = enemy.is_none() && !random.chance(CHANCE_TO_STRAY);
    facing.0 = match enemy {
        Some(enemy) => (enemy.position - at.0).truncate().normalize_or(facing.0),
        None => {
            let waypoint = cx.resource::<Ground>().waypoint(at.0).filter(|_| marching.0);
            let heading = waypoint.and_then(|it| (it - at.0).truncate().try_normalize());
            heading.unwrap_or_else(|| any_direction(&mut random))
        }
    };
    let is_close = enemy.is_some_and(|enemy| enemy.distance_squared.sqrt() < CLOSE * sight);
    let heading = if is_close { any_direction(&mut random) } else { facing.0 };
    velocity.0 = heading.extend(0.0) * SPEED;
}

fn fire(cx: &mut Think, team: &Layer, at: &Position, target: &Target, cooldown: &mut Cooldown) {
    if cooldown.0 > 0 {
        cooldown.0 -= 1;
    } else if let Some(goal) = target.0.and_then(|enemy| cx.world().get::<Position>(enemy)) {
        let (world, enemies, mut random) = (cx.world(), enemies_of(team), cx.random());
        let &Sight(sight) = cx.resource();
        let error = Vec3::new(random.unit(), random.unit(), random.unit()) * 2.0 - 1.0;
        let aim = (goal.0 - at.0).normalize_or_zero() + error * SPREAD;
        let hit = world.trace(at.0, at.0 + aim * sight).on(enemies).first();
        if let Some(victim) = hit.and_then(|hit| hit.entity) {
            cx.send(victim, Shot { damage: random.range(DAMAGE) });
        }
        let listeners = world.find(at.0, sight).on(enemies).in_phs_of(at.0);
        for listener in listeners.closest_first().take(LISTENERS) {
            cx.send(listener.entity, Bang { source: at.0 });
        }
        cooldown.0 = random.range(TICKS_TO_RELOAD).cast_unsigned();
    }
}

fn hear(bang: &Bang, at: &Position, target: &Target, facing: &mut Facing) {
    if target.0.is_none() {
        facing.0 = (bang.source - at.0).truncate().normalize_or(facing.0);
    }
}

fn walk(cx: &mut Think, at: &mut Position, marching: &Marching, velocity: &mut Velocity) {
    if marching.0
        && let Some(waypoint) = cx.resource::<Ground>().waypoint(at.0)
    {
        velocity.0 = (waypoint - at.0).with_z(0.0).normalize_or_zero() * SPEED;
    }
    let (level, offset) = (cx.resource::<QuakeLevel>(), velocity.0.truncate() * DT);
    // The last two slide along a wall.
    for offset in [offset, offset.with_y(0.0), offset.with_x(0.0)] {
        if offset != Vec2::ZERO
            && let Stride::To(next) = stride(level, at.0, offset)
        {
            at.0 = next;
            break;
        }
    }
}

fn die(cx: &mut Think, id: &Id, team: &Layer, health: &Health) {
    if health.0 <= 0 {
        let mut random = cx.random();
        let id = Id(id.0.wrapping_add(cx.resource::<Muster>().0));
        let draws = Vec3::new(random.unit(), random.unit(), random.unit());
        cx.spawn(soldier(id, *team, cx.resource(), draws, Cooldown(0)));
        cx.despawn();
    }
}
