//! Traces against brute force, which measures distances instead of casting.

use nextthink::glam::DVec3;
use nextthink::prelude::*;
use nextthink::space::{Hit, Layers};

use crate::find::{Spread, cube};
use crate::support::*;

const LAYERS: [Layer; 3] = [Layer(0), Layer(0), Layer(9)];

pub struct Body {
    pub entity: Entity,
    pub position: Vec3,
    pub layer: Layer,
    pub shape: Shape,
}

pub fn bodies(world: &Snapshot) -> Vec<Body> {
    let all = world.query::<(Entity, &Position, &Layer, &Shape)>();
    all.map(|(entity, at, &layer, &shape)| Body { entity, position: at.0, layer, shape }).collect()
}

pub fn any_shape(rng: &mut Rng, size: f32) -> Shape {
    let [a, b] = [(); 2].map(|()| cube(rng) / 100.0 * size);
    let radius = rng.signed().abs() * size;
    match rng.below(5) {
        0 => Shape::Sphere { radius },
        1 => Shape::cuboid(a.abs()),
        2 => Shape::Box { min: a.min(b), max: a.max(b) },
        3 => Shape::Capsule { a: Vec3::ZERO, b: Vec3::Z * size, radius },
        _ => Shape::Capsule { a, b, radius },
    }
}

/// The least of a convex function from 0 to 1.
fn least(function: impl Fn(f64) -> f64) -> f64 {
    let (mut low, mut high) = (0.0, 1.0);
    for _ in 0..44 {
        let middle = (low + high) / 2.0;
        if function(middle) < function(middle + (high - low) * 1e-3) {
            high = middle + (high - low) * 1e-3
        } else {
            low = middle
        }
    }
    function(low).min(function(high))
}

/// How far `mover`, at `offset` from `rester`, is from it. Negative if they overlap.
pub fn gap(mover: &Shape, offset: DVec3, rester: &Shape) -> f64 {
    let wide = |it: Vec3| it.as_dvec3();
    // A box, a line and a radius.
    let parts = |shape: &Shape| match *shape {
        Shape::Sphere { radius } => ([DVec3::ZERO; 2], None, f64::from(radius)),
        Shape::Box { min, max } => ([min, max].map(wide), None, 0.0),
        Shape::Capsule { a, b, radius } => {
            ([DVec3::ZERO; 2], Some([a, b].map(wide)), radius.into())
        }
    };
    let (([low, high], own, radius), ([min, max], other, thickness)) =
        (parts(mover), parts(rester));
    let to_box = |point: DVec3| {
        let excess = (min - high - point).max(point - (max - low));
        excess.max(DVec3::ZERO).length() + excess.max_element().min(0.0)
    };
    let to_line = |point: DVec3, [a, b]: [DVec3; 2]| {
        let along = (point - a).dot(b - a) / (b - a).length_squared().max(1e-300);
        point.distance(a.lerp(b, along.clamp(0.0, 1.0)))
    };
    let cores = match (own, other) {
        (None, None) => to_box(offset),
        (Some([a, b]), None) => least(|it| to_box(offset + a.lerp(b, it))),
        (None, Some([a, b])) => least(|it| to_box(offset - a.lerp(b, it))),
        (Some([a, b]), Some(line)) => least(|it| to_line(offset + a.lerp(b, it), line)),
    };
    cores - radius - thickness
}

