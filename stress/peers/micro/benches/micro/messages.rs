//! Every entity hits another, picked at random, on one thread.
//!
//! nextthink delivers only within a tick, so its time includes copying the column and publishing.

use divan::Bencher;

use crate::components::Health;
use crate::engine::{Bevy, Engine, Hecs, Nextthink};

const ENTITIES: u32 = 100_000;

/// Pairs each entity with its target. Everyone is hit once, in an order unrelated to the rows.
fn duels<H: Copy>(entities: &[H]) -> impl Iterator<Item = (H, H)> {
    let mut targets = entities.to_vec();
    fastrand::Rng::with_seed(2).shuffle(&mut targets);
    entities.iter().copied().zip(targets)
}

fn hurt(health: &mut Health, damage: u32) {
    health.0 = health.0.wrapping_sub(damage);
}

/// `round` delivers every hit, and returns the health of any one fixed entity.
fn measure(bencher: Bencher, mut round: impl FnMut() -> Option<Health>) {
    let [before, after] = [round(), round()].map(|health| health.unwrap().0);
    assert_eq!(before.wrapping_sub(after), 1, "each round lands one hit on each entity");
    bencher.counter(ENTITIES).bench_local(round);
}

#[divan::bench]
fn nextthink(bencher: Bencher) {
    use nextthink::prelude::*;

    #[derive(Component, Clone)]
    struct Target(Entity);
    #[derive(Message, Clone)]
    struct Hit(u32);

    let (Nextthink(mut world), entities) = Nextthink::populated(ENTITIES);
    duels(&entities).for_each(|(from, to)| world.insert(from, (Target(to),)).unwrap());
    let mut sim = Simulation::builder()
        .world(world)
        .think(|cx: &mut Think, target: &Target| cx.send(target.0, Hit(1)))
        .on_message(|hit: &Hit, health: &mut Health| hurt(health, hit.0))
        .executor(nextthink::jobs::Inline)
        .build()
        .unwrap();
    measure(bencher, || {
        sim.tick().unwrap();
        sim.world().get(entities[0]).copied()
    });
}

/// hecs has no messages, so hits go in a `Vec` and are applied by handle.
#[divan::bench]
fn hecs(bencher: Bencher) {
    struct Target(hecs::Entity);

    let (Hecs(mut world), entities) = Hecs::populated(ENTITIES);
    duels(&entities).for_each(|(from, to)| world.insert_one(from, Target(to)).unwrap());
    let mut hits = Vec::new();
    measure(bencher, || {
        hits.extend(world.query_mut::<&Target>().into_iter().map(|target| (target.0, 1)));
        let mut healths = world.view_mut::<&mut Health>();
        hits.drain(..).for_each(|(target, damage)| hurt(healths.get_mut(target).unwrap(), damage));
        healths.get_mut(entities[0]).copied()
    });
}

#[divan::bench]
fn bevy(bencher: Bencher) {
    use bevy_ecs::prelude::*;

    #[derive(Component)]
    struct Target(Entity);
    #[derive(Message)]
    struct Hit(Entity, u32);

    let (Bevy(mut world), entities) = Bevy::populated(ENTITIES);
    duels(&entities).for_each(|(from, to)| _ = world.entity_mut(from).insert(Target(to)));
    world.init_resource::<Messages<Hit>>();
    let send = world.register_system(|targets: Query<&Target>, mut hits: MessageWriter<Hit>| {
        hits.write_batch(targets.iter().map(|target| Hit(target.0, 1)));
    });
    let apply =
        world.register_system(|mut hits: MessageReader<Hit>, mut healths: Query<&mut Health>| {
            hits.read().for_each(|hit| hurt(&mut healths.get_mut(hit.0).unwrap(), hit.1));
        });
    measure(bencher, || {
        world.run_system(send).unwrap();
        world.run_system(apply).unwrap();
        world.resource_mut::<Messages<Hit>>().update();
        world.get(entities[0]).copied()
    });
}
