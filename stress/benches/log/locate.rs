//! Finding a random entity in a random tick, and reading its record. An item is a lookup.

use divan::{Bencher, black_box};
use nextthink::log::{ComponentTypeId, NetworkId};
use nextthink::prelude::*;

use crate::baselines::{Baseline, BloomPages, Map};
use crate::scene::{self, Cast, Ids, PLACE, Place, SIZES, Scene, TICKS, scramble};

const LOOKUPS: usize = 100_000;
/// Each of these takes microseconds.
const BLOOM_LOOKUPS: usize = 200;

/// Every sample looks for other keys, so that neither caches nor branch predictors learn them.
fn measure<K>(
    bencher: Bencher,
    (lookups, is_hit): (usize, bool),
    key: impl Fn(u64, usize) -> K,
    first_byte: impl Fn(&K) -> Option<u8>,
) {
    let drawn = std::cell::Cell::new(0);
    let draw = |_| {
        let bits = scramble(drawn.replace(drawn.get() + 1));
        key(bits % TICKS, (bits >> 32) as usize)
    };
    let inputs = || (0..lookups).map(draw).collect::<Vec<K>>();
    bencher.counter(lookups).with_inputs(inputs).bench_local_refs(|keys| {
        let (mut found, mut sum) = (0, 0u8);
        for byte in black_box(&*keys).iter().filter_map(&first_byte) {
            (found, sum) = (found + 1, sum.wrapping_add(byte));
        }
        assert_eq!(found, if is_hit { lookups } else { 0 });
        sum
    });
}

fn key(scene: Scene, is_hit: bool) -> impl Fn(u64, usize) -> (Tick, NetworkId, ComponentTypeId) {
    let first = if is_hit { 0 } else { scene.records };
    move |tick, number| (Tick(tick), scene.id(tick, first + number % scene.records), PLACE)
}

macro_rules! benches {
    ($($module:ident: $is_hit:expr;)*) => {$(
        #[divan::bench_group(sample_size = 1, sample_count = 30)]
        mod $module {
            use super::*;

            #[divan::bench(args = Scene::all())]
            fn client(bencher: Bencher, scene: Scene) {
                let log = scene.client();
                measure(bencher, (LOOKUPS, $is_hit), key(scene, $is_hit), |&(tick, id, component)| {
                    log.locate(tick, id, component).map(|record| record[0])
                });
            }

            #[divan::bench(args = Scene::all())]
            fn hashbrown(bencher: Bencher, scene: Scene) {
                let log = Baseline::<Map>::new(scene);
                measure(bencher, (LOOKUPS, $is_hit), key(scene, $is_hit), |&(tick, id, component)| {
                    log.locate(tick, id, component).map(|record| record[0])
                });
            }

            #[divan::bench(args = SIZES)]
            fn bloom_pages(bencher: Bencher, records: usize) {
                let scene = Scene { records, ids: Ids::Counted, cast: Cast::Steady };
                let (log, key) = (Baseline::<BloomPages>::new(scene), key(scene, $is_hit));
                measure(bencher, (BLOOM_LOOKUPS, $is_hit), key, |&(tick, id, component)| {
                    log.locate(tick, id, component).map(|record| record[0])
                });
            }

            /// A miss is another owner of a slot that is in use.
            #[divan::bench(args = SIZES)]
            fn server(bencher: Bencher, entities: usize) {
                let (sim, handles) = scene::server(entities, true, true);
                let log = sim.snapshot().log();
                let (oldest, epochs_on) = (*log.span().unwrap().start(), u64::from(!$is_hit));
                let key = |tick, number: usize| {
                    let bits = handles[number % entities].to_bits() + (epochs_on << 32);
                    (oldest + tick, Entity::from_bits(bits).unwrap())
                };
                measure(bencher, (LOOKUPS, $is_hit), key, |&(tick, entity)| {
                    log.locate::<Place>(tick, entity).map(|place| place.0.x.to_bits() as u8)
                });
            }
        }
    )*};
}
benches! {
    hit: true;
    miss: false;
}
