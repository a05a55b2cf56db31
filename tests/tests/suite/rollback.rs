//! Rolling back to a kept tick, and simulating on from there.

use nextthink::prelude::*;
use nextthink::{Builder, Input, Timeline};

use crate::restore::lively;
use crate::support::*;

/// A lively world with timers and an exclusive step, and a player that echoes its inputs.
fn game(builder: Builder) -> (Simulation, Entity) {
    fn echo(cx: &mut Think, note: &Note, _: With<Tag>) {
        cx.emit(Heard(note.0));
        let draw = cx.random().bits();
        cx.spawn((Count(draw as i64 >> 8), NextThink::at(cx.tick() + 1 + note.0 % 5, ring)));
    }
    fn ring(cx: &mut Think, count: &mut Count) {
        count.0 /= 2;
        cx.think_in(3, ring);
    }
    fn tally(world: &mut World, _: &Step) {
        let before = world.resource::<Score>().map_or(0, |score| score.0);
        world.insert_resource(Score(before + world.len() as i64));
    }
    let builder = lively(builder).on_message(echo).think_when_due(ring).exclusive(tally);
    let mut sim = builder.rollback(6).build().unwrap();
    let player = sim.world_mut().spawn((Tag, Diary::default()));
    run(&mut sim, 1);
    (sim, player)
}

#[derive(Message, Clone)]
struct Heard(u64);

fn play(sim: &mut Simulation, player: Entity, notes: &[u64]) {
    notes.iter().for_each(|&note| sim.input_sender().send(player, Note(note)).unwrap());
    run(sim, 1);
}

#[test]
fn any_run_of_rollbacks_and_corrections_ends_as_if_the_inputs_had_come_in_time() {
    for seed in seeds(3) {
        let rng = &mut Rng(seed);
        let (mut sim, player) =
            game(Simulation::builder().executor(eager_crew(1 + seed as usize % 3)));
        // For the ticks from 2 on.
        let mut inputs: Vec<Vec<u64>> = Vec::new();
        for _ in 0..60 {
            let oldest = sim.kept_snapshots().next().unwrap().tick().0.max(1);
            let now = sim.snapshot().tick().0;
            if rng.below(4) == 0 {
                sim.world_mut().spawn(Count(-1));
                sim.rollback(Tick(oldest + rng.bits() % (now - oldest + 1))).unwrap();
            } else if sim.is_resimulating() {
                if rng.below(2) == 0 {
                    let late = rng.bits();
                    inputs[now as usize - 1].push(late);
                    sim.pending_inputs().push(Input::new(player, Note(late)));
                }
                run(&mut sim, 1);
            } else {
                inputs.push((0..rng.below(3)).map(|_| rng.bits()).collect());
                play(&mut sim, player, inputs.last().unwrap());
            }
        }
        while sim.is_resimulating() {
            run(&mut sim, 1);
        }

        let (mut punctual, _) = game(inline());
        inputs.iter().for_each(|notes| play(&mut punctual, player, notes));
        assert_eq!(hash(&sim), hash(&punctual), "seed {seed}");
        assert_eq!(diary(&sim, player), inputs.concat());
    }
}

#[test]
fn events_say_when_and_whether_again_and_live_inputs_wait() {
    let (mut sim, player) = game(inline());
    let heard = |sim: &Simulation| -> Vec<_> {
        sim.events::<Heard>()
            .map(|it| (it.0, it.tick.0, it.timeline.0, it.is_resimulated))
            .collect()
    };
    play(&mut sim, player, &[7]);
    assert_eq!(heard(&sim), [(7, 2, 0, false)]);

    sim.input_sender().send(player, Note(8)).unwrap();
    sim.rollback(Tick(1)).unwrap();
    assert_eq!(heard(&sim), []);
    run(&mut sim, 1);
    assert_eq!(heard(&sim), [(7, 2, 1, true)]);
    run(&mut sim, 1);
    assert_eq!(heard(&sim), [(8, 3, 1, false)]);
}

#[test]
fn readers_see_a_new_timeline_that_shares_the_old_storage_and_lacks_later_ticks() {
    let (mut sim, player) = game(inline());
    run(&mut sim, 9);
    let (reader, kept) = (sim.reader(), sim.kept_snapshots().nth(1).unwrap().clone());
    sim.world_mut().despawn(player);
    sim.rollback(Tick(5)).unwrap();

    let seen = reader.latest();
    assert_eq!((seen.timeline(), seen.tick()), (Timeline(1), Tick(5)));
    assert_eq!(seen.log().span(), Some(Tick(0)..=Tick(5)));
    assert!(std::ptr::eq(sim.world().get::<Diary>(player).unwrap(), kept.get(player).unwrap()));
}

#[test]
fn a_tick_that_is_not_kept_is_refused_and_nothing_changes() {
    let (mut sim, _) = game(inline());
    run(&mut sim, 9);
    let edit = sim.world_mut().spawn(Tag);
    for tick in [3, 11] {
        assert_mentions(
            sim.rollback(Tick(tick)).unwrap_err(),
            &[&format!("tick {tick}"), "4 to 10"],
        );
    }
    assert!(sim.world().contains(edit) && !sim.is_resimulating());
    assert!(sim.kept_snapshots().map(|it| it.tick().0).eq(4..=10));

    let mut forgetful = inline().build().unwrap();
    run(&mut forgetful, 2);
    assert_mentions(forgetful.rollback(Tick(1)).unwrap_err(), &["2 to 2", "Builder::rollback"]);
}

#[test]
fn a_restore_starts_afresh() {
    let (mut sim, player) = game(inline());
    let start = sim.snapshot().clone();
    play(&mut sim, player, &[1]);
    play(&mut sim, player, &[2]);
    sim.rollback(Tick(2)).unwrap();
    sim.restore(&start);
    assert_eq!((sim.is_resimulating(), sim.kept_snapshots().count()), (false, 1));
    run(&mut sim, 2);
    assert_eq!(diary(&sim, player), [0; 0]);
}

#[test]
fn a_correction_that_panics_can_be_taken_back() {
    let choke = |note: &Note, _: With<Tag>| assert!(note.0 != 13);
    let (mut sim, player) = game(inline().on_message(choke));
    play(&mut sim, player, &[1]);
    let expected = hash(&sim);
    sim.rollback(Tick(1)).unwrap();
    sim.pending_inputs().push(Input::new(player, Note(13)));
    sim.tick().unwrap_err();
    sim.pending_inputs().pop();
    run(&mut sim, 1);
    assert_eq!((hash(&sim), sim.is_resimulating()), (expected, false));
}
