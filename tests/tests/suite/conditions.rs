//! Searches with any mix of conditions, in a level of the host's own.

use std::cell::Cell;

use nextthink::prelude::*;
use nextthink::space::{Cluster, ClusterSet, Found, Impact, Level};

use crate::find::cube;
use crate::support::*;
use crate::trace::{any_shape, stirred};

/// Eight rooms along x, with a wall at x = 0. Each sees the next, and hears the one after.
#[derive(Resource, Clone)]
struct Corridor {
    seen: [[u8; 1]; 8],
    heard: [[u8; 1]; 8],
}

fn corridor() -> Corridor {
    let sets = |reach: u32| {
        std::array::from_fn(|room| [(((1u32 << (2 * reach + 1)) - 1) << room >> reach) as u8])
    };
    Corridor { seen: sets(1), heard: sets(2) }
}

fn room(x: f32) -> u32 {
    (x / 25.0 + 4.0).clamp(0.0, 7.0) as u32
}

impl Level for Corridor {
    fn cluster_at(&self, point: Vec3) -> Option<Cluster> {
        Some(Cluster(room(point.x)))
    }

    fn any_cluster_in(&self, min: Vec3, max: Vec3, test: &mut dyn FnMut(Cluster) -> bool) -> bool {
        (room(min.x)..=room(max.x)).map(Cluster).any(test)
    }

    fn pvs(&self, from: Cluster) -> ClusterSet<'_> {
        ClusterSet::Bits(&self.seen[from.0 as usize])
    }

    fn phs(&self, from: Cluster) -> ClusterSet<'_> {
        ClusterSet::Bits(&self.heard[from.0 as usize])
    }

    fn trace(&self, start: Vec3, end: Vec3, _: &Shape) -> Option<Impact> {
        let (fraction, normal) = (start.x / (start.x - end.x), Vec3::X * start.x.signum());
        (start.x * end.x < 0.0).then_some(Impact::Enters { fraction, normal })
    }
}

#[test]
fn any_mix_of_conditions_equals_brute_force() {
    for seed in seeds(2) {
        let mut sim = stirred(cube, 4.0, 500, seed).level::<Corridor>().build().unwrap();
        sim.world_mut().insert_resource(corridor());
        run(&mut sim, 8);
        let (world, rng) = (sim.snapshot(), &mut Rng(seed));
        let all: Vec<_> = world
            .query::<(Entity, &Position, With<Layer>, Option<&Shape>, Option<&Tag>)>()
            .collect();
        let mut most_found = 0;
        for case in 0..150 {
            let [center, eye, corner, direction] = [(); 4].map(|()| cube(rng));
            let (radius, angle) =
                (rng.pick(&[40.0, 90.0, f32::INFINITY]), rng.pick(&[0.3, 2.0, 4.0]));
            let size = cube(rng).abs() * rng.pick(&[1.0, 1e30]);
            let ((min, max), spared) =
                ((corner - size, corner + size), all[rng.below(all.len())].0);
            let is_within = |rooms: u32, at: Vec3, shape: Option<&Shape>| {
                let [low, high] =
                    shape.map_or([Vec3::ZERO; 2], Shape::bounds).map(|it| room(at.x + it.x));
                (low..=high).any(|it| it.abs_diff(room(eye.x)) <= rooms)
            };
            let find =
                world.find(center, radius).in_box(min, max).in_arc(direction, angle).except(spared);
            let entities = |found: &mut dyn Iterator<Item = Found>| {
                found.map(|it| it.entity).collect::<Vec<_>>()
            };
            let (found, nearest) = match case % 3 {
                0 => {
                    let find = find.in_pvs_of(eye).with::<Shape>();
                    (entities(&mut find.closest_first()), find.nearest())
                }
                1 => {
                    let find = find.in_phs_of(eye).without::<Tag>();
                    (entities(&mut find.closest_first()), find.nearest())
                }
                _ => {
                    let find = find.in_pvs_of(eye).in_sight_of(eye);
                    (entities(&mut find.closest_first()), find.nearest())
                }
            };
            let expected = all.iter().filter(|&&(entity, &Position(at), _, shape, tag)| {
                let offset = (at - center).as_dvec3();
                at.distance_squared(center) <= radius * radius
                    && at.clamp(min, max) == at
                    && offset.normalize().dot(direction.as_dvec3().normalize()).acos()
                        <= angle.into()
                    && entity != spared
                    && match case % 3 {
                        0 => is_within(1, at, shape) && shape.is_some(),
                        1 => is_within(2, at, shape) && tag.is_none(),
                        _ => is_within(1, at, shape) && at.x * eye.x >= 0.0,
                    }
            });
            let expected =
                sorted(expected.map(|it| (it.1.0.distance_squared(center).to_bits(), it.0)));
            assert!(found.iter().eq(expected.iter().map(|it| &it.1)), "seed {seed}, case {case}");
            assert_eq!(nearest.map(|it| it.entity), found.first().copied());
            most_found = most_found.max(found.len());
        }
        assert!(most_found > 1000);
    }
}

