//! Restores, and ticks that a panic undoes.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use nextthink::prelude::*;
use nextthink::{Builder, Culprit, Timeline};

use crate::support::*;

/// Spawns, despawns, and always has mail waiting for a newborn.
pub fn lively(builder: Builder) -> Builder {
    fn renew(cx: &mut Think, count: &mut Count) {
        count.0 += 1;
        if cx.random().chance(0.1) {
            let child = cx.spawn((*count, Diary::default()));
            cx.send(child, Note(cx.tick().0));
            cx.emit(Note(0));
            cx.despawn();
        }
    }

    let mut world = World::new();
    world.spawn_batch(vec![Count(0); 9000]);
    builder.world(world).seed(3).log::<Count>().think(renew).on_message(write_down)
}

#[test]
fn ticks_repeat_after_a_restore_here_or_elsewhere() {
    on_every_crew(|builder| {
        let mut sim = lively(builder).build().unwrap();
        run(&mut sim, 3);
        let middle = sim.snapshot().clone();
        run(&mut sim, 3);
        let expected = hash(&sim);

        let stray = sim.world_mut().spawn(Tag);
        sim.restore(&middle);
        assert_eq!((sim.world().get::<Tag>(stray), sim.events::<Note>().count()), (None, 0));
        assert_eq!((sim.snapshot().timeline(), Ok(hash(&sim))), (Timeline(1), middle.state_hash()));
        let mut other = lively(inline()).seed(99).build().unwrap();
        other.restore(&middle);
        for sim in [&mut sim, &mut other] {
            run(sim, 3);
            assert_eq!(
                (hash(sim), sim.snapshot().log().span()),
                (expected, Some(Tick(0)..=Tick(6)))
            );
        }
        sim
    });
}

#[test]
fn thinks_read_the_same_record_and_log_after_a_restore() {
    fn recall(cx: &mut Think, me: Entity, count: &mut Count) {
        count.0 += cx.world().commit_record().despawned.len() as i64;
        count.0 += cx.world().log().locate::<Count>(Tick(1), me).map_or(0, |it| it.0);
    }

    let mut sim = lively(inline()).think(recall).build().unwrap();
    run(&mut sim, 2);
    let before = sim.snapshot().clone();
    run(&mut sim, 1);
    let expected = hash(&sim);
    sim.restore(&before);
    run(&mut sim, 1);
    assert_eq!(hash(&sim), expected);
}

#[test]
fn a_panic_leaves_the_world_the_edits_and_the_inputs() {
    fn choke(note: &Note, _: With<Tag>) {
        assert!(note.0 != 13, "unlucky");
    }

    fn prepare(builder: Builder, notes: &[u64]) -> (Simulation, Entity) {
        let mut sim = lively(builder).on_message(choke).build().unwrap();
        run(&mut sim, 2);
        let victim = sim.world_mut().spawn((Tag, Diary::default()));
        notes.iter().for_each(|&it| sim.input_sender().send(victim, Note(it)).unwrap());
        (sim, victim)
    }

    let (mut clean, _) = prepare(inline(), &[1, 2]);
    run(&mut clean, 1);
    on_every_crew(|builder| {
        let (mut sim, victim) = prepare(builder, &[1, 13, 2]);
        for _ in 0..2 {
            let error = sim.tick().unwrap_err();
            assert_eq!(error.culprit, Some(Culprit::Entity(victim)));
            assert_mentions(error, &["tick 3", "`choke`", "unlucky"]);
            assert_eq!(sim.reader().latest().tick(), Tick(2));
            assert_eq!(sim.world().get(victim), Some(&Diary::default()));
        }
        assert_eq!(sim.pending_inputs().remove(1).message(), Some(&Note(13)));
        run(&mut sim, 1);
        assert_eq!(hash(&sim), hash(&clean));
        assert_eq!(sim.snapshot().commit_record(), clean.snapshot().commit_record());
        assert!(sim.pending_inputs().is_empty());
        sim
    });
}

