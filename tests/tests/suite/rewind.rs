//! Lag compensation, against a client that samples the log.

use std::collections::BTreeSet;

use nextthink::prelude::*;
use nextthink::space::RewindError;
use nextthink::{Moment, WorldState};

use crate::find::{Spread, check_points, cube};
use crate::support::*;
use crate::trace::{Body, check, stirred};

/// Checks searches and traces at `moment`. `ticks` has every snapshot so far.
pub fn check_rewound(
    world: &Snapshot,
    ticks: &[WorldState],
    moment: Moment,
    spread: Spread,
    rng: &mut Rng,
) {
    let around = ticks.iter().skip(moment.tick.0 as usize).take(2);
    let findable = around.flat_map(|it| it.query::<(Entity, With<Position>, With<Layer>)>());
    let (mut points, mut bodies, log) = (Vec::new(), Vec::new(), world.log());
    for entity in findable.map(|it| it.0).collect::<BTreeSet<_>>() {
        let (Ok(Position(position)), Ok(layer)) =
            (log.series().sample(entity, moment), log.series().sample(entity, moment))
        else {
            continue;
        };
        points.push((entity, position, layer));
        bodies.extend(log.series().sample(entity, moment).map(|shape| Body {
            entity,
            position,
            layer,
            shape,
        }));
    }
    let (past, context) =
        (world.rewind(moment).unwrap(), format!("{moment:?} from {}", world.tick()));
    check_points(&past, points, spread, rng, &context);
    if rng.below(6) == 0 {
        crate::overlaps::check(&past, &bodies, rng, &context);
    }
    check(&past, &bodies, 2.0, rng, &context);
}

fn agrees_with_a_client(spread: Spread) {
    for seed in seeds(2) {
        let builder = || stirred(spread, 2.0, 2000, seed).lag_compensation().history(5).rollback(2);
        let (mut sim, rng) = (builder().build().unwrap(), &mut Rng(seed));
        let mut ticks = vec![WorldState::clone(sim.snapshot())];
        for step in 0..14 {
            if step == 9 {
                // A save has no indices, so those of its older ticks are made from the log.
                let mut file = Vec::new();
                sim.snapshot().save(&mut file).unwrap();
                sim = builder().declare::<Tag>().load(file.as_slice()).unwrap();
            }
            if rng.below(5) == 0 && sim.kept_snapshots().count() > 1 {
                ticks.pop();
                sim.rollback(Tick(ticks.len() as u64 - 1)).unwrap();
            }
            sim.world_mut().spawn((Position(spread(rng)), Layer(0), Shape::cuboid(Vec3::ONE)));
            run(&mut sim, 1);
            let world = sim.snapshot();
            ticks.push(WorldState::clone(world));
            let tick = Tick(world.tick().0.saturating_sub(rng.pick(&[1, 2, 4])));
            check_rewound(
                world,
                &ticks,
                tick.and(rng.pick(&[0.0, 0.3, 0.5, 0.999, 1.0])),
                spread,
                rng,
            );
        }
    }
}

#[test]
fn in_a_cube() {
    agrees_with_a_client(cube);
}

#[test]
fn on_flat_ground_with_positions_that_are_not_finite() {
    agrees_with_a_client(|rng| {
        cube(rng).with_z(if rng.below(100) == 0 { f32::NAN } else { 1.0 }) * 4.0
    });
}

#[derive(Message, Clone)]
struct Shoot(Moment);

