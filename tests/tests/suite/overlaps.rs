//! Overlapping pairs against brute force.

use nextthink::jobs::{Crew, Inline};
use nextthink::prelude::*;
use nextthink::space::{Layers, Overlaps};

use crate::support::*;
use crate::trace::{Body, gap};

/// Checks every pair of a sample of `bodies`.
pub fn check(world: &impl Space, bodies: &[Body], rng: &mut Rng, context: &str) {
    let sets = [Layers::ALL, Layer(0).into(), Layer(9).into()];
    let (first, second, mut overlaps) =
        (rng.pick(&sets[1..]) | Layer(9), rng.pick(&sets), Overlaps::default());
    let pairs = overlaps.between(world, first, second, &eager_crew(3));
    assert!(pairs.is_sorted_by(|a, b| a < b), "{context}");

    let bodies = || bodies.iter().filter(|it| it.position.is_finite());
    for a in bodies().skip(rng.below(300)).step_by(300) {
        let mut listed = 0;
        for b in bodies() {
            let is_wanted =
                |a: &Body, b: &Body| first.contains(a.layer) && second.contains(b.layer);
            let is_wanted = is_wanted(a, b) && !(is_wanted(b, a) && b.entity <= a.entity);
            let is_listed = pairs.binary_search(&(a.entity, b.entity)).is_ok();
            let ([low, high], [min, max]) = (a.shape.bounds(), b.shape.bounds());
            let offset = a.position.as_dvec3() - b.position.as_dvec3();
            let is_close = offset.length()
                <= f64::from([low, high, min, max].map(Vec3::length).iter().sum::<f32>());
            let gap = if is_wanted && is_close { gap(&a.shape, offset, &b.shape) } else { 1.0 };
            assert!(
                if is_listed { gap < 1e-5 } else { gap > -1e-5 },
                "{context}: {} and {}",
                a.entity,
                b.entity
            );
            listed += usize::from(is_listed);
        }
        assert_eq!(pairs.iter().filter(|it| it.0 == a.entity).count(), listed, "{context}");
    }
}

#[test]
fn a_pile_gives_each_pair_once() {
    let mut world = World::new();
    let pile =
        world.spawn_batch([(Position(Vec3::ONE), Layer(0), Shape::Sphere { radius: 1.0 }); 200]);
    let trigger = world.spawn((Position(Vec3::ZERO), Layer(1), Shape::cuboid(Vec3::splat(1e6))));
    world.spawn((Position(Vec3::ONE), Layer(0)));
    let (sim, mut overlaps) = (inline().world(world).build().unwrap(), Overlaps::default());
    let (world, crew) = (&**sim.snapshot(), &Crew::new(Inline));
    assert_eq!(overlaps.between(world, Layer(0), Layer(0), crew).len(), 200 * 199 / 2);
    let touched: Vec<_> = pile.iter().map(|&it| (trigger, it)).collect();
    assert_eq!(overlaps.between(world, Layer(1), Layers::ALL, crew), touched);
}
