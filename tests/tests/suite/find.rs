//! Spatial searches against brute force, while the world keeps changing.

use nextthink::prelude::*;
use nextthink::space::{Found, Layers};

use crate::support::*;

type Shape = fn(&mut Rng) -> Vec3;

const LAYERS: [Layer; 6] = [Layer(0), Layer(0), Layer(0), Layer(0), Layer(1), Layer(200)];

fn cube(rng: &mut Rng) -> Vec3 {
    Vec3::new(rng.signed(), rng.signed(), rng.signed()) * 100.0
}

/// What the think does this tick, in thousandths of the entities.
#[derive(Resource, Clone, Copy)]
struct Rates {
    nudged: usize,
    flung: usize,
    changed: usize,
}

fn simulation(shape: Shape, workers: usize) -> Simulation {
    let stir = move |cx: &mut Think, me: Entity, position: &mut Position| {
        let (rates, rng) = (*cx.resource::<Rates>(), &mut Rng(cx.random().bits()));
        if rng.below(1000) < rates.nudged {
            position.0 = position.0 * 0.98 + shape(rng) * 0.02;
        } else if rng.below(1000) < rates.flung {
            position.0 = shape(rng);
        }
        if rng.below(1000) < rates.changed {
            match rng.below(8) {
                0 => cx.despawn(),
                1 | 2 => _ = cx.spawn((Position(shape(rng)), rng.pick(&LAYERS))),
                3 => cx.insert(me, rng.pick(&LAYERS)),
                4 => cx.remove::<Layer>(me),
                5 => cx.remove::<Position>(me),
                6 => cx.insert(me, Tag),
                _ => cx.remove::<Tag>(me),
            }
        }
    };
    Simulation::builder().executor(eager_crew(workers)).think(stir).build().unwrap()
}

/// Makes edits that split, empty and merge tiles.
fn edit(world: &mut World, shape: Shape, rng: &mut Rng) {
    let all: Vec<Entity> = world.query::<Entity>().collect();
    match rng.below(8) {
        _ if all.len() < 500 => {
            world.spawn_batch((0..6000).map(|_| (Position(shape(rng)), rng.pick(&LAYERS))));
        }
        0 => all.into_iter().filter(|_| rng.below(8) > 0).for_each(|it| _ = world.despawn(it)),
        1 => {
            let cut = shape(rng).x;
            let doomed = world.query::<(Entity, &Position)>().filter(|it| it.1.0.x < cut);
            sorted(doomed.map(|it| it.0)).into_iter().for_each(|it| _ = world.despawn(it));
        }
        2 if all.len() < 7000 => {
            let crowd = shape(rng);
            world.spawn_batch((0..2500).map(|_| (Position(crowd + shape(rng) * 0.01), Layer(0))));
        }
        3 => {
            let (from, to) = (rng.pick(&LAYERS), rng.pick(&LAYERS));
            world.query_mut::<&mut Layer>().filter(|it| **it == from).for_each(|it| *it = to);
        }
        4 | 5 => {
            for _ in 0..rng.pick(&[1, 30]) {
                world.insert(rng.pick(&all), (Position(shape(rng)), rng.pick(&LAYERS))).unwrap();
            }
        }
        _ => {}
    }
}