#[test]
fn a_target_that_has_since_crouched_moved_and_died_is_hit_as_it_stood() {
    const STANDING: Shape = Shape::Box { min: Vec3::splat(-0.5), max: Vec3::new(0.5, 0.5, 2.0) };
    fn dodge(cx: &mut Think, at: &mut Position, shape: &mut Shape, count: &mut Count) {
        (at.0.y, count.0) = (at.0.y + 4.0, count.0 + 1);
        match cx.tick().0 {
            2 => *shape = Shape::cuboid(Vec3::ONE),
            3 => cx.despawn(),
            _ => {}
        }
    }
    fn shoot(cx: &mut Think, shot: &Shoot, diary: &mut Diary) {
        let (past, eye) = (cx.world().rewind(shot.0).unwrap(), Vec3::new(0.0, 6.0, 1.5));
        let victim = past.trace(eye, eye + Vec3::X * 20.0).first().and_then(|hit| hit.entity);
        diary.0.push(victim.map_or(0, |it| past.held::<Count>(it).unwrap().0 as u64));
    }
    on_every_crew(|builder| {
        let mut sim = builder
            .lag_compensation()
            .log::<Count>()
            .think(dodge)
            .on_message(shoot)
            .build()
            .unwrap();
        sim.world_mut().spawn((Position(Vec3::X * 10.0), Layer(0), STANDING, Count(0)));
        let shooter = sim.world_mut().spawn(Diary::default());
        run(&mut sim, 4);
        for fraction in [0.3, 0.5, 0.7] {
            sim.input_sender().send(shooter, Shoot(Tick(1).and(fraction))).unwrap();
        }
        run(&mut sim, 1);
        assert_eq!(diary(&sim, shooter), [0, 1, 0]);
        sim
    });
}

#[test]
fn many_threads_rewind_at_once_while_ticks_go_on() {
    let mut sim = stirred(cube, 2.0, 2000, 1).lag_compensation().build().unwrap();
    run(&mut sim, 8);
    let mut twin = stirred(cube, 2.0, 2000, 1).lag_compensation().build().unwrap();
    run(&mut twin, 8);
    let shots = |world: &Snapshot| -> Vec<_> {
        let rng = &mut Rng(0);
        let shot = |it: u64| {
            world.rewind(Tick(it % 8).and(0.4)).unwrap().trace(cube(rng), cube(rng)).first()
        };
        (0..200).map(shot).collect()
    };
    let (world, expected) = (sim.snapshot().clone(), shots(twin.snapshot()));
    assert!(expected.iter().flatten().count() > 20);
    std::thread::scope(|scope| {
        (0..4).for_each(|_| _ = scope.spawn(|| assert_eq!(shots(&world), expected)));
        run(&mut sim, 20);
    });
}

#[test]
fn errors_say_what_is_available() {
    let (mut sim, plain) =
        (inline().lag_compensation().history(3).build().unwrap(), inline().build().unwrap());
    run(&mut sim, 10);
    let error = |moment: Moment| sim.snapshot().rewind(moment).unwrap_err();
    assert_eq!(error(Tick(7).and(0.9)), RewindError::TooOld { wanted: Tick(7), oldest: Tick(8) });
    assert_mentions(error(Tick(0).into()), &["oldest available is tick 8"]);
    assert_eq!(
        error(Tick(10).and(0.1)),
        RewindError::TooNew { wanted: Tick(11), newest: Tick(10) }
    );
    assert!(
        [-0.1, 1.1, f32::NAN]
            .iter()
            .all(|&it| matches!(error(Tick(9).and(it)), RewindError::Fraction(_)))
    );
    assert!(
        sim.snapshot().rewind(Tick(10)).is_ok() && sim.snapshot().rewind(Tick(7).and(1.0)).is_ok()
    );
    assert_mentions(plain.snapshot().rewind(Tick(0)).unwrap_err(), &["lag_compensation"]);
}

#[test]
fn a_snapshot_that_logged_less_does_not_end_lag_compensation() {
    let mut world = World::new();
    world.spawn((Position(Vec3::ZERO), Layer(0)));
    let (plain, mut sim) =
        (inline().world(world).build().unwrap(), inline().lag_compensation().build().unwrap());
    sim.restore(plain.snapshot());
    run(&mut sim, 2);
    assert_eq!(sim.snapshot().rewind(Tick(0).and(0.5)).unwrap().find(Vec3::ZERO, 1.0).count(), 1);
}
