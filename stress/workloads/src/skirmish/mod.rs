//! Two armies on a tile map. Soldiers walk on open ground, and shoot along clear lines.
//!
//! The fight starts and lasts on any map: the fallen are replaced, and whoever sees no enemy
//! marches to a rally point that both armies share.

mod field;
mod made_up;
pub mod plan;
pub mod quake;
#[cfg(test)]
mod tests;

use std::ops::Range;

use nextthink::Builder;
use nextthink::prelude::*;
use nextthink::space::TileGrid;

use super::hashing::{Dice, Digest, sum};
use super::{Cooldown, DT, Id, Velocity, Workload};
use field::Field;
pub use made_up::made_up_map;

/// The room that the armies take up, where the map has it.
const TILES_PER_SOLDIER: u32 = 16;
/// How far soldiers see and shoot, in tiles.
const SIGHT: f32 = 12.0;
/// Nearer to the enemy than this, they dodge instead of advancing.
const CLOSE: f32 = 4.0;
/// In tiles a second.
const SPEED: f32 = 4.0;
const TICKS_BETWEEN_LOOKS: u32 = 8;
const TICKS_TO_RELOAD: Range<i32> = 20..40;
const DAMAGE: Range<i32> = 10..35;

/// A soldier dies when this is used up.
#[derive(Component, Clone, Copy)]
pub struct Health(pub i32);

impl Health {
    /// What a soldier starts with.
    pub const FULL: Self = Self(100);
}

/// The enemy that a soldier shoots at.
#[derive(Component, Clone, Copy)]
pub struct Target(pub Option<Entity>);

/// What a soldier sends to the enemy that it hits.
#[derive(Message, Clone, Copy)]
pub struct Shot {
    damage: i32,
}

/// The size of both armies together.
#[derive(Resource, Clone, Copy)]
struct Muster(u32);

/// A soldier's team is its layer.
type Soldier = (Id, Layer, Position, Velocity, Health, Target, Cooldown);

/// The skirmish on a grid.
///
/// # Panics
///
/// If the level has no open ground.
pub fn set_up(soldiers: u32, seed: u64, level: TileGrid) -> Workload {
    let populate = Box::new(move |world: &mut World| populate(world, soldiers, seed, level));
    Workload { builder: rules().seed(seed), populate, checksum }
}

/// The thinks alone, which is all that loading a save needs.
pub fn rules() -> Builder {
    // Soldiers fire before they walk, so both ends of a shot are where the last snapshot has them.
    Simulation::builder()
        .declare_resource::<Field>()
        .declare_resource::<Muster>()
        .think_every(TICKS_BETWEEN_LOOKS, look)
        .think(fire)
        .think(walk)
        .think(die)
        .on_message(hurt)
        .log::<Position>()
        .log::<Health>()
}

fn populate(world: &mut World, soldiers: u32, seed: u64, level: TileGrid) {
    let field = Field::survey(&level, soldiers as usize * TILES_PER_SOLDIER as usize);
    let dice = Dice::new(seed);
    world.spawn_batch((0..soldiers).map(|id| {
        let roll = dice.roll(id, Tick(0));
        let position = field.post(roll.unit3(0));
        let cooldown = Cooldown(roll.below(3, TICKS_TO_RELOAD.end.cast_unsigned()));
        soldier(Id(id), Layer((id & 1) as u8), position, cooldown)
    }));
    world.insert_resource(level);
    world.insert_resource(field);
    world.insert_resource(Muster(soldiers));
}

fn soldier(id: Id, team: Layer, position: Vec3, cooldown: Cooldown) -> Soldier {
    (id, team, Position(position), Velocity(Vec3::ZERO), Health::FULL, Target(None), cooldown)
}

fn look(cx: &mut Think, team: &Layer, at: &Position, target: &mut Target, velocity: &mut Velocity) {
    let level = cx.resource::<TileGrid>();
    let enemies = cx.world().find(at.0, SIGHT).on(Layer(team.0 ^ 1));
    let enemy = enemies.filter(|enemy| level.line_of_sight(at.0, enemy.position)).nearest();
    target.0 = enemy.map(|enemy| enemy.entity);
    let heading = match enemy {
        Some(enemy) if enemy.distance_squared > CLOSE * CLOSE => enemy.position - at.0,
        Some(_) => {
            let mut random = cx.random();
            Vec3::new(random.unit() - 0.5, random.unit() - 0.5, 0.0)
        }
        None => cx.resource::<Field>().waypoint(at.0) - at.0,
    };
    velocity.0 = heading.normalize_or_zero() * SPEED;
}

fn fire(cx: &mut Think, at: &Position, target: &Target, cooldown: &mut Cooldown) {
    if cooldown.0 > 0 {
        cooldown.0 -= 1;
    } else if let Some(enemy) = target.0
        && let Some(goal) = cx.world().get::<Position>(enemy)
        && cx.resource::<TileGrid>().line_of_sight(at.0, goal.0)
    {
        let mut random = cx.random();
        cx.send(enemy, Shot { damage: random.range(DAMAGE) });
        cooldown.0 = random.range(TICKS_TO_RELOAD).cast_unsigned();
    }
}

fn walk(cx: &mut Think, at: &mut Position, velocity: &Velocity) {
    let next = at.0 + velocity.0 * DT;
    if cx.resource::<TileGrid>().can_walk(at.0, next) {
        at.0 = next;
    }
}

fn die(cx: &mut Think, id: &Id, team: &Layer, health: &Health) {
    if health.0 <= 0 {
        let mut random = cx.random();
        let draws = Vec3::new(random.unit(), random.unit(), random.unit());
        let id = Id(id.0.wrapping_add(cx.resource::<Muster>().0));
        cx.spawn(soldier(id, *team, cx.resource::<Field>().post(draws), Cooldown(0)));
        cx.despawn();
    }
}

fn hurt(shot: &Shot, health: &mut Health) {
    health.0 -= shot.damage;
}

fn checksum(snapshot: &Snapshot) -> u64 {
    let soldiers = snapshot.query::<(&Id, &Position, &Velocity, &Health, &Cooldown)>();
    sum(soldiers.map(|(id, position, velocity, health, cooldown)| {
        let body = Digest::default().int(id.0).vector(position.0).vector(velocity.0);
        body.int(health.0.cast_unsigned()).int(cooldown.0)
    }))
}
