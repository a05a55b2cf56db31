//! A fountain of balls that rapier moves, rolled back with and without a late input.

mod physics;

use std::collections::BTreeSet;
use std::error::Error;

use nextthink::Input;
use nextthink::prelude::*;
use physics::{Ball, Impulse, Physics};

const RADIUS: f32 = 0.5;
const TICKS_A_BALL_LASTS: u64 = 90;
const PAST: Tick = Tick(100);
const PRESENT: Tick = Tick(160);

#[derive(Component, Clone)]
struct Fountain;

#[derive(Message, Clone)]
struct Kick(Vec3);

fn spout(cx: &mut Think, _: With<Fountain>, at: &Position) {
    let mut random = cx.random();
    let at = Position(at.0 + Vec3::new(random.unit(), random.unit(), 0.0));
    let end = NextThink::at(cx.tick() + TICKS_A_BALL_LASTS, pop);
    cx.spawn((at, Ball { radius: RADIUS }, Impulse(Vec3::NEG_Z), end));
}

fn pop(cx: &mut Think, _: With<Ball>) {
    cx.despawn();
}

fn take_kick(kick: &Kick, impulse: &mut Impulse) {
    impulse.0 += kick.0;
}

/// Ticks to the present, and returns the state hash of each tick.
fn catch_up(sim: &mut Simulation) -> Result<Vec<u64>, Box<dyn Error>> {
    let mut hashes = Vec::new();
    while sim.snapshot().tick() < PRESENT {
        sim.tick()?;
        let world = sim.snapshot();
        let balls = world.query::<(Entity, &Ball)>().map(|(entity, _)| entity.to_bits());
        let owners = world.resource::<Physics>().ok_or("the physics is gone")?.owners();
        let [balls, owners] =
            [balls.collect::<BTreeSet<_>>(), owners.map(Entity::to_bits).collect()];
        assert_eq!(balls, owners, "bodies follow spawns and despawns");
        hashes.push(world.state_hash()?);
    }
    Ok(hashes)
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut sim = Simulation::builder()
        .think_every(6, spout)
        .think_when_due(pop)
        .on_message(take_kick)
        .exclusive(physics::step)
        .rollback(64)
        .build()?;
    let world = sim.world_mut();
    world.insert_resource(Physics::with_floor());
    world.spawn((Fountain, Position(Vec3::Z * 4.0)));
    let football = world.spawn((Position(Vec3::Z), Ball { radius: RADIUS }, Impulse::default()));
    let place = |sim: &Simulation| sim.world().get::<Position>(football).expect("it lasts").0;

    let first_run = catch_up(&mut sim)?;
    let (unkicked, balls) = (place(&sim), sim.world().query::<&Ball>().count());
    assert_eq!(balls as u64, 1 + TICKS_A_BALL_LASTS / 6, "old balls have popped");
    assert!((unkicked.z - RADIUS).abs() < 0.1, "the football is on the floor, not at {unkicked}");
    assert!(unkicked.truncate().length() > 0.1, "other balls have pushed the football");

    sim.rollback(PAST)?;
    assert_eq!(catch_up(&mut sim)?, first_run[PAST.0 as usize..]);
    println!("{balls} balls: ticks {PAST} to {PRESENT} ran again with the same bits");

    sim.rollback(PAST)?;
    sim.pending_inputs().push(Input::new(football, Kick(Vec3::X * 20.0)));
    catch_up(&mut sim)?;
    assert!(place(&sim).x > unkicked.x + 5.0, "the late kick has sent the football away");
    println!("a late kick moved the football from {unkicked:.2} to {:.2}", place(&sim));
    Ok(())
}
