//! A knight walks through a portal between two sections of a map, and his sword comes along.

use nextthink::glam::DVec3;
use nextthink::prelude::*;
use nextthink::worlds::{Origin, Transfer, WorldId, Worlds};

const MEADOW: WorldId = WorldId(0);
const CASTLE: WorldId = WorldId(1);

#[derive(Resource, Clone)]
struct Portal {
    x: f32,
    to: WorldId,
}

#[derive(Component, Clone)]
struct Knight {
    sword: Entity,
}

#[derive(Component, Clone)]
struct Sword;

fn walk(cx: &mut Think, me: Entity, position: &mut Position, _: &Knight) {
    position.0.x += 1.0;
    let portal = cx.world().resource::<Portal>();
    if let Some(&Portal { to, .. }) = portal.filter(|portal| position.0.x >= portal.x) {
        cx.insert(me, Transfer { to });
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let pool = nextthink::jobs::Pool::per_core()?;
    let mut worlds = Worlds::new(pool.clone());
    for id in [MEADOW, CASTLE] {
        let game = Simulation::builder().think(walk).declare::<Sword>();
        worlds.add(id, game.executor(pool.clone()).build()?)?;
    }
    worlds[CASTLE].world_mut().insert_resource(Origin(DVec3::X * 10.0));
    let meadow = worlds[MEADOW].world_mut();
    meadow.insert_resource(Portal { x: 10.0, to: CASTLE });
    let sword = meadow.spawn(Sword);
    let mut knight = meadow.spawn((Position(Vec3::ZERO), Knight { sword }));
    meadow.attach(sword, knight)?;

    for _ in 0..15 {
        worlds.tick()?;
        for moved in worlds.moves() {
            knight = *moved.outcome.as_ref().map_err(ToString::to_string)?;
            println!("{} of {} is now {knight} of {}", moved.entity, moved.from, moved.to);
        }
    }

    let castle = worlds[CASTLE].snapshot();
    let sword = castle.get::<Knight>(knight).ok_or("the knight is not in the castle")?.sword;
    assert!(worlds[MEADOW].snapshot().is_empty());
    assert_eq!(castle.get(knight), Some(&Position(Vec3::X * 5.0)));
    assert!(castle.get::<Sword>(sword).is_some() && castle.parent(sword) == Some(knight));
    Ok(())
}
