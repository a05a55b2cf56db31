//! The interpolation log.

use std::collections::BTreeMap;

use nextthink::InterpolateError;
use nextthink::prelude::*;

use crate::support::*;

fn at(x: f32) -> Position {
    Position(Vec3::new(x, 0.1, -1e-7))
}

/// Tagged entities move by 4 a tick, and jump in tick 3.
fn simulation(history: usize) -> Simulation {
    fn advance(cx: &mut Think, position: &mut Position, _: With<Tag>) {
        position.0.x += 4.0;
        if cx.tick() == Tick(3) {
            cx.mark_teleported();
        }
    }

    inline().think(advance).log::<Position>().history(history).build().unwrap()
}

fn between(
    sim: &Simulation,
    entity: Entity,
    from: u64,
    to: u64,
    t: f32,
) -> Result<Position, InterpolateError> {
    sim.snapshot().log().interpolate(entity, Tick(from), Tick(to), t)
}

#[test]
fn old_ticks_are_evicted_but_not_from_a_pinned_snapshot() {
    let mut sim = simulation(3);
    let entity = sim.world_mut().spawn((at(0.0), Tag));
    run(&mut sim, 5);
    let pinned = sim.snapshot().clone();
    run(&mut sim, 10);
    assert_eq!(sim.snapshot().log().span(), Some(Tick(13)..=Tick(15)));
    let held = [2, 3, 5, 6, u64::MAX].map(|tick| pinned.log().locate(Tick(tick), entity).copied());
    assert_eq!(held, [None, Some(at(12.0)), Some(at(20.0)), None, None]);
}

#[test]
fn the_owners_of_a_slot_are_not_mixed_up() {
    let mut sim = simulation(8);
    let old = sim.world_mut().spawn(at(1.0));
    run(&mut sim, 1);
    sim.world_mut().despawn(old);
    let new = sim.world_mut().spawn(at(9.0));
    run(&mut sim, 1);
    assert_eq!(old.slot(), new.slot());
    assert_eq!([old, new].map(|it| between(&sim, it, 1, 2, 0.5)), [Ok(at(1.0)), Ok(at(9.0))]);
}

#[test]
fn values_blend_except_across_a_teleport() {
    let mut sim = simulation(8);
    let entity = sim.world_mut().spawn((at(0.0), Tag));
    run(&mut sim, 4);
    sim.world_mut().mark_teleported(entity);
    run(&mut sim, 1);
    for (from, to, t, x) in [
        (1, 2, 0.25, 5.0),
        (2, 1, 0.25, 7.0),
        (3, 4, 0.5, 14.0),
        (2, 3, 0.99, 8.0),
        (2, 3, 1.0, 12.0),
        (3, 2, 0.01, 8.0),
        (1, 4, 0.5, 4.0),
        (4, 5, 0.5, 16.0),
    ] {
        assert_eq!(between(&sim, entity, from, to, t), Ok(at(x)), "{t} from {from} to {to}");
    }
}

#[test]
fn resting_values_are_exact_and_shared() {
    let mut sim = simulation(4);
    let entity = sim.world_mut().spawn(at(0.3));
    sim.world_mut().spawn((at(0.0), Tag));
    run(&mut sim, 20);
    assert_eq!(between(&sim, entity, 17, 20, 0.37), Ok(at(0.3)));
    let [old, new] =
        [17, 20].map(|tick| sim.snapshot().log().locate::<Position>(Tick(tick), entity).unwrap());
    assert!(std::ptr::eq(old, new));
}

#[test]
fn failures_say_why() {
    let (mut sim, mut unlogged) = (simulation(2), inline().build().unwrap());
    let entity = sim.world_mut().spawn(at(0.0));
    unlogged.world_mut().spawn(at(0.0));
    run(&mut sim, 5);
    run(&mut unlogged, 5);
    assert_eq!(
        between(&sim, entity, 1, 2, 0.5),
        Err(InterpolateError::NoRecord(entity, Tick(1), Tick(2)))
    );
    assert!(matches!(
        between(&sim, entity, 4, 5, f32::NAN),
        Err(InterpolateError::NonFiniteFraction(_))
    ));
    assert_mentions(
        between(&unlogged, entity, 4, 5, 0.5).unwrap_err(),
        &["Position", "not logged"],
    );
}

#[test]
fn the_log_equals_a_map_for_each_tick() {
    for seed in seeds(3) {
        let (depth, rng) = (1 + seed as usize * 3 % 7, &mut Rng(seed));
        let mut sim = crate::trace::stirred(crate::find::cube, 1.0, 1000, seed)
            .log::<Position>()
            .history(depth)
            .build()
            .unwrap();
        let mut model: Vec<(BTreeMap<Entity, Position>, Vec<Entity>)> = Vec::new();
        for now in 0..16 {
            let (world, log) = (sim.snapshot(), sim.snapshot().log());
            let positions = world.query::<(Entity, &Position)>().map(|(entity, at)| (entity, *at));
            model.push((positions.collect(), world.commit_record().teleported.clone()));
            let oldest = model.len().saturating_sub(depth);
            assert_eq!(
                (log.span(), log.tick_count()),
                (Some(Tick(oldest as u64)..=Tick(now)), model.len() - oldest)
            );

            let tick = rng.below(model.len());
            let (moment, mut samples) = (Tick(tick as u64).and(0.25), Vec::new());
            assert_eq!(log.has_tick(moment.tick), tick >= oldest);
            assert_eq!(
                log.series::<Position>().sample_all(moment, &mut samples).is_ok(),
                tick >= oldest
            );
            let ((from, _), (to, jumped)) =
                (&model[tick], model.get(tick + 1).unwrap_or(&model[tick]));
            let mut expected = to.clone();
            for (&entity, a) in from {
                assert_eq!(log.locate(moment.tick, entity), Some(a).filter(|_| tick >= oldest));
                let b = to.get(&entity).filter(|_| !jumped.contains(&entity));
                expected.insert(entity, b.map_or(*a, |b| Position(a.0 + (b.0 - a.0) * 0.25)));
            }
            if tick >= oldest {
                samples.sort_by_key(|it| it.0);
                assert!(samples.into_iter().eq(expected), "seed {seed}, tick {tick} of {now}");
            }
            run(&mut sim, 1);
        }
    }
}
