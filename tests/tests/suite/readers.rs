//! Snapshots as other threads see them.

use std::sync::mpsc::channel;
use std::thread;
use std::time::Duration;

use nextthink::Timeline;
use nextthink::prelude::*;

use crate::support::*;

/// Reached only if a wake-up is lost.
const PATIENCE: Duration = Duration::from_secs(60);

#[test]
fn a_reader_finds_the_total_conserved_in_every_snapshot() {
    const TICKS: u64 = 20;

    fn pay(cx: &mut Think, purse: &mut Count, payee: &Link) {
        let amount = cx.random().range(0..10);
        purse.0 -= i64::from(amount);
        if amount == 9 {
            cx.spawn((Count(9), Tag));
        } else {
            cx.send(payee.0, Note(amount as u64));
        }
    }

    fn change_hands(cx: &mut Think, purse: &Count, _: With<Tag>) {
        cx.spawn((*purse, Tag));
        cx.despawn();
    }

    on_every_crew(|builder| {
        let mut world = World::new();
        let all = world.spawn_batch(vec![Count(100); 9000]);
        (0..9000).for_each(|at| world.insert(all[at], Link(all[(at * 7 + 4500) % 9000])).unwrap());
        let earn = |amount: &Note, purse: &mut Count| purse.0 += amount.0 as i64;
        let builder = builder.world(world).log::<Count>().history(2);
        let mut sim = builder.think(pay).think(change_hands).on_message(earn).build().unwrap();
        let (reader, (pinned, pins)) = (sim.reader(), channel());
        let checker = thread::spawn(move || {
            let mut seen = reader.latest();
            for tick in 0..=TICKS {
                // The next tick starts now, and runs while this one is checked.
                pinned.send(()).unwrap();
                assert_eq!(seen.tick(), Tick(tick));
                let logged = |it| seen.log().locate::<Count>(Tick(tick), it).unwrap().0;
                assert_eq!(seen.query::<&Count>().map(|it| it.0).sum::<i64>(), 900_000);
                assert_eq!(seen.query::<Entity>().map(logged).sum::<i64>(), 900_000);
                if tick < TICKS {
                    seen = reader.wait_newer(&seen, PATIENCE).unwrap();
                }
            }
        });
        pins.iter().take(TICKS as usize).for_each(|()| run(&mut sim, 1));
        checker.join().unwrap();
        sim
    });
}

#[test]
fn waiting_gives_the_newest_snapshot_or_times_out() {
    let mut sim = inline().build().unwrap();
    let reader = sim.reader();
    let first = reader.latest();
    assert!(reader.wait_newer(&first, Duration::from_millis(2)).is_none());
    run(&mut sim, 3);
    let third = reader.wait_newer(&first, Duration::ZERO).unwrap();
    assert_eq!(third.tick(), Tick(3));

    sim.restore(&first);
    drop(sim);
    let restored = reader.wait_newer(&third, Duration::ZERO).unwrap();
    assert_eq!((restored.timeline(), restored.tick()), (Timeline(1), Tick(0)));
}

#[test]
fn dropping_the_simulation_ends_a_wait() {
    let sim = inline().build().unwrap();
    let (reader, (sender, outcome)) = (sim.reader(), channel());
    thread::spawn(move || sender.send(reader.wait_newer(&reader.latest(), Duration::MAX)));
    drop(sim);
    assert!(outcome.recv_timeout(PATIENCE).unwrap().is_none());
}

#[test]
fn host_edits_reach_readers_with_the_next_tick() {
    let mut sim = inline().think(count_up).build().unwrap();
    let entity = sim.world_mut().spawn(Count(0));
    assert!(sim.world().contains(entity) && !sim.reader().latest().contains(entity));
    run(&mut sim, 1);
    assert_eq!(sim.reader().latest().get(entity), Some(&Count(1)));
}

#[test]
fn a_stalled_reader_does_not_make_storage_grow() {
    let mut sim = inline().think(count_up).log::<Count>().history(4).build().unwrap();
    sim.world_mut().spawn_batch(vec![Count(0); 5000]);
    run(&mut sim, 20);
    let (pinned, bytes) = (sim.reader().latest(), sim.stats().storage_bytes);
    run(&mut sim, 300);
    assert!(sim.stats().storage_bytes <= 2 * bytes);
    assert!(pinned.query::<&Count>().all(|count| count.0 == 20));
}