/// Checks a few traces through `bodies`, whose shapes are mostly of about `size`.
pub fn check(world: &impl Space, bodies: &[Body], size: f32, rng: &mut Rng, context: &str) {
    let bodies: Vec<&Body> = bodies.iter().filter(|it| it.position.is_finite()).collect();
    for _ in 0..if bodies.is_empty() { 0 } else { 8 } {
        let [a, b] = [(); 2]
            .map(|()| rng.pick(&bodies).position + cube(rng) * rng.pick(&[0.0, 0.01, 0.05]) * size);
        let (start, end) = match rng.below(6) {
            0 => (a, a),
            1 => (a, a + (b - a) * rng.pick(&Vec3::AXES)),
            2 => (a + (a - b) * 3.0, b),
            _ => (a, b),
        };
        let mover = if rng.below(2) == 0 { Shape::POINT } else { any_shape(rng, size) };
        let layers = rng.pick(&[Layers::ALL, Layer(0).into(), Layer(9).into()]);
        let (context, spared) =
            (format!("{context}, {mover:?} from {start} to {end}"), rng.pick(&bodies).entity);
        let is_wanted = |entity: &Entity| !entity.slot().is_multiple_of(7);
        let trace =
            world.trace(start, end).sweep(mover).on(layers).except(spared).filter(is_wanted);
        let hits: Vec<Hit> = trace.all().collect();
        assert!(
            hits.is_sorted_by_key(|it| (it.fraction, !it.started_in_solid, it.entity)),
            "{context}"
        );
        assert_eq!(
            (trace.first(), trace.any()),
            (hits.first().copied(), !hits.is_empty()),
            "{context}"
        );

        for hit in hits.iter().filter(|it| !it.started_in_solid).take(3) {
            let again = world.trace(hit.point, hit.point).sweep(mover);
            assert!(
                !again.filter(|&it| Some(it) == hit.entity).any(),
                "{context}: stuck at {hit:?}"
            );
        }

        let mut hits: std::collections::HashMap<_, _> = hits.iter().fold(
            Default::default(),
            |mut all: std::collections::HashMap<_, _>, hit| {
                assert!(all.insert(hit.entity.unwrap(), hit).is_none(), "{context}");
                all
            },
        );
        let line = [start, end].map(|it| it.as_dvec3());
        let candidates =
            bodies.iter().filter(|it| layers.contains(it.layer) && it.entity != spared);
        // Where thousands overlap, a sample is enough.
        let stride = 1 + hits.len() as u32 / 40;
        for body in candidates.filter(|it| is_wanted(&it.entity)) {
            let hit = hits.remove(&body.entity);
            if body.entity.slot().is_multiple_of(stride) {
                check_one(hit, &mover, line, body, &context);
            }
        }
        assert!(hits.is_empty(), "{context}: {hits:?}");
    }
}

fn check_one(hit: Option<&Hit>, mover: &Shape, line: [DVec3; 2], body: &Body, context: &str) {
    let [start, end] = line.map(|it| it - body.position.as_dvec3());
    let extent =
        |shape: &Shape| shape.bounds().map(|it| f64::from(it.length())).iter().sum::<f64>();
    let (reach, span) = (extent(mover) + extent(&body.shape), end - start);
    let closest = (-start.dot(span) / span.length_squared().max(1e-300)).clamp(0.0, 1.0);
    if hit.is_none() && (start + span * closest).length() > reach {
        return;
    }
    let context = format!("{context}, against {:?} at {}: {hit:?}", body.shape, body.position);
    let (gap_at, tolerance) =
        (|it: f64| gap(mover, start + span * it, &body.shape), (reach + span.length()) * 1e-6);
    let Some(hit) = hit else { return assert!(least(gap_at) >= -tolerance, "{context}") };
    let fraction = f64::from(hit.fraction);
    if hit.started_in_solid {
        return assert!(gap_at(0.0) <= tolerance && fraction == 0.0, "{context}");
    }
    assert!(gap_at(fraction).abs() <= tolerance, "{context}");
    assert!(least(|it| gap_at(it * fraction)) >= -tolerance, "{context}");
    assert!(
        hit.point.as_dvec3().distance(line[0] + span * fraction)
            <= tolerance + line[0].length() * 1e-6,
        "{context}"
    );
    // Only along a true normal does the gap grow as fast as one moves away.
    let away = gap(mover, start + span * fraction + hit.normal.as_dvec3() * reach, &body.shape);
    assert!((away - reach).abs() <= reach * 1e-3 + tolerance, "{context}");
}

