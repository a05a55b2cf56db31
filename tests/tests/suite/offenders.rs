//! The policy that despawns whoever panics.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use nextthink::prelude::*;
use nextthink::{Builder, Culprit, OnPanic};

use crate::support::*;

fn forgiving(builder: Builder) -> Builder {
    builder.on_panic(OnPanic::DespawnOffender)
}

/// Skips the panic hook, which would print a thousand backtraces.
fn blow_up() -> ! {
    std::panic::resume_unwind(Box::new("boom"))
}

fn culprits(sim: &Simulation) -> Vec<Entity> {
    let entity = |culprit| match culprit {
        Some(Culprit::Entity(entity)) => entity,
        other => panic!("{other:?} is no entity"),
    };
    sim.offenders().iter().map(|error| entity(error.culprit)).collect()
}

/// Does some of everything before it panics, all of which must be undone.
fn meddle(cx: &mut Think, count: &mut Count, link: &Link) {
    cx.send(link.0, Note(count.0 as u64));
    cx.spawn(Link(cx.entity()));
    cx.emit(Note(1));
    count.0 += 1;
    if count.0 % 10 == 1 {
        blow_up();
    }
}

#[test]
fn the_tick_is_as_if_the_host_had_despawned_the_offenders() {
    let populate = |builder: Builder| {
        let mut sim = builder.think(meddle).on_message(write_down).build().unwrap();
        let judge = sim.world_mut().spawn(Diary::default());
        let all = sim.world_mut().spawn_batch((0..10_000).map(|n| (Count(n), Link(judge))));
        (sim, all.into_iter().step_by(10).collect::<Vec<_>>())
    };
    let (mut by_host, guilty) = populate(inline());
    guilty.iter().for_each(|&entity| assert!(by_host.world_mut().despawn(entity)));
    run(&mut by_host, 1);

    on_every_crew(|builder| {
        let (mut sim, guilty) = populate(forgiving(builder));
        run(&mut sim, 1);
        assert_eq!(culprits(&sim), guilty);
        assert_mentions(&sim.offenders()[0], &["tick 1", "`meddle`", "boom"]);
        assert_eq!(sim.snapshot().commit_record().despawned, guilty);
        assert_eq!((hash(&sim), sim.events::<Note>().count()), (hash(&by_host), 9000));
        sim
    });
}

#[test]
fn a_thousand_offenders_cost_two_more_runs() {
    let calls = Arc::new(AtomicUsize::new(0));
    let counted = calls.clone();
    let think = move |count: &Count| {
        counted.fetch_add(1, Relaxed);
        if count.0 < 1000 {
            blow_up();
        }
    };
    let mut sim = forgiving(inline()).think(think).build().unwrap();
    sim.world_mut().spawn_batch((0..5000).map(Count));
    run(&mut sim, 1);
    assert_eq!((sim.offenders().len(), sim.world().len()), (1000, 4000));
    assert!(calls.load(Relaxed) <= 3 * 5000);
    run(&mut sim, 1);
    assert_eq!(sim.offenders(), []);
}

#[test]
fn a_slice_think_loses_only_the_entity_at_fault() {
    fn halve(counts: &mut [Count]) {
        counts
            .iter_mut()
            .for_each(|count| count.0 = if count.0 == 6 { blow_up() } else { count.0 / 2 });
    }
    let mut sim = forgiving(inline()).think(halve).build().unwrap();
    let all = sim.world_mut().spawn_batch([12, 6, 8].map(Count));
    run(&mut sim, 1);
    assert_eq!(culprits(&sim), [all[1]]);
    assert_eq!(sorted(sim.world().query::<&Count>().map(|count| count.0)), [4, 6]);
}

#[test]
fn handlers_inputs_newborns_and_unknown_thinks_can_all_offend() {
    fn breed(cx: &mut Think, link: &Link) {
        cx.spawn(Count(0));
        cx.send(link.0, Note(13));
    }
    fn read(note: &Note, diary: &mut Diary) {
        diary.0.push(if note.0 == 13 { blow_up() } else { note.0 });
    }
    fn check(_: &Count) {
        blow_up();
    }
    on_every_crew(|builder| {
        let builder = forgiving(builder).think(breed).on_message(read).stage().think(check);
        let mut sim = builder.build().unwrap();
        let readers = sim.world_mut().spawn_batch([(); 3].map(|()| Diary::default()));
        sim.world_mut().spawn(Link(readers[0]));
        let lost = sim.world_mut().spawn(NextThink::at(Tick(1), "nothing"));
        sim.input_sender().send(readers[1], Note(13)).unwrap();
        sim.input_sender().send(readers[2], Note(7)).unwrap();
        run(&mut sim, 1);

        let newborn = *sim.snapshot().commit_record().spawned.last().unwrap();
        assert_eq!(culprits(&sim), [readers[1], lost, readers[0], newborn]);
        assert_eq!((sim.world().len(), diary(&sim, readers[2])), (2, &[7][..]));
        sim
    });
}

#[test]
fn a_panic_that_is_nobodys_fails_the_tick_and_despawns_nobody() {
    let guard = |_: &mut World, _: &Step| -> () { blow_up() };
    let mut sim =
        forgiving(inline()).think(|_: &Tag| -> () { blow_up() }).exclusive(guard).build().unwrap();
    let entity = sim.world_mut().spawn(Tag);
    assert_eq!(sim.tick().unwrap_err().culprit, None);
    assert!(sim.world().contains(entity) && sim.offenders().is_empty());
}

#[test]
fn endless_waves_of_offenders_fail_the_tick() {
    fn lean(cx: &mut Think, link: &Link) {
        if !cx.world().contains(link.0) {
            blow_up();
        }
    }
    for (dominoes, has_ticked) in [(16, true), (17, false)] {
        let mut sim = forgiving(inline()).think(lean).build().unwrap();
        let first = sim.world_mut().spawn(Tag);
        (0..dominoes).fold(first, |before, _| sim.world_mut().spawn(Link(before)));
        sim.world_mut().despawn(first);
        assert_eq!(sim.tick().is_ok(), has_ticked);
        assert_eq!(sim.world().len(), if has_ticked { 0 } else { dominoes });
    }
}
