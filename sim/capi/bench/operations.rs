//! Times the typed Rust twin of each operation of `operations.c`, and prints the same lines.

use std::hint::black_box;
use std::time::Instant;

use nextthink::jobs::Pool;
use nextthink::prelude::*;
use nextthink::{Builder, Random};

const REPEATS: usize = 3;
const PICKS: usize = 10_000;
const SEARCHES: usize = 2_000;

#[derive(Component, Clone, Copy)]
struct Health(i32);
#[derive(Component, Clone, Copy)]
struct Target(Entity);
#[derive(Component, Clone, Copy)]
struct Burning(i32);
#[derive(Message, Clone, Copy)]
struct Damage(i32);

struct Scene {
    sim: Simulation,
    entities: Vec<Entity>,
    places: Vec<Vec3>,
}

fn game() -> Builder {
    Simulation::builder().executor(Pool::new(1).unwrap())
}

/// The same as `pick` in C.
fn pick(index: usize, count: usize) -> usize {
    (index as u64 * 2_654_435_761 % count as u64) as usize
}

impl Scene {
    fn new(builder: Builder, count: usize) -> Self {
        let (mut sim, mut random) = (builder.build().unwrap(), Random::new(0));
        let side = (count as f32).sqrt() * 8.0;
        let place = |_| Vec3::new(random.unit() * side, random.unit() * side, 0.0);
        let places: Vec<_> = (0..count).map(place).collect();
        let world = sim.world_mut();
        let entities = world.spawn_batch(places.iter().map(|&it| (Position(it), Health(1))));
        for (index, &entity) in entities.iter().enumerate() {
            world.insert(entity, Target(entities[pick(index + 1, count)])).unwrap();
        }
        Self { sim, entities, places }
    }

    fn tick(&mut self) {
        self.sim.tick().unwrap();
    }

    /// Prints the best time of `run`, which does `each` operations, after `prepare`.
    fn time(
        &mut self,
        name: &str,
        each: usize,
        mut prepare: impl FnMut(&mut Self),
        mut run: impl FnMut(&mut Self),
    ) {
        let once = |_| {
            prepare(self);
            let start = Instant::now();
            run(self);
            start.elapsed()
        };
        let best = (0..REPEATS).map(once).min().unwrap();
        println!("{name}\t{:.2}", best.as_secs_f64() * 1e9 / each as f64);
    }

    /// Times `operation` on entities all over the world.
    fn time_picks(
        &mut self,
        name: &str,
        each: usize,
        operation: impl Fn(&mut Simulation, Entity, Vec3),
    ) {
        let run = |scene: &mut Self| {
            for index in (0..each).map(|it| pick(it, scene.entities.len())) {
                operation(&mut scene.sim, scene.entities[index], scene.places[index]);
            }
        };
        self.time(name, each, |_| {}, run);
    }
}

fn edits(count: usize) {
    let mut scene = Scene::new(game().on_message(hurt), count);
    scene.tick();
    scene.time_picks("get", PICKS, |sim, it, _| {
        _ = black_box(sim.world().get::<Health>(it).copied())
    });
    scene.time_picks("set", PICKS, |sim, it, _| sim.world_mut().insert(it, Health(2)).unwrap());
    scene.time_picks("add and remove", PICKS, |sim, it, _| {
        sim.world_mut().insert(it, Burning(1)).unwrap();
        sim.world_mut().remove::<Burning>(it).unwrap();
    });
    scene.time_picks("spawn and despawn", PICKS, |sim, _, place| {
        let entity = sim.world_mut().spawn((Position(place), Health(1)));
        sim.world_mut().despawn(entity);
    });
    let sender = scene.sim.input_sender();
    scene.time("input", PICKS, Scene::tick, |scene| {
        (0..PICKS).for_each(|it| sender.send(scene.entities[pick(it, count)], Damage(1)).unwrap());
    });
    let reset = |scene: &mut Scene| scene.sim = game().build().unwrap();
    scene.time("spawn in bulk, an entity", count, reset, |scene| {
        scene.sim.world_mut().spawn_batch(scene.places.iter().map(|&it| (Position(it), Health(1))));
    });
}