/// A world whose entities move, come, go and change their shape. One in `giants` is huge.
pub fn stirred(spread: Spread, size: f32, giants: usize, seed: u64) -> nextthink::Builder {
    let shape = move |rng: &mut Rng| {
        let scale = if rng.below(giants) == 0 { 300.0 } else { rng.pick(&[1.0, 1.0, 0.2]) };
        any_shape(rng, size * scale)
    };
    let body = move |rng: &mut Rng| (Position(spread(rng)), rng.pick(&LAYERS), shape(rng));
    let stir = move |cx: &mut Think, me: Entity, position: &mut Position| {
        // Each tick has its own mood, from a world at rest to one in turmoil.
        let (mood, rng) = (&mut Rng(cx.tick().0 ^ seed << 32), &mut Rng(cx.random().bits()));
        if rng.below(1000) < mood.pick(&[0, 1, 100, 1000]) {
            position.0 = position.0.lerp(spread(rng), mood.pick(&[0.0005, 0.02]));
        }
        if rng.below(1000) < mood.pick(&[0, 3, 200]) {
            match rng.below(12) {
                0 => cx.despawn(),
                1 | 2 => _ = cx.spawn(body(rng)),
                3 => cx.insert(me, (rng.pick(&LAYERS), shape(rng))),
                4 | 5 => cx.insert(me, shape(rng)),
                6 => cx.remove::<Shape>(me),
                7 => cx.remove::<Layer>(me),
                8 => cx.remove::<Position>(me),
                9 => cx.insert(me, Tag),
                jump => {
                    position.0 = spread(rng);
                    if jump == 10 {
                        cx.mark_teleported();
                    }
                }
            }
        }
    };
    let (mut world, rng) = (World::new(), &mut Rng(seed));
    world.spawn_batch((0..9000).map(|_| body(rng)));
    Simulation::builder()
        .executor(eager_crew(1 + seed as usize % 3))
        .world(world)
        .seed(seed)
        .think(stir)
}

fn agrees_with_brute_force(spread: Spread, size: f32, giants: usize) {
    for seed in seeds(2) {
        let (mut sim, rng) =
            (stirred(spread, size, giants, seed).build().unwrap(), &mut Rng(!seed));
        for step in 0..10 {
            let (world, context) = (sim.snapshot(), format!("seed {seed}, step {step}"));
            check(&**world, &bodies(world), size, rng, &context);
            if step % 3 == 0
                && bodies(world).iter().any(|it| it.position.distance(Vec3::splat(7.0)) > 1.0)
            {
                crate::overlaps::check(&**world, &bodies(world), rng, &context);
            }
            crate::find::check(world, spread, rng, &context);
            run(&mut sim, 1);
        }
    }
}

#[test]
fn in_a_cube() {
    agrees_with_brute_force(cube, 2.0, usize::MAX);
}

#[test]
fn on_flat_ground() {
    agrees_with_brute_force(|rng| cube(rng).with_z(-4.0), 0.2, usize::MAX);
}

#[test]
fn in_clusters_far_from_the_origin() {
    agrees_with_brute_force(
        |rng| cube(&mut Rng(rng.bits() % 5)) * 50.0 + cube(rng) - 1e6,
        2.0,
        usize::MAX,
    );
}

#[test]
fn in_one_spot() {
    agrees_with_brute_force(|_| Vec3::splat(7.0), 1.0, usize::MAX);
}

#[test]
fn with_a_few_giants_among_the_tiny() {
    agrees_with_brute_force(cube, 0.3, 1000);
}

#[test]
fn among_positions_that_are_not_finite() {
    agrees_with_brute_force(
        |rng| {
            cube(rng) * if rng.below(50) == 0 { rng.pick(&[f32::NAN, f32::INFINITY]) } else { 1.0 }
        },
        2.0,
        usize::MAX,
    );
}

fn world_of(shapes: &[Shape]) -> Simulation {
    let mut world = World::new();
    world.spawn_batch(shapes.iter().map(|&shape| (Position(Vec3::ZERO), Layer(0), shape)));
    inline().world(world).build().unwrap()
}

#[test]
fn touching_is_not_overlapping() {
    let (ball, cube) = (Shape::Sphere { radius: 1.0 }, Shape::cuboid(Vec3::splat(2.0)));
    let pole = Shape::Capsule { a: -Vec3::Y, b: Vec3::Y, radius: 1.0 };
    for rester in [ball, cube, pole] {
        let sim = world_of(&[rester]);
        for (mover, x) in [(Shape::POINT, 1.0), (ball, 2.0), (cube, 2.0), (pole, 2.0)] {
            let first =
                |by: Vec3| sim.snapshot().trace(Vec3::X * x, Vec3::X * x + by).sweep(mover).first();
            assert_eq!(
                [Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z].map(first),
                [None; 4],
                "{mover:?} at {rester:?}"
            );
            let pushed = first(-Vec3::X).map(|it| (it.fraction, it.normal, it.started_in_solid));
            assert_eq!(pushed, Some((0.0, Vec3::X, false)), "{mover:?} at {rester:?}");
        }
    }
}

