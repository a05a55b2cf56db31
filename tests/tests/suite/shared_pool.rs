//! Simulations that share a process and a pool know nothing of each other.

use nextthink::Builder;
use nextthink::jobs::{Crew, Inline, Pool, StoppedClock};
use nextthink::prelude::*;

use crate::support::*;

#[derive(Message, Clone)]
struct Bump(i64);

fn shuffled<T, const N: usize>(mut items: [T; N], rng: &mut Rng) -> [T; N] {
    (1..N).for_each(|last| items.swap(last, rng.below(last + 1)));
    items
}

fn mingle(cx: &mut Think, me: Entity, link: &Link, count: &Count) {
    let (bits, other) = (cx.random().bits(), link.0);
    match bits % 16 {
        0 => cx.send(other, Note(bits)),
        1 => cx.insert(me, Tag),
        2 => cx.remove::<Tag>(me),
        3 => _ = cx.spawn(*count),
        _ => cx.send(other, Bump(count.0 % 5)),
    }
}

/// Returns the state hash, and a total that the order of registration must not change either.
fn play(number: u64, crew: Crew) -> (u64, i64) {
    let (rng, mut world) = (&mut Rng(number), World::new());
    let first = world.spawn(());
    let components: [&dyn Fn(&mut World); 4] = [
        &|world| world.insert(first, Count(0)).unwrap(),
        &|world| world.insert(first, Link(first)).unwrap(),
        &|world| world.insert(first, Diary::default()).unwrap(),
        &|world| world.insert(first, Tag).unwrap(),
    ];
    shuffled(components, rng).into_iter().for_each(|register| register(&mut world));
    let all = world.spawn_batch((0..5000).map(|n| (Count(n), Diary::default(), Link(first))));
    for (n, &entity) in all.iter().enumerate() {
        world.get_mut::<Link>(entity).unwrap().0 = all[n * 7 % all.len()];
    }

    let functions: [fn(Builder) -> Builder; 3] = [
        |it| it.think(mingle),
        |it| it.on_message(write_down),
        |it| it.on_message(|bump: &Bump, count: &mut Count| count.0 += bump.0),
    ];
    let builder = Simulation::builder().world(world).executor(crew);
    let builder = shuffled(functions, rng).into_iter().fold(builder, |it, register| register(it));
    let mut sim = builder.build().unwrap();
    run(&mut sim, 10);
    let parts = sim.snapshot().query::<(&Count, Option<&Diary>)>();
    (
        hash(&sim),
        parts.map(|(count, diary)| count.0 + diary.map_or(0, |it| it.0.len() as i64)).sum(),
    )
}

#[test]
fn fifty_simulations_on_one_pool_each_match_their_solo_run() {
    let pool = Pool::new(4).unwrap();
    let crew = || Crew::new(pool.clone()).with_clock(StoppedClock);
    let common = crew();
    let together = std::thread::scope(|scope| {
        let threads: [_; 50] = std::array::from_fn(|number| {
            let crew = if number % 2 == 0 { crew() } else { common.clone() };
            scope.spawn(move || play(number as u64, crew))
        });
        threads.map(|thread| thread.join().unwrap())
    });
    for (number, outcome) in (0..).zip(together) {
        assert_eq!(outcome, play(number, Crew::new(Inline)), "simulation {number}");
        assert_eq!(outcome.1, together[0].1, "simulation {number}");
    }
}
