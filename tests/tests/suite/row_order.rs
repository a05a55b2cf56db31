//! Large findable archetypes are kept in spatial order, which moves rows and must change no value.

use std::collections::BTreeMap;

use nextthink::Builder;
use nextthink::prelude::*;

use crate::find::{check, cube};
use crate::support::*;

const ENTITIES: usize = 14_000;

fn home(number: i64, tick: u64) -> Position {
    // A tenth of the entities jump somewhere else in each tick.
    let jumps = (tick + number as u64) / 10;
    Position(cube(&mut Rng((number as u64) << 20 | jumps)))
}

fn deadline(number: i64) -> u64 {
    1 + number as u64 % 50
}

fn roam(cx: &mut Think, number: &Count, position: &mut Position) {
    let Score(until) = *cx.resource();
    *position = home(number.0, cx.tick().0.min(until as u64));
}

fn ring(cx: &mut Think, diary: &mut Diary) {
    diary.0.push(cx.tick().0);
}

fn load(world: &mut World, numbers: std::ops::Range<i64>) -> Vec<Entity> {
    world.spawn_batch(numbers.map(|it| {
        let alarm = NextThink::at(Tick(deadline(it)), ring);
        (Count(it), home(it, 0), Layer(it as u8 % 2), Diary(vec![it as u64]), alarm)
    }))
}

/// The entities roam until the tick in `Score`. A `Note` fails the tick, after rows have moved.
fn roaming(builder: Builder) -> (Simulation, Vec<Entity>) {
    let mut world = World::new();
    world.insert_resource(Score(i64::MAX));
    let all = load(&mut world, 0..ENTITIES as i64);
    let builder = builder.world(world).log::<Position>().history(3).think(roam);
    let fail = |_: &Note| panic!("refused");
    (builder.think_when_due(ring).on_message(fail).build().unwrap(), all)
}

fn rows(world: &Snapshot) -> Vec<Entity> {
    world.query::<Entity>().collect()
}

fn assert_intact(world: &Snapshot, all: &[Entity]) {
    let (now, log) = (world.tick().0, world.log());
    assert_eq!(sorted(rows(world)), all);
    for (number, &entity) in (0..).zip(all) {
        let has_rung = deadline(number) <= now;
        let diary = [number as u64, deadline(number)];
        assert_eq!(world.get(entity), Some(&Count(number)));
        assert_eq!(world.get::<Diary>(entity).unwrap().0, diary[..1 + usize::from(has_rung)]);
        let due = world.get::<NextThink>(entity).unwrap().due();
        assert_eq!(due, (!has_rung).then_some(Tick(deadline(number))));
        assert_eq!(world.get(entity), Some(&home(number, now)));
        for tick in now.saturating_sub(2)..=now {
            assert_eq!(log.locate(Tick(tick), entity), Some(&home(number, tick)));
        }
    }
    check(world, cube, &mut Rng(now), &format!("tick {now}"));
}

#[test]
fn entities_keep_their_values_when_rows_move() {
    let (mut sim, all) = roaming(Simulation::builder().executor(eager_crew(3)));
    assert_ne!(rows(sim.snapshot()), all);
    let mut pinned = BTreeMap::new();
    for tick in 0..=50 {
        let (before, world) = (rows(sim.snapshot()), sim.snapshot().clone());
        if [0, 1, 15, 16, 17, 32, 33, 50].contains(&tick) {
            assert_intact(&world, &all);
            pinned.insert(hash(&sim), world);
        }
        run(&mut sim, 1);
        assert_eq!(rows(sim.snapshot()) != before, (tick + 1) % 8 == 0, "after tick {tick}");
    }
    for (hash, world) in pinned {
        assert_eq!(world.state_hash(), Ok(hash));
        assert_intact(&world, &all);
    }
}

#[test]
fn the_order_is_the_same_on_any_crew_and_after_restores_and_failures() {
    let reinforce = |sim: &mut Simulation| _ = load(sim.world_mut(), 20_000..26_000);
    let (mut clean, _) = roaming(inline());
    run(&mut clean, 15);
    reinforce(&mut clean);
    run(&mut clean, 18);

    for workers in [2, 3, 8] {
        let (mut sim, all) = roaming(Simulation::builder().executor(eager_crew(workers)));
        run(&mut sim, 15);
        let middle = sim.snapshot().clone();
        for _ in 0..2 {
            reinforce(&mut sim);
            for ticks in [16, 2] {
                sim.input_sender().send(all[0], Note(0)).unwrap();
                sim.tick().unwrap_err();
                sim.pending_inputs().clear();
                run(&mut sim, ticks);
            }
            assert_eq!(hash(&sim), hash(&clean), "at {workers} workers");
            check(sim.snapshot(), cube, &mut Rng(0), "after a second load");
            sim.restore(&middle);
        }
    }
}

#[test]
fn a_world_at_rest_moves_no_rows() {
    let (mut sim, _) = roaming(inline());
    sim.world_mut().insert_resource(Score(10));
    run(&mut sim, 10);
    let before = rows(sim.snapshot());
    // The think goes on writing positions, but no longer changes them.
    run(&mut sim, 40);
    assert!(rows(sim.snapshot()) == before);
}
