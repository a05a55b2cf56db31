//! A constant population that is always being replaced.

use nextthink::jobs::Inline;
use nextthink::prelude::*;
use nextthink::{Builder, Bundle, Random};

use crate::heap::live;

#[derive(Component, Clone)]
struct Name(Box<u64>);

#[derive(Component, Clone)]
struct Greeted;

#[derive(Message, Clone)]
struct Greeting(Box<u64>);

fn newcomer(random: &mut Random, now: Tick) -> impl Bundle + use<> {
    let place = Position(Vec3::new(random.unit(), random.unit(), 0.0) * 100.0);
    let end = NextThink::at(now + random.range(1..100) as u64, give_way);
    (place, Layer(0), Name(Box::new(random.bits())), end)
}

fn give_way(cx: &mut Think, name: &Name) {
    let heir = newcomer(&mut cx.random(), cx.tick());
    let heir = cx.spawn(heir);
    cx.send(heir, Greeting(name.0.clone()));
    cx.despawn();
}

fn greet(cx: &mut Think, greeting: &Greeting, name: &mut Name) {
    *name.0 ^= *greeting.0;
    if name.0.is_multiple_of(2) {
        cx.insert(cx.entity(), Greeted);
        cx.mark_teleported();
    }
}

fn warmed_up(entities: usize) -> Simulation {
    let builder = Simulation::builder().executor(Inline).log::<Position>();
    warmed_up_with(builder, entities)
}

fn warmed_up_with(builder: Builder, entities: usize) -> Simulation {
    let builder = builder.think(|at: &mut Position| at.0.x += 0.1).think_when_due(give_way);
    let (mut sim, mut random) = (builder.on_message(greet).build().unwrap(), Random::new(1));
    sim.world_mut().spawn_batch((0..entities).map(|_| newcomer(&mut random, Tick(0))));
    mean_heap(&mut sim, 1000);
    sim
}

fn mean_heap(sim: &mut Simulation, ticks: isize) -> isize {
    let tick = |_| {
        sim.tick().unwrap();
        live()
    };
    (0..ticks).map(tick).sum::<isize>() / ticks
}

#[test]
fn memory_is_flat_under_steady_churn() {
    let mut sim = warmed_up(2000);
    let [early, _, _, _, late] = [(); 5].map(|()| mean_heap(&mut sim, 1000));
    println!("{early} bytes, and 4,000 ticks later {late}");
    assert!(sim.snapshot().commit_record().spawned.len() > 10, "the churn has stopped");
    // Under one byte for each entity that came and went in between.
    assert!(late - early < early / 100);
}

#[test]
fn a_stalled_reader_holds_only_its_own_snapshot() {
    let empty = live();
    let fresh = warmed_up(500).reader().latest();
    let worth = live() - empty;
    drop(fresh);

    let unread = mean_heap(&mut warmed_up(500), 10_000);
    let mut sim = warmed_up(500);
    let stalled = sim.reader().latest();
    let hash = stalled.state_hash();
    let extra = mean_heap(&mut sim, 10_000) - unread;
    drop(sim);
    let held = live() - empty;
    println!("a snapshot is {worth} bytes; stalled, it adds {extra} and holds {held}");
    assert!(extra <= worth + worth / 20 && held <= worth);
    assert_eq!(stalled.state_hash(), hash);
}

#[test]
fn memory_is_flat_when_every_tick_is_rolled_back() {
    for depth in [1, 5] {
        let builder = Simulation::builder().executor(Inline).lag_compensation().rollback(depth);
        let mut sim = warmed_up_with(builder, 2000);
        let mut round = |_| {
            sim.rollback(Tick(sim.snapshot().tick().0 - depth as u64)).unwrap();
            mean_heap(&mut sim, depth as isize + 1)
        };
        let [early, _, late] = [(); 3].map(|()| (0..150).map(&mut round).sum::<isize>() / 150);
        println!("{early} bytes, and 300 rollbacks later {late}");
        assert!(late - early < early / 20);
    }
}
