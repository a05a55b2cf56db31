//! Publishing while another thread reads.

use std::time::Duration;

use nextthink_core::engine::Publisher;
use nextthink_core::{Log, World};

use crate::support::{Value, model, snapshot, spawn};

/// From the second tick on, the writer reuses an earlier tick's buffer unless the reader has it.
#[test]
fn a_buffer_is_never_recycled_under_a_reader() {
    model(|| {
        let mut world = World::new();
        let entity = world.spawn(Value(0));
        let mut publisher = Publisher::new(snapshot(0, world.freeze(), Log::default()));
        let reader = publisher.reader();
        let reading = spawn(move || {
            let seen = reader.latest();
            assert_eq!(seen.get(entity), Some(&Value(seen.tick().0)));
            assert!(reader.latest().tick() >= seen.tick());
        });
        for tick in 1..=3 {
            world.get_mut::<Value>(entity).unwrap().0 += 1;
            publisher.publish(snapshot(tick, world.freeze(), Log::default()));
        }
        reading.join().unwrap();
    });
}

#[test]
fn a_reader_sees_the_old_or_the_new_owner_of_a_slot() {
    model(|| {
        let mut world = World::new();
        let first = world.spawn(Value(0));
        let mut publisher = Publisher::new(snapshot(0, world.freeze(), Log::default()));
        let reader = publisher.reader();
        let reading = spawn(move || {
            let seen = reader.latest();
            assert_eq!(seen.get(first), (seen.tick().0 == 0).then_some(&Value(0)));
        });
        let mut owner = first;
        for tick in 1..=2 {
            world.despawn(owner);
            owner = world.spawn(Value(tick));
            assert_eq!(owner.slot(), first.slot());
            publisher.publish(snapshot(tick, world.freeze(), Log::default()));
        }
        reading.join().unwrap();
    });
}

/// Parking never times out under loom, so a lost wake-up is a deadlock.
#[test]
fn a_waiting_reader_is_woken() {
    model(|| {
        let empty = |tick| snapshot(tick, Default::default(), Log::default());
        let mut publisher = Publisher::new(empty(0));
        let reader = publisher.reader();
        let seen = reader.latest();
        let waiting = spawn(move || reader.wait_newer(&seen, Duration::MAX).unwrap().tick().0);
        publisher.publish(empty(1));
        assert_eq!(waiting.join().unwrap(), 1);
    });
}

#[test]
fn a_waiting_reader_gets_the_last_tick_and_is_woken_by_shutdown() {
    model(|| {
        let empty = |tick| snapshot(tick, Default::default(), Log::default());
        let mut publisher = Publisher::new(empty(0));
        let reader = publisher.reader();
        let first = reader.latest();
        let waiting = spawn(move || {
            let last = reader.wait_newer(&first, Duration::MAX).expect("the last tick was missed");
            assert!(reader.wait_newer(&last, Duration::MAX).is_none());
        });
        publisher.publish(empty(1));
        drop(publisher);
        waiting.join().unwrap();
    });
}
