//! What a tick reports: its commit record and its statistics.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use nextthink::jobs::{Clock, Crew, Inline};
use nextthink::prelude::*;
use nextthink::{CommitRecord, Phase};

use crate::support::*;

#[test]
fn the_record_lists_host_edits_and_commands() {
    fn act(cx: &mut Think, me: Entity, victim: &Link) {
        cx.insert(me, (Tag, Count(1)));
        cx.remove::<Link>(me);
        cx.remove::<Diary>(me);
        cx.mark_teleported();
        cx.despawn_entity(victim.0);
        let mayfly = cx.spawn(Tag);
        cx.despawn_entity(mayfly);
    }

    let mut sim = inline().think(act).build().unwrap();
    let victim = sim.world_mut().spawn(Tag);
    let actor = sim.world_mut().spawn((Link(victim), Count(0)));
    run(&mut sim, 1);
    let (world, record) = (sim.snapshot(), sim.snapshot().commit_record());
    let mayfly = record.spawned[2];
    assert_eq!(record.spawned, [victim, actor, mayfly]);
    assert_eq!(record.despawned, [victim, mayfly]);
    assert_eq!(record.inserted, [(actor, world.component_id::<Tag>().unwrap())]);
    assert_eq!(record.removed, [(actor, world.component_id::<Link>().unwrap())]);
    assert_eq!(record.teleported, [actor]);
    run(&mut sim, 1);
    assert_eq!(sim.snapshot().commit_record(), &CommitRecord::default());
}

#[test]
fn counts_are_the_same_on_every_crew() {
    fn pester(cx: &mut Think, target: &Link) {
        cx.send(target.0, Note(1));
        cx.despawn_entity(target.0);
        cx.insert(target.0, Tag);
    }

    on_every_crew(|builder| {
        let mut sim = builder.think(count_up).think(pester).on_message(write_down).build().unwrap();
        let target = sim.world_mut().spawn(Diary::default());
        sim.world_mut().spawn_batch([Link(target); 3]);
        sim.world_mut().spawn_batch(vec![Count(0); 9000]);
        run(&mut sim, 1);
        let stats = sim.stats();
        let calls: Vec<_> = stats.thinks.iter().map(|it| (&*it.name, it.calls)).collect();
        assert_eq!(calls, [("count_up", 9000), ("pester", 3), ("write_down", 3)]);
        assert_eq!((stats.entities, stats.entity_thinks), (9003, 9003));
        assert_eq!((stats.messages, stats.dead_letters, stats.ignored_commands), (3, 0, 2));
        assert!(stats.storage_bytes >= 9000 * size_of::<Count>());
        run(&mut sim, 1);
        let stats = sim.stats();
        assert_eq!((stats.messages, stats.dead_letters, stats.ignored_commands), (0, 3, 6));
        sim
    });
}

#[test]
fn time_is_booked_where_it_passes() {
    static SECONDS: AtomicU64 = AtomicU64::new(0);

    struct Scripted;

    impl Clock for Scripted {
        fn now(&self) -> Duration {
            Duration::from_secs(SECONDS.load(Relaxed))
        }
    }

    let builder = Simulation::builder().executor(Crew::new(Inline).with_clock(Scripted));
    let builder = builder.think(|_: Entity| _ = SECONDS.fetch_add(2, Relaxed));
    let mut sim = builder.on_message(|_: &Note| _ = SECONDS.fetch_add(5, Relaxed)).build().unwrap();
    let entity = sim.world_mut().spawn(Tag);
    sim.world_mut().spawn(Count(0));
    sim.input_sender().send(entity, Note(0)).unwrap();
    run(&mut sim, 1);
    let stats = sim.stats();
    assert_eq!(Phase::ALL.map(|it| stats.time_in(it).as_secs()), [0, 4, 5, 0, 0, 0]);
    assert_eq!(stats.thinks.iter().map(|it| it.time.as_secs()).collect::<Vec<_>>(), [4, 5]);
    assert_eq!(
        [stats.elapsed, stats.work(), stats.critical_path()].map(|it| it.as_secs()),
        [9, 9, 7]
    );
}