#[test]
fn a_flat_box_stops_rays() {
    let sim = world_of(&[Shape::cuboid(Vec3::new(0.0, 2.0, 2.0))]);
    let hit = sim.snapshot().trace(Vec3::X * -1.0, Vec3::X * 3.0).first().unwrap();
    assert_eq!((hit.fraction, hit.normal), (0.25, -Vec3::X));
    assert!((-1e-6..0.0).contains(&hit.point.x));
}

#[test]
fn nonsense_hits_nothing_and_extremes_end() {
    let unsound = [
        Shape::Sphere { radius: f32::NAN },
        Shape::Sphere { radius: f32::INFINITY },
        Shape::Sphere { radius: -1.0 },
        Shape::Box { min: Vec3::ONE, max: -Vec3::ONE },
        Shape::Box { min: Vec3::NAN, max: Vec3::ONE },
        Shape::Capsule { a: Vec3::NAN, b: Vec3::ONE, radius: 1.0 },
    ];
    assert!(!world_of(&unsound).snapshot().trace(-Vec3::ONE, Vec3::ONE).any());

    let sim = world_of(&[Shape::cuboid(Vec3::ONE)]);
    let world = sim.snapshot();
    assert!(unsound.iter().all(|&it| !world.trace(-Vec3::ONE, Vec3::ONE).sweep(it).any()));
    assert!(
        !world.trace(Vec3::ZERO, Vec3::NAN).any() && !world.trace(Vec3::INFINITY, Vec3::ZERO).any()
    );
    assert!(world.trace(-Vec3::X, Vec3::X * f32::MAX).any());
    assert!(
        world
            .trace(Vec3::MAX / 2.0, Vec3::MAX)
            .sweep(Shape::Box { min: Vec3::MIN, max: Vec3::MAX })
            .any()
    );
}

#[test]
fn flat_shapes_meet_within_their_plane_and_nowhere_else_in_it() {
    let plate = Shape::cuboid(Vec3::new(4.0, 4.0, 0.0));
    let sim = world_of(&[plate]);
    let across = sim.snapshot().trace(Vec3::X * -8.0, Vec3::ZERO);
    assert_eq!(
        [across, across.sweep(plate)].map(|it| it.first().map(|hit| hit.fraction)),
        [Some(0.75), Some(0.5)]
    );

    let pole =
        Shape::Capsule { a: Vec3::new(-1.0, -1.0, 0.0), b: Vec3::new(1.0, 1.0, 0.0), radius: 0.1 };
    let drop = |x: f32| {
        sim.snapshot().trace(Vec3::new(x, -x, 5.0), Vec3::new(x, -x, -5.0)).sweep(pole).any()
    };
    assert_eq!([drop(1.9), drop(2.9)], [true, false]);
}

#[test]
fn a_very_long_ray_stops_where_a_short_one_does() {
    let (sim, rng) = (world_of(&[Shape::Sphere { radius: 1.0 }]), &mut Rng(0));
    for _ in 0..200 {
        let (eye, aim) = (cube(rng).normalize() * 10.0, cube(rng) / 400.0);
        let hit = sim.snapshot().trace(eye, eye + (aim - eye) * 1e9).first().unwrap();
        assert!((hit.point.length() - 1.0).abs() < 1e-4, "{hit:?}");
    }
}

#[test]
fn a_mover_that_runs_into_a_corner_is_not_stuck_there() {
    use nextthink::space::{Terrain, TileGrid};
    let [mut walled, mut crated] = [World::new(), World::new()];
    walled.insert_resource(TileGrid::new([4, 4].into(), [Terrain::Open; 16]).unwrap());
    for side in [Vec3::X, Vec3::Y] {
        crated.spawn((Position(side * 14.0), Layer(0), Shape::cuboid(Vec3::splat(20.0))));
    }
    for world in [walled, crated] {
        let sim = inline().world(world).build().unwrap();
        for size in (1..60).map(|it| it as f32 / 70.0) {
            let mover = Shape::cuboid(Vec3::splat(size));
            let trace = |start, end| sim.snapshot().trace(start, end).sweep(mover).first();
            let stop = trace(Vec3::new(2.5, 2.5, 0.0), Vec3::new(4.5, 4.5, 0.0)).unwrap().point;
            assert!((stop.x + size / 2.0 - 4.0).abs() < 1e-5, "{stop}");
            assert_eq!(trace(stop, Vec3::new(1.0, 1.0, 0.0)), None, "{size}");
        }
    }
}
