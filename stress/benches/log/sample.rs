//! Sampling every entity between two ticks, each time another two. An item is a 12-byte value.

use divan::{Bencher, black_box};
use nextthink::log::{Series, Stores};

use crate::scene::{self, PLACE, Place, SIZES, Scene, TICKS};

fn measure<L: Stores<Place>>(bencher: Bencher, log: &L, places: &Series<L, Place>, count: usize) {
    let (oldest, mut turn, mut samples) = (*log.span().unwrap().start(), 0, Vec::new());
    bencher.counter(count).bench_local(|| {
        turn = (turn + 2) % (TICKS - 1);
        places.sample_all(black_box((oldest + turn).and(0.3)), &mut samples).unwrap();
        assert!(black_box(&samples).len() >= count);
    });
}

#[divan::bench(args = Scene::all())]
fn client(bencher: Bencher, scene: Scene) {
    let log = scene.client();
    measure(bencher, &log, &log.series(PLACE), scene.records);
}

#[divan::bench(args = SIZES)]
fn server(bencher: Bencher, entities: usize) {
    let (sim, _) = scene::server(entities, true, false);
    measure(bencher, sim.snapshot().log(), &sim.snapshot().log().series(), entities);
}

#[divan::bench(args = SIZES)]
fn server_shuffled(bencher: Bencher, entities: usize) {
    let (sim, _) = scene::server(entities, true, true);
    measure(bencher, sim.snapshot().log(), &sim.snapshot().log().series(), entities);
}