#[test]
fn a_failed_tick_between_edits_leaves_no_trace() {
    let hashes = [false, true].map(|fails| {
        let mut sim = inline().on_message(|_: &Note| panic!("refused")).build().unwrap();
        let (first, second) = (sim.world_mut().spawn(Tag), sim.world_mut().spawn(Count(0)));
        run(&mut sim, 1);
        // This leaves a chunk empty, which decides where the next archetype goes.
        sim.world_mut().despawn(first);
        if fails {
            sim.input_sender().send(second, Note(0)).unwrap();
            sim.tick().unwrap_err();
            sim.pending_inputs().clear();
        }
        sim.world_mut().spawn(Diary::default());
        run(&mut sim, 1);
        hash(&sim)
    });
    assert_eq!(hashes[0], hashes[1]);
}

#[test]
fn the_first_panic_in_job_order_is_reported() {
    fn trip(cx: &mut Think, count: &mut Count) {
        // Spawning makes later jobs wait for the ones that panic.
        cx.spawn(Tag);
        assert!(count.0 % 4000 != 3999);
        count.0 = 0;
    }

    on_every_crew(|builder| {
        let mut sim = builder.think(trip).build().unwrap();
        let all = sim.world_mut().spawn_batch((0..16_000).map(Count));
        assert_eq!(sim.tick().unwrap_err().culprit, Some(Culprit::Entity(all[3999])));
        assert!(sim.world().query::<Option<&Count>>().map(|it| it.unwrap().0).eq(0..16_000));
        sim
    });
}

#[test]
fn a_panic_in_a_late_stage_undoes_the_early_ones() {
    fn slices(cx: &mut Batch, _: &[Count]) {
        assert!(cx.tick() < Tick(2));
    }

    fn step(world: &mut World, step: &Step) {
        world.insert_resource(Score(step.tick.0 as i64));
        assert!(step.tick < Tick(2));
    }

    for (builder, name) in [
        (lively(inline()).stage().think(slices), "slices"),
        (lively(inline()).exclusive(step), "step"),
    ] {
        let mut sim = builder.build().unwrap();
        run(&mut sim, 1);
        assert_eq!(sim.tick().unwrap_err().think.as_deref(), Some(name));
        let (world, latest) = (sim.world(), sim.snapshot());
        assert!(world.query::<(Entity, &Count)>().eq(latest.query::<(Entity, &Count)>()));
        assert_eq!(
            (world.resource::<Score>(), sim.events::<Note>().count()),
            (latest.resource(), 0)
        );
    }
}

#[test]
fn a_panicking_clone_in_the_commit_fails_the_tick_cleanly() {
    static IS_ARMED: AtomicBool = AtomicBool::new(false);

    #[derive(Component)]
    struct Fragile(String);

    impl Clone for Fragile {
        fn clone(&self) -> Self {
            assert!(!IS_ARMED.load(Relaxed) || self.0 != "50", "cracked");
            Self(self.0.clone())
        }
    }

    let builder = Simulation::builder().executor(eager_crew(2));
    let mut sim = builder.think(|cx: &mut Think, me: Entity| cx.insert(me, Tag)).build().unwrap();
    sim.world_mut().spawn_batch((0..5000).map(|it| Fragile(it.to_string())));
    IS_ARMED.store(true, Relaxed);
    assert_mentions(sim.tick().unwrap_err(), &["cracked"]);
    assert_eq!(sim.world().query::<(&Fragile, Without<Tag>)>().count(), 5000);
    IS_ARMED.store(false, Relaxed);
    run(&mut sim, 1);
    let numbers =
        sim.snapshot().query::<(&Fragile, &Tag)>().map(|it| it.0.0.parse::<i32>().unwrap());
    assert_eq!(sorted(numbers), sorted(0..5000));
}
