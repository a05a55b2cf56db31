//! The log that is filled by hand.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use nextthink::InterpolateError;
use nextthink::log::{
    Adapter, Capacity, ClientLog, ComponentTypeId, Encoding, FillError, NetworkId,
};
use nextthink::prelude::*;

use crate::support::*;

const KINDS: [ComponentTypeId; 3] = [ComponentTypeId(0), ComponentTypeId(1), ComponentTypeId(700)];
const ROOMY: Capacity = Capacity { bytes: 1 << 20, records: 1 << 16 };
const ID: NetworkId = NetworkId(7);

/// Its blend is both values end to end, which shows exactly what was blended.
struct Joined;

impl Adapter<Vec<u8>> for Joined {
    fn blend(&self, from: &Vec<u8>, to: &Vec<u8>, _: f32) -> Vec<u8> {
        if from == to { from.clone() } else { [&from[..], to].concat() }
    }
}

impl Encoding<Vec<u8>> for Joined {
    fn encoded_len(&self, value: &Vec<u8>) -> usize {
        value.len()
    }

    fn encode(&self, value: &Vec<u8>, record: &mut [u8]) {
        record.copy_from_slice(value);
    }

    fn decode(&self, record: &[u8]) -> Option<Vec<u8>> {
        Some(record.into())
    }
}

#[derive(Clone, Default)]
struct ModelTick {
    tick: Tick,
    records: BTreeMap<(ComponentTypeId, NetworkId), Vec<u8>>,
    cuts: BTreeSet<NetworkId>,
}

impl ModelTick {
    fn size(&self) -> Capacity {
        let records = (self.records.len() + self.cuts.len()).max(1);
        Capacity { bytes: self.records.values().map(Vec::len).sum(), records }
    }
}

fn fits(size: Capacity, capacity: Capacity) -> bool {
    size.bytes <= capacity.bytes && size.records <= capacity.records
}

fn used(model: &VecDeque<ModelTick>) -> Capacity {
    model.iter().fold(Capacity::default(), |sum, it| sum + it.size())
}

fn check(log: &ClientLog, model: &VecDeque<ModelTick>, ids: &[NetworkId], rng: &mut Rng) {
    let span = model.front().zip(model.back()).map(|(a, b)| a.tick..=b.tick);
    assert_eq!((log.span(), log.tick_count(), log.used()), (span, model.len(), used(model)));
    for (position, held) in model.iter().enumerate() {
        let next = model.get(position + 1);
        assert_eq!(log.has_tick(held.tick + 1), next.is_some_and(|it| it.tick == held.tick + 1));
        let (kind, next) = (rng.pick(&KINDS), next.unwrap_or(held));
        let (series, moment) = (log.series::<Vec<u8>>(kind).with(Joined), held.tick.and(0.5));
        let (mut expected, mut samples) = (Vec::new(), Vec::new());
        for &id in ids {
            let [a, b] = [held, next].map(|it| it.records.get(&(kind, id)));
            assert_eq!(log.locate(held.tick, id, kind), a.map(Vec::as_slice));
            let value = match (a, b) {
                (Some(a), Some(b)) if !next.cuts.contains(&id) => Some(Joined.blend(a, b, 0.5)),
                _ => a.or(b).cloned(),
            };
            assert_eq!(series.sample(id, moment).ok(), value);
            expected.extend(value.map(|value| (id, value)));
        }
        series.sample_all(moment, &mut samples).unwrap();
        assert_eq!(sorted(samples), sorted(expected));
    }
}

