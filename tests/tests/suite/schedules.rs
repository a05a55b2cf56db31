//! Thinks that an entity schedules for itself.

use nextthink::prelude::*;

use crate::support::*;

fn ring(cx: &mut Think, diary: &mut Diary) {
    diary.0.push(cx.tick().0);
}

fn sleeper(sim: &mut Simulation, tick: u64) -> Entity {
    sim.world_mut().spawn((Diary::default(), NextThink::at(Tick(tick), ring)))
}

#[test]
fn a_think_runs_once_at_its_deadline_however_far() {
    let mut sim = inline().think_when_due(ring).build().unwrap();
    let deadlines = [0, 1, 2, 100, 32_766, 32_767, 32_768, 32_769, 65_535, 65_536, 65_537, 66_000];
    let together = deadlines.map(|tick| sleeper(&mut sim, tick));
    // In a chunk of its own, nothing wakes it early to look at its deadline again.
    let alone = deadlines.map(|tick| sleeper(&mut sim, tick));
    alone.iter().enumerate().for_each(|(at, &it)| set_apart(sim.world_mut(), it, at + 1));
    let never = sleeper(&mut sim, (1 << 32) + 5);
    run(&mut sim, 66_010);
    for (entity, tick) in together.into_iter().chain(alone).zip(deadlines.iter().cycle()) {
        assert_eq!(diary(&sim, entity), [*tick.max(&1)]);
        assert_eq!(sim.snapshot().get::<NextThink>(entity).unwrap().due(), None);
    }
    assert_eq!(diary(&sim, never), [0; 0]);
}

#[test]
fn a_think_can_schedule_itself_and_others() {
    fn wind_up(cx: &mut Think, diary: &mut Diary) {
        ring(cx, diary);
        match diary.0.len() {
            1 => cx.think_in(0, wind_up),
            2 => cx.think_in(5, "wind_up"),
            _ => cx.think_in(2, ring),
        }
    }

    let mut sim = inline().think_when_due(wind_up).think_when_due(ring).build().unwrap();
    let entity = sim.world_mut().spawn((Diary::default(), NextThink::at(Tick(2), wind_up)));
    run(&mut sim, 20);
    assert_eq!(diary(&sim, entity), [2, 3, 8, 10]);
}

#[test]
fn handlers_reschedule_and_cancel() {
    fn set_alarm(cx: &mut Think, delay: &Note) {
        if delay.0 == 0 { cx.cancel_think() } else { cx.think_in(delay.0, ring) }
    }

    let mut sim = inline().think_when_due(ring).on_message(set_alarm).build().unwrap();
    let cases: [(Option<u64>, &[u64], &[u64]); 8] = [
        (Some(1), &[0], &[]),
        (Some(1), &[3], &[4]),
        (Some(9), &[2], &[3]),
        (Some(9), &[2, 0], &[]),
        (Some(9), &[u64::MAX], &[]),
        (None, &[2, 4], &[5]),
        (None, &[2, 0], &[]),
        (None, &[0, 2], &[3]),
    ];
    let entities = cases.map(|(deadline, delays, _)| {
        let entity = match deadline {
            Some(tick) => sleeper(&mut sim, tick),
            None => sim.world_mut().spawn(Diary::default()),
        };
        delays.iter().for_each(|&it| sim.input_sender().send(entity, Note(it)).unwrap());
        entity
    });
    run(&mut sim, 12);
    assert_eq!(entities.map(|it| diary(&sim, it)), cases.map(|case| case.2));
}

#[test]
fn an_earlier_think_cancels_one_due_in_the_same_tick() {
    fn veto(cx: &mut Think, _: With<Tag>) {
        cx.cancel_think();
    }

    for (builder, expected) in [
        (inline().think(veto).think_when_due(ring), &[][..]),
        (inline().think(veto).stage().think_when_due(ring), &[]),
        (inline().think_when_due(ring).think(veto), &[1]),
    ] {
        let mut sim = builder.build().unwrap();
        let [vetoed, spared] = [1, 2].map(|tick| sleeper(&mut sim, tick));
        sim.world_mut().insert(vetoed, Tag).unwrap();
        run(&mut sim, 3);
        assert_eq!([diary(&sim, vetoed), diary(&sim, spared)], [expected, &[2]]);
    }
}

#[test]
fn scheduled_thinks_run_in_their_own_stage() {
    fn early(cx: &mut Think) {
        cx.think_in(2, late);
    }

    fn late(cx: &mut Think, me: Entity, diary: &mut Diary) {
        diary.0.push(cx.world().get::<Count>(me).unwrap().0 as u64);
        cx.think_in(1, early);
    }

    let builder = inline().think(count_up).think_when_due(early).stage().think_when_due(late);
    let mut sim = builder.build().unwrap();
    let entity = sim.world_mut().spawn((Count(0), Diary::default(), NextThink::at(Tick(1), early)));
    run(&mut sim, 10);
    assert_eq!(diary(&sim, entity), [3, 6, 9]);
}

#[test]
fn a_think_whose_components_are_missing_is_counted_and_dropped() {
    let mut sim = inline().think_when_due(ring).build().unwrap();
    sim.world_mut().spawn(NextThink::at(Tick(1), ring));
    for ignored in [1, 0] {
        run(&mut sim, 1);
        assert_eq!((sim.stats().ignored_commands, sim.stats().entity_thinks), (ignored, 0));
    }
}

#[test]
fn scheduling_an_unregistered_think_fails_the_tick() {
    let mut sim = inline().think(|cx: &mut Think, _: &Tag| cx.think_in(1, ring)).build().unwrap();
    let entity = sim.world_mut().spawn(Tag);
    assert_mentions(sim.tick().unwrap_err(), &["`ring`", "think_when_due"]);
    sim.world_mut().despawn(entity);
    let entity = sleeper(&mut sim, 1);
    assert_mentions(sim.tick().unwrap_err(), &[&entity.to_string(), "think_when_due"]);
}

/// Closures of one function differ only by the number that the builder gives them.
#[test]
fn a_closure_is_not_mistaken_for_another() {
    let first = |diary: &mut Diary| diary.0.push(1);
    let second = |diary: &mut Diary| diary.0.push(2);
    let builder = inline().think_when_due(first).think_when_due(second).named("second");
    let mut sim = builder.build().unwrap();
    assert_mentions(panic_text(|| NextThink::at(Tick(1), second)), &["closure", "Builder::named"]);
    let entity = sim.world_mut().spawn((Diary::default(), NextThink::at(Tick(1), "second")));
    run(&mut sim, 1);
    assert_eq!(diary(&sim, entity), [2]);
}

#[test]
fn a_function_registered_twice_can_be_scheduled() {
    fn mark(diary: &mut Diary) {
        diary.0.push(1);
    }
    let mut sim = inline().think(mark).think_when_due(mark).build().unwrap();
    let entity = sim.world_mut().spawn((Diary::default(), NextThink::at(Tick(1), mark)));
    run(&mut sim, 1);
    assert_eq!(diary(&sim, entity), [1, 1]);
}