fn check(world: &Snapshot, shape: Shape, rng: &mut Rng, context: &str) {
    let indexed = world.query::<(Entity, &Position, &Layer)>().filter(|it| it.1.0.is_finite());
    let points: Vec<_> = indexed.map(|(entity, at, layer)| (entity, at.0, *layer)).collect();
    for search in 0..12 {
        let on_a_point = !points.is_empty() && rng.below(2) == 0;
        let center =
            if on_a_point { rng.pick(&points).1 } else { shape(rng) * rng.pick(&[1.0, 1.0, 3.0]) };
        let scale =
            Some(shape(rng).distance(shape(rng))).filter(|it| it.is_finite()).unwrap_or(1.0);
        let radius = rng.pick(&[0.0, 0.01, 0.05, 0.2, 1.0]) * scale;
        let layers = rng.pick(&[
            Layers::ALL,
            Layer(0).into(),
            Layer(1) | Layer(200),
            Layers::ALL.without(Layer(1)),
        ]);
        // The first search takes in the whole index.
        let (radius, layers) =
            if search == 0 { (f32::INFINITY, Layers::ALL) } else { (radius, layers) };
        let context = format!("{context}, within {radius} of {center}");

        let measure = |&(entity, at, _): &(Entity, Vec3, Layer)| {
            let d = at - center;
            ((d.x * d.x + d.y * d.y) + d.z * d.z, entity, at)
        };
        // Not even an infinite radius reaches further than about 9e18.
        let limit = (radius * radius).min(f32::MAX / 4.0);
        let candidates = points.iter().filter(|it| layers.contains(it.2)).map(measure);
        let mut expected: Vec<_> = candidates.filter(|it| it.0 <= limit).collect();
        expected.sort_unstable_by_key(|it| (it.0.to_bits(), it.1));

        let plain = |it: Found| (it.distance_squared, it.entity, it.position);
        let find = world.find(center, radius).on(layers);
        assert_eq!(find.count(), expected.len(), "{context}");
        assert!(find.all().into_iter().map(plain).eq(expected.iter().copied()), "{context}");
        assert_eq!(find.nearest().map(plain), expected.first().copied(), "{context}");

        let (rarity, key) = (rng.pick(&[1, 3, 200]), |entity: Entity| entity.slot() % 5);
        let find = find.filter(|it| it.entity.slot() % rarity == 0).ties_by(key);
        expected.retain(|it| it.1.slot() % rarity == 0);
        expected.sort_by_key(|it| (it.0.to_bits(), key(it.1)));
        assert_eq!(find.count(), expected.len(), "{context}");
        assert!(find.all().into_iter().map(plain).eq(expected.iter().copied()), "{context}");
        assert_eq!(find.nearest().map(plain), expected.first().copied(), "{context}");
    }
}

fn agrees_with_brute_force(shape: Shape) {
    for seed in seeds(4) {
        let (mut sim, rng) = (simulation(shape, 1 + seed as usize % 3), &mut Rng(seed));
        let mut pinned = sim.snapshot().clone();
        for step in 0..40 {
            let [nudged, flung] = [[0, 0, 1, 30, 1000], [0, 0, 0, 1, 500]].map(|it| rng.pick(&it));
            let changed = rng.pick(&[0, 0, 2, 200]);
            sim.world_mut().insert_resource(Rates { nudged, flung, changed });
            edit(sim.world_mut(), shape, rng);
            run(&mut sim, 1);
            check(sim.snapshot(), shape, rng, &format!("seed {seed}, step {step}"));
            if step % 7 == 6 {
                check(&pinned, shape, rng, &format!("seed {seed}, pinned until step {step}"));
                let old = std::mem::replace(&mut pinned, sim.snapshot().clone());
                if rng.below(3) == 0 {
                    sim.restore(&old);
                }
            }
        }
    }
}

#[test]
fn in_a_cube() {
    agrees_with_brute_force(cube);
}

#[test]
fn on_a_plane() {
    agrees_with_brute_force(|rng| cube(rng).with_y(0.0));
}

#[test]
fn on_a_line() {
    agrees_with_brute_force(|rng| cube(rng) * Vec3::X);
}

#[test]
fn in_clusters() {
    agrees_with_brute_force(|rng| {
        cube(&mut Rng(rng.bits() % 5)) * 50.0 + cube(rng) * rng.pick(&[0.001, 0.1])
    });
}

#[test]
fn on_a_lattice_full_of_ties() {
    agrees_with_brute_force(|rng| (cube(rng) / 25.0).round());
}

#[test]
fn in_one_spot() {
    agrees_with_brute_force(|_| Vec3::splat(7.0));
}

#[test]
fn at_every_magnitude() {
    agrees_with_brute_force(|rng| {
        cube(rng) * rng.pick(&[1e-44, 1e-24, 1e-3, 1e6, 1e16, 1e30, 3e36])
    });
}

#[test]
fn among_positions_that_are_not_finite() {
    agrees_with_brute_force(|rng| {
        let mut position = cube(rng);
        if rng.below(3) == 0 {
            position[rng.below(3)] = rng.pick(&[f32::NAN, f32::INFINITY, f32::NEG_INFINITY]);
        }
        position
    });
}

#[test]
fn nonsense_finds_nothing() {
    let mut world = World::new();
    world.spawn_batch(
        [Vec3::ZERO, Vec3::NAN, Vec3::NEG_INFINITY].map(|it| (Position(it), Layer(0))),
    );
    let sim = inline().world(world).build().unwrap();
    for (center, radius) in [
        (Vec3::ZERO, -1.0),
        (Vec3::ZERO, f32::NAN),
        (Vec3::NAN, 1.0),
        (Vec3::MAX, 1.0),
        (Vec3::MIN, 1.0),
    ] {
        let find = sim.snapshot().find(center, radius);
        assert_eq!((find.count(), find.nearest()), (0, None), "within {radius} of {center}");
    }
}
