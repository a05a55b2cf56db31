//! What the host does between ticks. It depends on the world and the random stream alone, so a
//! simulation and its twin get the same.

use nextthink::Random;
use nextthink::prelude::*;

use super::faults::Cursed;
use super::game::{Id, Ledger, Link, Pay, Poke, Purse, Weather, critter, spot, trader};
use super::pick;
use super::token::Token;
use super::tried::Tried;
use super::violation::{Violation, ensure};

/// Above this many entities, the population is made to fall.
const CROWD: usize = 20_000;

pub fn first_world(random: &mut Random, now: Tick) -> World {
    let mut world = World::new();
    world.insert_resource(Ledger(0));
    world.insert_resource(Weather::default());
    add_critters(&mut world, random, now, 9000);
    let traders = pick(random, &[50, 1000, 5000]);
    add_traders(&mut world, random, now, traders);
    change_weather(&mut world, random);
    world
}

pub fn meddle(
    sim: &mut Simulation,
    random: &mut Random,
    tried: &mut Tried,
) -> Result<(), Violation> {
    // A tick without edits takes another path through the engine.
    if random.chance(0.5) && sim.world().len() < 3 * CROWD {
        return Ok(());
    }
    let (now, inputs, world) = (sim.snapshot().tick(), sim.input_sender(), sim.world_mut());
    tried.add("host: ticks with edits", 1);
    let critters: Vec<Entity> = world.query::<(Entity, &Link)>().map(|it| it.0).collect();
    if critters.len() < 200 {
        let count = pick(random, &[200, 9000]);
        add_critters(world, random, now, count);
    } else if world.len() > CROWD && random.chance(0.3) || random.chance(0.02) {
        // Scattered survivors leave chunks sparse; a run of deaths leaves them empty.
        let (is_scattered, kept) = (random.chance(0.5), pick(random, &[0.002, 0.05, 0.3]));
        for (row, &entity) in critters.iter().enumerate() {
            let draw =
                if is_scattered { random.unit() } else { row as f32 / critters.len() as f32 };
            ensure!(draw < kept || world.despawn(entity), "{entity} is listed but not alive");
        }
        tried.add("host: mass despawns", 1);
    } else if world.len() < CROWD && random.chance(0.04) {
        let count = pick(random, &[15_000, 30_000, 60_000]);
        add_critters(world, random, now, count);
        tried.add("host: spikes", 1);
    }
    if world.len() > CROWD || random.chance(0.2) {
        change_weather(world, random);
    }

    let links: Vec<Link> = world.query::<&Link>().copied().collect();
    for _ in 0..pick(random, &[0, 3, 100]).min(links.len()) {
        let Link { to: Some(entity), id, .. } = pick(random, &links) else { continue };
        let was_alive = world.contains(entity);
        let is_found = match random.range(0..4) {
            0 => world.despawn(entity),
            1 => world.insert(entity, Token::new(id.0)).is_ok(),
            2 => world.get_mut(entity).map(|at: &mut Position| at.0 = spot(random)).is_some(),
            _ => {
                inputs.send(entity, Poke(Token::new(id.0)))?;
                world.remove::<Token>(entity).is_some() || was_alive
            }
        };
        ensure!(is_found == was_alive, "an edit and `contains` disagree about {entity}");
        tried.add(
            if was_alive { "host: edits of the living" } else { "host: edits of the dead" },
            1,
        );
    }

    let traders: Vec<Entity> = world.query::<(Entity, &Purse)>().map(|it| it.0).collect();
    let (leaver, payee) = (pick(random, &traders), pick(random, &traders));
    if leaver != payee {
        let coins = world.get::<Purse>(leaver).ok_or("a listed trader has no purse")?.coins;
        world.despawn(leaver);
        inputs.send(payee, Pay(coins))?;
        add_traders(world, random, now, 1);
        tried.add("host: payments by input", 1);
    }
    Ok(())
}

/// Returns the entities that will panic in the next tick, in order.
pub fn curse(sim: &mut Simulation, random: &mut Random) -> Result<Vec<Entity>, Violation> {
    if !random.chance(0.1) {
        return Ok(Vec::new());
    }
    let (world, share) = (sim.world_mut(), pick(random, &[0.0003, 0.003, 0.05]));
    let critters = world.query::<(Entity, &Link)>().map(|it| it.0);
    let mut cursed: Vec<Entity> = critters.filter(|_| random.chance(share)).collect();
    for &entity in &cursed {
        world.insert(entity, pick(random, &[Cursed::InThink, Cursed::InHandler]))?;
    }
    cursed.sort_unstable();
    Ok(cursed)
}

fn add_critters(world: &mut World, random: &mut Random, now: Tick, count: usize) {
    world.spawn_batch((0..count).map(|_| {
        let id = Id(random.bits());
        critter(random, now, id, Link::NONE)
    }));
}

fn add_traders(world: &mut World, random: &mut Random, now: Tick, count: u64) {
    const COINS: u64 = 100;
    world.spawn_batch((0..count).map(|_| trader(random, now, COINS)));
    world.resource_mut::<Ledger>().expect("the first world has one").0 += count * COINS;
}

fn change_weather(world: &mut World, random: &mut Random) {
    let churn = pick(random, &[0.0005, 0.01, 0.05, 0.2]);
    world.insert_resource(Weather {
        birth: churn * if world.len() > CROWD { 0.5 } else { 1.15 },
        death: churn,
        meddling: pick(random, &[0.001, 0.03, 0.3]),
        motion: pick(random, &[0.0, 0.02, 1.0]),
    });
}
