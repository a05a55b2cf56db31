//! Resources that many thinks feed at once.

use nextthink::Builder;
use nextthink::prelude::*;

use crate::support::*;

#[derive(Resource, Clone, Copy, Debug, PartialEq)]
struct Mass(f32);

fn weigh(cx: &mut Think, count: &Count) {
    // Sums of these depend on their order.
    let mass = cx.random().unit() * 10f32.powi((count.0 % 7) as i32);
    cx.feed(Mass(mass));
    cx.feed(Score(1));
}

fn game(builder: Builder) -> Builder {
    let builder = builder.think(weigh).accumulate(Mass(0.0), |sum, part| sum.0 += part.0);
    builder.reduce(Score(100), |sum, part| sum.0 += part.0)
}

fn weighed(builder: Builder) -> Simulation {
    let mut sim = game(builder).build().unwrap();
    sim.world_mut().spawn_batch((0..20_000).map(Count));
    run(&mut sim, 6);
    sim
}

#[test]
fn a_reduction_starts_afresh_each_tick_and_a_total_does_not() {
    let mut sim = game(inline()).self_check().build().unwrap();
    assert_eq!(sim.snapshot().resource(), Some(&Score(100)));
    let entities = sim.world_mut().spawn_batch((0..5_000).map(Count));
    run(&mut sim, 2);
    assert_eq!(sim.snapshot().resource(), Some(&Score(5_100)));

    let mass = *sim.snapshot().resource::<Mass>().unwrap();
    entities.iter().for_each(|&it| _ = sim.world_mut().despawn(it));
    run(&mut sim, 1);
    assert_eq!((sim.snapshot().resource(), mass.0 > 0.0), (Some(&Score(100)), true));
    assert_eq!(sim.snapshot().resource(), Some(&mass));
}

#[test]
fn float_sums_are_the_same_on_any_crew_and_after_a_save_or_rollback() {
    on_every_crew(weighed);
    assert_resumes(&mut weighed(inline().rollback(3)), 3, game);
}

#[test]
fn mistakes_are_named() {
    let mut sim = inline().think(weigh).build().unwrap();
    sim.world_mut().spawn(Count(0));
    assert_mentions(sim.tick().unwrap_err(), &["`Mass`", "Builder::reduce"]);
    let twice = game(inline()).reduce(Mass(0.0), |_, _| {});
    assert_mentions(twice.build().unwrap_err(), &["reduction", "`Mass`", "twice"]);
}
