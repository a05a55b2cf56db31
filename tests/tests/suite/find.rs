//! Spatial searches against brute force, while the world keeps changing.

use nextthink::prelude::*;
use nextthink::space::{Found, Layers};

use crate::support::*;

pub type Spread = fn(&mut Rng) -> Vec3;

const LAYERS: [Layer; 6] = [Layer(0), Layer(0), Layer(0), Layer(0), Layer(1), Layer(200)];

pub fn cube(rng: &mut Rng) -> Vec3 {
    Vec3::new(rng.signed(), rng.signed(), rng.signed()) * 100.0
}

/// What the think does this tick, in thousandths of the entities.
#[derive(Resource, Clone, Copy)]
struct Rates {
    nudged: usize,
    flung: usize,
    changed: usize,
}

fn simulation(spread: Spread, workers: usize) -> Simulation {
    let stir = move |cx: &mut Think, me: Entity, position: &mut Position| {
        let (rates, rng) = (*cx.resource::<Rates>(), &mut Rng(cx.random().bits()));
        if rng.below(1000) < rates.nudged {
            position.0 = position.0 * 0.98 + spread(rng) * 0.02;
        } else if rng.below(1000) < rates.flung {
            position.0 = spread(rng);
        }
        if rng.below(1000) < rates.changed {
            match rng.below(8) {
                0 => cx.despawn(),
                1 | 2 => _ = cx.spawn((Position(spread(rng)), rng.pick(&LAYERS))),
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
fn edit(world: &mut World, spread: Spread, rng: &mut Rng) {
    let all: Vec<Entity> = world.query::<Entity>().collect();
    match rng.below(8) {
        _ if all.len() < 500 => {
            world.spawn_batch((0..6000).map(|_| (Position(spread(rng)), rng.pick(&LAYERS))));
        }
        0 => all.into_iter().filter(|_| rng.below(8) > 0).for_each(|it| _ = world.despawn(it)),
        1 => {
            let cut = spread(rng).x;
            let doomed = world.query::<(Entity, &Position)>().filter(|it| it.1.0.x < cut);
            sorted(doomed.map(|it| it.0)).into_iter().for_each(|it| _ = world.despawn(it));
        }
        2 if all.len() < 7000 => {
            let crowd = spread(rng);
            world.spawn_batch((0..2500).map(|_| (Position(crowd + spread(rng) * 0.01), Layer(0))));
        }
        3 => {
            let (from, to) = (rng.pick(&LAYERS), rng.pick(&LAYERS));
            world.query_mut::<&mut Layer>().filter(|it| **it == from).for_each(|it| *it = to);
        }
        4 | 5 => {
            for _ in 0..rng.pick(&[1, 30]) {
                world.insert(rng.pick(&all), (Position(spread(rng)), rng.pick(&LAYERS))).unwrap();
            }
        }
        _ => {}
    }
}

pub fn check(world: &Snapshot, spread: Spread, rng: &mut Rng, context: &str) {
    let indexed = world.query::<(Entity, &Position, &Layer)>();
    let points = indexed.map(|(entity, at, layer)| (entity, at.0, *layer)).collect();
    check_points(world, points, spread, rng, context);
}

pub fn check_points(
    world: &impl Space,
    mut points: Vec<(Entity, Vec3, Layer)>,
    spread: Spread,
    rng: &mut Rng,
    context: &str,
) {
    points.retain(|it| it.1.is_finite());
    for search in 0..12 {
        let on_a_point = !points.is_empty() && rng.below(2) == 0;
        let center =
            if on_a_point { rng.pick(&points).1 } else { spread(rng) * rng.pick(&[1.0, 1.0, 3.0]) };
        let scale =
            Some(spread(rng).distance(spread(rng))).filter(|it| it.is_finite()).unwrap_or(1.0);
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
        assert!(find.closest_first().map(plain).eq(expected.iter().copied()), "{context}");
        assert_eq!(
            sorted(find.unsorted().map(|it| it.entity)),
            sorted(expected.iter().map(|it| it.1)),
            "{context}"
        );
        assert_eq!(find.nearest().map(plain), expected.first().copied(), "{context}");

        let refused = expected.first().map(|it| it.1);
        let second =
            world.find(center, radius).on(Layer(0)).filter(|it| Some(it.entity) != refused);
        assert_eq!(second.nearest(), second.closest_first().next(), "{context}");

        let (rarity, key) = (rng.pick(&[1, 3, 200]), |entity: Entity| entity.slot() % 5);
        let find = find.filter(|it| it.entity.slot() % rarity == 0).ties_by(key);
        expected.retain(|it| it.1.slot() % rarity == 0);
        expected.sort_by_key(|it| (it.0.to_bits(), key(it.1)));
        assert_eq!(find.count(), expected.len(), "{context}");
        assert!(find.closest_first().map(plain).eq(expected.iter().copied()), "{context}");
        assert_eq!(
            sorted(find.unsorted().map(|it| it.entity)),
            sorted(expected.iter().map(|it| it.1)),
            "{context}"
        );
        assert_eq!(find.nearest().map(plain), expected.first().copied(), "{context}");
    }
}

fn agrees_with_brute_force(spread: Spread) {
    for seed in seeds(4) {
        let (mut sim, rng) = (simulation(spread, 1 + seed as usize % 3), &mut Rng(seed));
        let mut pinned = sim.snapshot().clone();
        for step in 0..40 {
            let [nudged, flung] = [[0, 0, 1, 30, 1000], [0, 0, 0, 1, 500]].map(|it| rng.pick(&it));
            let changed = rng.pick(&[0, 0, 2, 200]);
            sim.world_mut().insert_resource(Rates { nudged, flung, changed });
            edit(sim.world_mut(), spread, rng);
            run(&mut sim, 1);
            check(sim.snapshot(), spread, rng, &format!("seed {seed}, step {step}"));
            if step % 7 == 6 {
                check(&pinned, spread, rng, &format!("seed {seed}, pinned until step {step}"));
                let old = std::mem::replace(&mut pinned, sim.snapshot().clone());
                if rng.below(3) == 0 {
                    sim.restore(&old);
                }
            }
        }
    }
}

/// Many tiles whose points creep at `speed`, so that they are followed for several ticks between
/// sortings, with a few births and deaths to splice in.
fn agrees_while_drifting(spread: Spread, speed: Vec3) {
    let drift = move |cx: &mut Think, me: Entity, position: &mut Position| {
        let (rates, rng) = (*cx.resource::<Rates>(), &mut Rng(cx.random().bits()));
        if me.slot() as usize % 1000 < rates.nudged {
            position.0 += (cube(&mut Rng(me.to_bits())) / 70.0).round() * speed;
        }
        if rng.below(4000) < rates.changed {
            match rng.below(4) {
                0 => cx.despawn(),
                1 => _ = cx.spawn((Position(spread(rng)), rng.pick(&LAYERS))),
                2 => cx.insert(me, rng.pick(&LAYERS)),
                _ => cx.insert(me, Tag),
            }
        }
    };
    for seed in seeds(1) {
        let (mut world, rng) = (World::new(), &mut Rng(seed));
        world.spawn_batch((0..18_000).map(|_| (Position(spread(rng)), rng.pick(&LAYERS))));
        let builder = Simulation::builder().executor(eager_crew(1 + seed as usize % 3));
        let mut sim = builder.world(world).seed(seed).think(drift).build().unwrap();
        for step in 0..48 {
            let (nudged, changed) = (rng.pick(&[0, 1, 1000, 1000]), rng.pick(&[0, 1, 20]));
            sim.world_mut().insert_resource(Rates { nudged, flung: 0, changed });
            run(&mut sim, 1);
            let (world, context) = (sim.snapshot(), format!("seed {seed}, step {step}"));
            if step % 8 == 7 {
                check(world, spread, rng, &context);
            }
            check_close_up(world, rng, &context);
        }
    }
}

/// Searches that just reach a point, which is where a point that has left its cell gets missed.
fn check_close_up(world: &Snapshot, rng: &mut Rng, context: &str) {
    let on_layer = world.query::<(Entity, &Position, &Layer)>().filter(|it| *it.2 == Layer(0));
    let points: Vec<_> = on_layer.map(|(entity, at, _)| (entity, at.0)).collect();
    for &(entity, at) in points.iter().skip(rng.below(16)).step_by(16) {
        assert!(world.find(at, 0.0).unsorted().any(|it| it.entity == entity), "{context}");
    }
    for _ in 0..40 {
        let center = rng.pick(&points).1.midpoint(rng.pick(&points).1);
        let measure = |&(entity, at): &(Entity, Vec3)| {
            let d = at - center;
            (((d.x * d.x + d.y * d.y) + d.z * d.z).to_bits(), entity)
        };
        let found = world.find(center, f32::INFINITY).on(Layer(0)).nearest();
        let found = found.map(|it| (it.distance_squared.to_bits(), it.entity));
        assert_eq!(found, points.iter().map(measure).min(), "{context}, from {center}");
    }
}

#[test]
fn drifting_in_a_cube() {
    agrees_while_drifting(cube, Vec3::splat(0.2));
}

#[test]
fn drifting_on_flat_ground() {
    agrees_while_drifting(|rng| cube(rng).with_y(3.0), Vec3::new(0.05, 0.0, 0.05));
}

#[test]
fn drifting_in_steps_that_keep_exact_ties() {
    agrees_while_drifting(
        |rng| (cube(rng) / 2.0).round().with_z(0.0),
        Vec3::new(1.0, 1.0, 0.0) / 32.0,
    );
}

#[test]
fn drifting_far_from_the_origin() {
    // Out here, a step is the smallest that a coordinate can take.
    agrees_while_drifting(|rng| cube(rng) + Vec3::new(3e6, -3e6, 0.0), Vec3::splat(0.25));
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

#[test]
fn movers_in_one_corner_refresh_only_their_own_tiles() {
    let walk = |position: &mut Position, _: With<Tag>| position.0.x += 0.01;
    let mut sim = inline().think(walk).build().unwrap();
    let spot = |n: u32| Position(Vec3::new((n % 400) as f32, (n / 400) as f32, 0.0));
    sim.world_mut().spawn_batch((0..160_000).map(|n| (spot(n), Layer(0))));
    sim.world_mut().spawn_batch((0..300).map(|n| (spot(n % 20 + n / 20 * 400), Layer(0), Tag)));
    run(&mut sim, 3);
    // Each tile that is refreshed is a job, and the layer has over 64.
    let most_jobs = sim.stats().batches.iter().map(Vec::len).max();
    assert!(most_jobs < Some(8), "{most_jobs:?}");
}
