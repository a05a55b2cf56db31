//! What a mutator costs: the same entities on one thread, behind longer and longer chains.

use nextthink::Builder;
use nextthink::prelude::*;

use crate::timing::{inline, median_ticks};

const ENTITIES: u32 = 100_000;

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

fn report(scene: &str, game: fn() -> Builder, mutate: fn(Builder) -> Builder) {
    let sims = [0, 1, 8].map(|length| {
        let game = (0..length).fold(game(), |game, _| mutate(game));
        let mut sim = game.build().expect("the scene is sound");
        sim.world_mut().spawn_batch((0..ENTITIES).map(|_| Health(0)));
        sim
    });
    let [plain, one, eight] = median_ticks(sims).map(|tick| tick / f64::from(ENTITIES));
    let (first, further) = (one - plain, (eight - one) / 7.0);
    println!(
        "  {scene}: {plain:.1} ns unmutated, {first:.1} for the first hop, {further:.1} for each more"
    );
}

pub fn run() {
    let thinking = || inline().think(regenerate);
    let handling = || inline().think(wish).on_message(heal);
    report("think", thinking, |game| game.mutate_think("regenerate", pass_think));
    report("handler", handling, |game| game.mutate_handler("heal", pass_message));
    report("handler, borrowing", handling, |game| game.mutate_handler("heal", cap_message));
}
