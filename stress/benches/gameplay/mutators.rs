//! What a mutator costs: the same entities on one thread, behind longer and longer chains.

use std::time::Instant;

use nextthink::Builder;
use nextthink::jobs::Inline;
use nextthink::prelude::*;

const ENTITIES: u32 = 100_000;
const TICKS: usize = 41;
const CHAINS: [u32; 3] = [1, 2, 8];

#[derive(Component, Clone)]
struct Health(u32);
#[derive(Message, Clone)]
struct Heal(u32);

fn regenerate(health: &mut Health) {
    health.0 += 1;
}

fn wish(cx: &mut Think, _: With<Health>) {
    cx.send(cx.entity(), Heal(1));
}

fn heal(heal: &Heal, health: &mut Health) {
    health.0 += heal.0;
}

fn pass_think(cx: &mut Think, next: &mut InnerThink) {
    next.call(cx);
}

fn pass_message(cx: &mut Think, heal: &Heal, next: &mut InnerHandler<Heal>) {
    next.call(cx, heal);
}

fn cap_message(cx: &mut Think, heal: &Heal, next: &mut InnerHandler<Heal, &Health>) {
    let room = u32::MAX - next.components().0;
    next.call(cx, &Heal(heal.0.min(room)));
}

/// The median time of a tick, in nanoseconds for each entity.
fn median(game: Builder) -> f64 {
    let mut sim = game.executor(Inline).build().expect("the scene is valid");
    sim.world_mut().spawn_batch((0..ENTITIES).map(|_| Health(0)));
    let mut times = [(); TICKS].map(|()| {
        let start = Instant::now();
        sim.tick().expect("nothing panics");
        start.elapsed()
    });
    assert!(sim.world().query::<&Health>().all(|health| health.0 as usize == TICKS));
    times.sort_unstable();
    times[TICKS / 2].as_secs_f64() * 1e9 / f64::from(ENTITIES)
}

fn report(scene: &str, game: fn() -> Builder, mutate: fn(Builder) -> Builder) {
    let plain = median(game());
    let hops = CHAINS.map(|length| {
        let mutated = median((0..length).fold(game(), |game, _| mutate(game)));
        format!("{:.1} ns in a chain of {length}", (mutated - plain) / f64::from(length))
    });
    println!("{scene}: {plain:.1} ns unmutated; a hop is {}", hops.join(", "));
}

pub fn run() {
    let thinking = || Simulation::builder().think(regenerate);
    let handling = || Simulation::builder().think(wish).on_message(heal);
    report("think", thinking, |game| game.mutate_think("regenerate", pass_think));
    report("handler", handling, |game| game.mutate_handler("heal", pass_message));
    report("handler, borrowing", handling, |game| game.mutate_handler("heal", cap_message));
}