#[test]
fn the_level_stops_traces() {
    let mut world = World::new();
    let body = |x: f32| (Position(Vec3::X * x), Layer(0), Shape::Sphere { radius: 1.0 });
    let [near, far] = [-4.0, 6.0].map(|x| Some(world.spawn(body(x))));
    world.insert_resource(corridor());
    let sim = inline().world(world).level::<Corridor>().build().unwrap();
    let trace = sim.snapshot().trace(Vec3::X * -10.0, Vec3::X * 10.0);
    assert!(trace.all().map(|it| (it.entity, it.fraction)).eq([(near, 0.25), (None, 0.5)]));
    assert!(trace.entities_only().all().map(|it| it.entity).eq([near, far]));
    let wall = trace.on(Layer(1)).first().unwrap();
    assert_eq!((wall.entity, wall.point, wall.normal), (None, Vec3::ZERO, -Vec3::X));
    assert!(trace.on(Layer(1)).any() && !trace.on(Layer(1)).entities_only().any());
}

#[test]
fn results_are_paid_for_as_they_are_taken() {
    for spread in [cube as fn(&mut Rng) -> Vec3, |_| Vec3::ONE] {
        let (mut world, rng) = (World::new(), &mut Rng(0));
        world.spawn_batch((0..20_000).map(|_| (Position(spread(rng)), Layer(0))));
        let (sim, tests) = (inline().world(world).build().unwrap(), Cell::new(0));
        let find = sim.snapshot().find(Vec3::ZERO, f32::INFINITY).filter(|_| {
            tests.set(tests.get() + 1);
            true
        });
        for mut results in [find.closest_first(), find.unsorted()] {
            let mut taken: Vec<_> = results.by_ref().take(3).collect();
            assert_eq!(tests.get(), 3);
            taken.extend(results);
            assert_eq!(
                (sorted(taken.iter().map(|it| it.entity)).len(), tests.replace(0)),
                (20_000, 20_000)
            );
        }
    }
}

#[test]
fn unsorted_results_do_not_depend_on_how_the_index_came_about() {
    let rng = &mut Rng(5);
    let bodies: Vec<_> =
        (0..9000).map(|_| (Position(cube(rng)), Layer(0), any_shape(rng, 1.0))).collect();
    let [mut at_once, mut in_steps] = [(); 2].map(|()| inline().build().unwrap());
    for (sim, step) in [(&mut at_once, 9000), (&mut in_steps, 500)] {
        for bodies in bodies.chunks(step) {
            sim.world_mut().spawn_batch(bodies.iter().copied());
            run(sim, 1);
        }
    }
    for radius in [10.0, 20.0, 24.0, 60.0] {
        let [a, b] = [&at_once, &in_steps].map(|sim| sim.snapshot().find(Vec3::ZERO, radius));
        assert!(a.unsorted().eq(b.unsorted()) && a.count() > 0);
    }
}

#[test]
fn conditions_that_make_no_sense_keep_nothing() {
    let mut world = World::new();
    world.spawn((Position(Vec3::X), Layer(0)));
    let sim = inline().world(world).build().unwrap();
    let find = sim.snapshot().find(Vec3::ZERO, f32::INFINITY);
    assert_eq!(
        find.in_arc(Vec3::X, 0.0).in_box(Vec3::X, Vec3::INFINITY).in_pvs_of(Vec3::Y).count(),
        1
    );
    let arcs = [(Vec3::ZERO, 4.0), (Vec3::NAN, 4.0), (Vec3::X, f32::NAN), (Vec3::X, -1.0)];
    assert!(
        arcs.iter().all(|&(direction, angle)| find.in_arc(direction, angle).nearest().is_none())
    );
    let boxes = [(Vec3::NAN, Vec3::MAX), (Vec3::MAX, Vec3::MIN), (Vec3::INFINITY, Vec3::INFINITY)];
    assert!(boxes.iter().all(|&(min, max)| find.in_box(min, max).closest_first().next().is_none()));
    let lost = Vec3::NAN;
    assert_eq!(
        [
            find.in_pvs_of(lost).count(),
            find.in_phs_of(lost).count(),
            find.in_sight_of(lost).count()
        ],
        [0; 3]
    );
}
