//! Workers write log shards side by side, and one thread merges them.

use nextthink_core::engine::{ChunkId, LogLayout, Publisher, Shard};
use nextthink_core::{Component, Log, Tick, World, WorldState};

use crate::support::{Value, model, snapshot, spawn};

#[derive(Component, Clone)]
struct Apart;

fn empty_log(depth: usize) -> Log {
    let mut layout = LogLayout::default();
    layout.depth = depth;
    layout.add::<Value>();
    Log::new(layout)
}

fn shard_of(log: &Log, state: &WorldState, chunk: usize) -> Shard {
    let mut shard = Shard::default();
    shard.record(log, state, ChunkId::new(chunk));
    shard
}

#[test]
fn a_merge_has_the_pages_of_every_shard() {
    model(|| {
        let mut world = World::new();
        let entities = [world.spawn(Value(1)), world.spawn((Value(2), Apart))];
        let (state, log) = (world.freeze(), empty_log(2));
        let shared = std::sync::Arc::new((log, state));
        let theirs = shared.clone();
        let worker = spawn(move || shard_of(&theirs.0, &theirs.1, 1));
        let (log, state) = &*shared;
        let mut shards = [shard_of(log, state, 0), worker.join().unwrap()];
        let log = log.merge(Tick(0), state, shards.iter_mut(), &[]);
        assert_eq!(entities.map(|it| log.locate(Tick(0), it)), [Some(&Value(1)), Some(&Value(2))]);
    });
}

/// The reader keeps only the log, whose pages become spares as the writer's ring moves on.
#[test]
fn an_evicted_page_is_never_recycled_under_a_reader() {
    model(|| {
        let mut world = World::new();
        let entity = world.spawn(Value(0));
        let mut log = empty_log(1);
        let mut finish = |tick, world: &mut World| {
            let state = world.freeze();
            log = log.merge(Tick(tick), &state, [shard_of(&log, &state, 0)].iter_mut(), &[]);
            snapshot(tick, state, log.clone())
        };
        let mut publisher = Publisher::new(finish(0, &mut world));
        let reader = publisher.reader();
        let reading = spawn(move || {
            let seen = reader.latest();
            let (tick, log) = (seen.tick(), seen.log().clone());
            drop(seen);
            assert_eq!(log.locate(tick, entity), Some(&Value(tick.0)));
        });
        for tick in 1..=2 {
            world.get_mut::<Value>(entity).unwrap().0 += 1;
            publisher.publish(finish(tick, &mut world));
        }
        reading.join().unwrap();
    });
}