#[test]
fn the_log_equals_a_map_for_each_tick() {
    let (mut evictions, mut refusals) = (0, 0);
    for seed in seeds(60) {
        let rng = &mut Rng(seed);
        let step = rng.pick(&[1, 1 << 32, 0x9E37_79B9_7F4A_7C15]);
        let mut ids: Vec<_> =
            (0..rng.pick(&[3, 40])).map(|it: u64| NetworkId(it.wrapping_mul(step))).collect();
        let capacity = Capacity { bytes: rng.pick(&[300, 2000]), records: rng.pick(&[100, 400]) };
        let (mut log, mut model, mut tick) =
            (ClientLog::new(capacity), VecDeque::<ModelTick>::new(), Tick(0));
        let mut pinned = (log.snapshot(), model.clone());
        for _ in 0..60 {
            tick = tick + rng.pick(&[1, 1, 1, 2, 9]);
            let baseline =
                (!model.is_empty() && rng.below(2) == 0).then(|| &model[rng.below(model.len())]);
            let mut open =
                baseline.map_or(log.begin_tick(tick), |it| log.begin_delta(tick, it.tick)).unwrap();
            let records = baseline.map(|it| it.records.clone()).unwrap_or_default();
            let mut new = ModelTick { tick, records, ..ModelTick::default() };

            let (first, second) = (rng.below(ids.len()), rng.below(ids.len()));
            ids.swap(first, second * rng.below(2));
            let (shards, rarity) = (open.shards(1 + rng.below(3)), rng.pick(&[1, 1, 2, 20]));
            let mut is_whole = true;
            for (position, &id) in ids.iter().enumerate() {
                let (shard, kind) =
                    (&mut shards[position * shards.len() / ids.len()], rng.pick(&KINDS));
                match rng.below(60) {
                    0 if shard.remove(id, kind).is_ok() => _ = new.records.remove(&(kind, id)),
                    1 if shard.mark_teleported(id).is_ok() => _ = new.cuts.insert(id),
                    2 if shard.despawn(id).is_ok() => {
                        new.records.retain(|key, _| key.1 != id);
                        new.cuts.insert(id);
                    }
                    _ => {}
                }
                for (kind, len) in KINDS.into_iter().zip([4, rng.below(7), 0]) {
                    if rng.below(rarity) == 0 {
                        let value: Vec<u8> = (0..len).map(|_| rng.bits() as u8).collect();
                        if shard.write_with(id, kind, &value, &Joined).is_ok() {
                            new.records.insert((kind, id), value);
                        } else {
                            is_whole = false;
                        }
                    }
                }
            }
            match log.end_tick(open) {
                Ok(()) => model.push_back(new),
                Err(refused) => {
                    assert_eq!(
                        refused.reason,
                        FillError::TooLarge { needed: new.size(), capacity }
                    );
                    assert!(!fits(new.size(), capacity));
                    is_whole = false;
                }
            }
            refusals += u32::from(!is_whole);
            while !fits(used(&model), capacity) {
                model.pop_front().unwrap();
                evictions += 1;
            }
            check(&log, &model, &ids, rng);
            match rng.below(20) {
                0 => {
                    log.clear();
                    (model, tick) = (VecDeque::new(), Tick(0));
                }
                1..4 => {
                    check(&pinned.0, &pinned.1, &ids, rng);
                    pinned = (log.snapshot(), model.clone());
                }
                _ => {}
            }
        }
    }
    assert!(evictions > 500 && refusals > 10, "{evictions} evictions, {refusals} refusals");
}

fn log_of(values: &[(u64, Option<f32>)]) -> ClientLog {
    let mut log = ClientLog::new(ROOMY);
    for &(tick, value) in values {
        let mut open = log.begin_tick(Tick(tick)).unwrap();
        value.iter().for_each(|value| open.write(ID, KINDS[0], value).unwrap());
        log.end_tick(open).unwrap();
    }
    log
}

#[test]
fn both_ticks_blend_one_is_given_and_neither_is_said() {
    let log = log_of(&[(1, Some(10.0)), (5, Some(50.0)), (6, None)]);
    let series = log.series::<f32>(KINDS[0]);
    let between = |from, to, t| series.interpolate(ID, Tick(from), Tick(to), t);
    assert_eq!(
        [between(1, 5, 0.25), between(5, 1, 0.25), between(5, 6, 0.9), between(3, 1, 0.0)],
        [20.0, 40.0, 50.0, 10.0].map(Ok)
    );
    assert_eq!(series.sample(ID, Tick(2).and(0.5)), Ok(25.0));
    assert_eq!(between(6, 7, 0.5), Err(InterpolateError::NoRecord(ID, Tick(6), Tick(7))));
    assert_eq!(
        between(1, 5, f32::INFINITY),
        Err(InterpolateError::NonFiniteFraction(f32::INFINITY))
    );
    assert_mentions(series.sample(ID, Tick(0).into()).unwrap_err(), &["starts at tick 1"]);
    assert_eq!(
        log.series::<Vec3>(KINDS[0]).locate(Tick(1), ID),
        Err(InterpolateError::Malformed(ID, Tick(1)))
    );
}

