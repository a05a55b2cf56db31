//! Adding a tick to a full log. An item is a 12-byte value.

use divan::Bencher;
use nextthink::Tick;

use crate::scene::{PLACE, SIZES, Scene, TICKS, receive, server};

/// From `begin_tick` to `end_tick`, with indexing and eviction.
#[divan::bench(args = Scene::all(), sample_size = 1, sample_count = 48)]
fn client(bencher: Bencher, scene: Scene) {
    let (mut log, next) = (scene.client(), std::cell::Cell::new(TICKS));
    bencher
        .counter(scene.records)
        .with_inputs(|| (next.get(), scene.packet(next.replace(next.get() + 1))))
        .bench_local_refs(|(tick, packet)| receive(&mut log, *tick, packet));
}

/// A delta that writes one record in ten. An item is a record written.
#[divan::bench(args = SIZES, sample_size = 1, sample_count = 48)]
fn client_delta(bencher: Bencher, records: usize) {
    let scene = Scene { records, ..Scene::all().next().unwrap() };
    let (mut log, mut tick) = (scene.client(), TICKS - 1);
    let packet: Vec<_> = scene.packet(0).into_iter().step_by(10).collect();
    bencher.counter(packet.len()).bench_local(|| {
        tick += 1;
        let mut open = log.begin_delta(Tick(tick), Tick(tick - 1)).unwrap();
        packet.iter().for_each(|(id, place)| open.write(*id, PLACE, place).unwrap());
        log.end_tick(open).unwrap();
    });
}

/// A whole tick. Recording costs this less `server_tick_unlogged`, which counts its cache misses too.
#[divan::bench(args = SIZES)]
fn server_tick_logged(bencher: Bencher, entities: usize) {
    let (mut sim, _) = server(entities, true, false);
    bencher.counter(entities).bench_local(|| sim.tick().unwrap());
}

#[divan::bench(args = SIZES)]
fn server_tick_unlogged(bencher: Bencher, entities: usize) {
    let (mut sim, _) = server(entities, false, false);
    bencher.counter(entities).bench_local(|| sim.tick().unwrap());
}