fn reads(count: usize) {
    let mut scene = Scene::new(game().log::<Position>().rollback(2), count);
    for &entity in &scene.entities {
        scene.sim.world_mut().insert(entity, (Layer(0), Shape::Sphere { radius: 1.0 })).unwrap();
    }
    (0..3).for_each(|_| scene.tick());
    let (reader, snapshot) = (scene.sim.reader(), scene.sim.snapshot().clone());
    scene.time_picks("pin and release", PICKS, |_, _, _| drop(black_box(reader.latest())));
    scene.time_picks("snapshot get", PICKS, |_, it, _| {
        _ = black_box(snapshot.get::<Health>(it).copied())
    });
    scene.time_picks("sample", PICKS, |_, it, _| {
        black_box(snapshot.log().series::<Position>().sample(it, Tick(2).and(0.5)).unwrap());
    });
    let find = |place: Vec3| snapshot.find(place + 3.0, 24.0).on(Layer(0));
    scene.time_picks("find nearest", SEARCHES, |_, _, it| _ = black_box(find(it).nearest()));
    scene.time_picks("find 8 nearest", SEARCHES, |_, _, it| {
        find(it).closest_first().take(8).for_each(|it| _ = black_box(it))
    });
    scene.time_picks("trace", SEARCHES, |_, _, it| {
        black_box(snapshot.trace(it + Vec3::X * 2.0, it + Vec3::X * 50.0).first());
    });
    scene.time(
        "each, an entity",
        count,
        |_| {},
        |_| _ = black_box(snapshot.query::<&Health>().map(|it| it.0).sum::<i32>()),
    );
    scene.time("hash, an entity", count, |_| {}, |_| _ = black_box(snapshot.state_hash()));
    scene.time("rollback", 1, Scene::tick, |scene| scene.sim.rollback(Tick(3)).unwrap());
    let mut save = Vec::new();
    scene.time(
        "save, an entity",
        count,
        |_| {},
        |_| {
            save = Vec::new();
            snapshot.save(&mut save).unwrap();
        },
    );
    scene.time(
        "load, an entity",
        count,
        |_| {},
        |scene| scene.sim.restore(&scene.sim.read_save(&*save).unwrap()),
    );
}

fn hurt(damage: &Damage, health: &mut Health) {
    health.0 += damage.0;
}

fn wake(cx: &mut Think, health: &mut Health) {
    health.0 += 1;
    cx.think_in(10, wake);
}

/// Times ticks in which one entity in `period` thinks.
fn ticks(name: &str, (count, period): (usize, usize), builder: Builder) {
    let mut scene = Scene::new(builder, count);
    if period > 1 {
        for (index, &entity) in scene.entities.iter().enumerate() {
            let next = NextThink::at(Tick(1 + (index % period) as u64), wake);
            scene.sim.world_mut().insert(entity, next).unwrap();
        }
    }
    let ticks = (100_000 / count).max(1);
    let run = |scene: &mut Scene| (0..ticks).for_each(|_| scene.tick());
    (0..2).for_each(|_| scene.tick());
    scene.time(name, ticks * count / period, |_| {}, run);
}

fn thinks(count: usize) {
    let all = (count, 1);
    ticks("think", all, game().think(|health: &mut Health| health.0 += 1));
    ticks("think, scheduled", (count, 10), game().think_when_due(wake));
    let follow = |cx: &mut Think, health: &mut Health, target: &Target| {
        health.0 = cx.world().get::<Health>(target.0).map_or(0, |it| it.0);
    };
    ticks("think, reading another", all, game().think(follow));
    let draw = |cx: &mut Think, health: &mut Health| health.0 = cx.random().bits() as i32;
    ticks("think, drawing", all, game().think(draw));
    let attack = |cx: &mut Think, target: &Target| cx.send(target.0, Damage(1));
    ticks("think, sending to a handler", all, game().think(attack).on_message(hurt));
    ticks("think, emitting", all, game().think(|cx: &mut Think, _: &Health| cx.emit(Damage(1))));
    let replace = |cx: &mut Think, health: &Health, target: &Target| {
        cx.spawn((*health, *target));
        cx.despawn();
    };
    ticks("think, spawning and despawning", all, game().think(replace));
    let toggle = |cx: &mut Think, burning: Option<&Burning>| match burning {
        Some(_) => cx.remove::<Burning>(cx.entity()),
        None => cx.insert(cx.entity(), Burning(1)),
    };
    ticks("think, adding or removing", all, game().think(toggle));
}

fn main() {
    let count = std::env::args().nth(1).and_then(|it| it.parse().ok()).filter(|&it| it > 0);
    let count = count.expect("usage: operations ENTITIES");
    edits(count);
    reads(count);
    thinks(count);
}
