//! Searches and traces in steady use.

use nextthink::Random;
use nextthink::jobs::{Crew, Inline};
use nextthink::prelude::*;
use nextthink::space::{Overlaps, Terrain, TileGrid};

use crate::heap::allocations;

/// Asks in every way, and returns the number of answers.
fn ask(world: &impl Space, overlaps: &mut Overlaps, crew: &Crew) -> usize {
    let (eye, far) = (Vec3::new(50.0, 50.0, 0.0), Vec3::new(70.0, 55.0, 0.0));
    let find = world.find(eye, f32::INFINITY);
    let narrow = find.in_arc(Vec3::X, 0.1).in_pvs_of(eye).in_phs_of(eye).in_sight_of(eye);
    let trace =
        world.trace(eye, far).sweep(Shape::Capsule { a: -Vec3::Z, b: Vec3::Z, radius: 0.1 });
    let counts = [
        find.closest_first().take(2000).count(),
        world.find(eye, 5.0).unsorted().count(),
        world.find(eye, 15.0).unsorted().count(),
        narrow.nearest().iter().count(),
        trace.all().count(),
        overlaps.between(world, Layer(0), Layer(0), crew).len(),
    ];
    assert!(!counts.contains(&0), "{counts:?}");
    counts.iter().sum()
}

#[test]
fn searches_and_traces_allocate_nothing() {
    let (mut world, mut random) = (World::new(), Random::new(1));
    world.insert_resource(TileGrid::new([100; 2].into(), [Terrain::Open; 10_000]).unwrap());
    let place = |_| Position(Vec3::new(random.unit(), random.unit(), 0.0) * 100.0);
    world.spawn_batch(
        (0..10_000).map(place).map(|at| (at, Layer(0), Shape::Sphere { radius: 0.2 })),
    );
    let builder = Simulation::builder().executor(Inline).world(world).lag_compensation();
    let mut sim = builder.think(|at: &mut Position| at.0.x += 0.1).build().unwrap();
    sim.tick().unwrap();

    let (world, mut overlaps) = (&**sim.snapshot(), Overlaps::default());
    let mut both = || {
        let past = world.rewind(Tick(0).and(0.5)).unwrap();
        ask(world, &mut overlaps, sim.crew()) + ask(&past, &mut overlaps, sim.crew())
    };
    let (answers, before) = (both(), allocations());
    assert_eq!((both(), allocations()), (answers, before));
}