#[test]
fn a_value_that_is_no_longer_sent_rests_after_its_tick_has_gone() {
    let mut log = ClientLog::new(Capacity { bytes: 12, records: 3 });
    let mut open = log.begin_tick(Tick(0)).unwrap();
    open.write(ID, KINDS[0], &0.1f32).unwrap();
    log.end_tick(open).unwrap();
    for tick in 1..1000 {
        let open = log.begin_delta(Tick(tick), Tick(tick - 1)).unwrap();
        log.end_tick(open).unwrap();
    }
    assert_eq!(log.span(), Some(Tick(997)..=Tick(999)));
    assert_eq!(log.series(KINDS[0]).sample(ID, Tick(998).and(0.37)), Ok(0.1f32));
}

#[test]
fn misuse_is_refused_and_loses_nothing() {
    let mut log = log_of(&[(5, Some(1.0))]);
    for tick in [Tick(4), Tick(5)] {
        assert_eq!(
            log.begin_tick(tick).unwrap_err(),
            FillError::OutOfOrder { tick, newest: Tick(5) }
        );
    }
    assert_eq!(log.begin_delta(Tick(6), Tick(4)).unwrap_err(), FillError::NoBaseline(Tick(4)));

    // A repeat is noticed in a whole tick or a delta, of an old id or a new one.
    for (tick, is_delta, id) in [(6, false, ID), (7, true, ID), (8, true, NetworkId(1 << 40))] {
        let open = if is_delta {
            log.begin_delta(Tick(tick), Tick(5))
        } else {
            log.begin_tick(Tick(tick))
        };
        let mut open = open.unwrap();
        for (shard, value) in open.shards(2).iter_mut().zip([2.0f32, 3.0]) {
            shard.write(id, KINDS[0], &value).unwrap();
        }
        assert!(matches!(open.reserve(ID, KINDS[1], usize::MAX), Err(FillError::TooLarge { .. })));
        let mut refused = log.end_tick(open).unwrap_err();
        assert_eq!(
            (refused.reason, log.has_tick(Tick(tick))),
            (FillError::WrittenTwice(id, KINDS[0]), false)
        );
        refused.tick.drop_repeats();
        log.end_tick(refused.tick).unwrap();
        assert_eq!(log.series(KINDS[0]).locate(Tick(tick), id), Ok(Some(2.0f32)));
    }
    assert_eq!(log.series(KINDS[0]).locate(Tick(5), ID), Ok(Some(1.0f32)));

    let stale = log.begin_tick(Tick(5000)).unwrap();
    log.clear();
    assert_eq!(log.end_tick(stale).unwrap_err().reason, FillError::Foreign(Tick(5000)));
}

#[test]
fn threads_fill_shards_of_one_tick() {
    let mut log = ClientLog::new(ROOMY);
    let mut open = log.begin_tick(Tick(1)).unwrap();
    std::thread::scope(|scope| {
        for (first, shard) in (0..).step_by(1000).zip(open.shards(4)) {
            scope.spawn(move || {
                (first..first + 1000)
                    .for_each(|it: u64| shard.write(NetworkId(it), KINDS[0], &it).unwrap())
            });
        }
    });
    log.end_tick(open).unwrap();
    let mut samples = Vec::new();
    log.snapshot().series::<u64>(KINDS[0]).sample_all(Tick(1).into(), &mut samples).unwrap();
    assert!(samples.into_iter().eq((0..4000).map(|it| (NetworkId(it), it))));
}
