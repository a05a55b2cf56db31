//! A population that grows a hundredfold and falls back. Only the slot table may stay large.

use nextthink::jobs::Inline;
use nextthink::prelude::*;

use crate::heap::live;

const USUAL: u32 = 10_000;
const FACTOR: u32 = 100;
/// Spares and buffers are let go of within this many ticks.
const SETTLING: u64 = 700;
const BOOM: Tick = Tick(SETTLING + 1);
const BUST: Tick = Tick(SETTLING + 4);

/// The founders are of brood 0.
#[derive(Component, Clone, Copy)]
struct Brood(u32);

#[derive(Component, Clone, Copy)]
struct Age(u32);

#[derive(Message, Clone)]
struct Cull;

/// Returns how much the heap has grown, for each slot ever used.
fn bytes_per_slot(surviving_brood: u32, is_spatial: bool) -> f64 {
    let place = |n: u32| Position(Vec3::new((n % 100) as f32, (n / 100 % 100) as f32, 0.0));
    let live_on = move |cx: &mut Think, me: Entity, brood: &Brood, age: &mut Age| {
        age.0 += 1;
        if cx.tick() == BOOM {
            for parts in (1..FACTOR).map(|brood| (Brood(brood), Age(0))) {
                let at = Position(place(me.slot()).0 + Vec3::X * cx.random().unit());
                _ = if is_spatial { cx.spawn((parts, at, Layer(0))) } else { cx.spawn(parts) };
            }
        } else if cx.tick() == BUST && brood.0 != surviving_brood {
            cx.send(me, Cull);
        }
    };
    let sway = |cx: &mut Think, at: &mut Position| at.0.y += (cx.tick().0 % 2) as f32 - 0.5;
    let builder = Simulation::builder().executor(Inline).think(live_on).think(sway);
    let builder = builder.on_message(|cx: &mut Think, _: &Cull, _: With<Age>| cx.despawn());
    let mut sim = if is_spatial { builder.log::<Position>() } else { builder }.build().unwrap();
    for n in 0..USUAL {
        let (world, parts) = (sim.world_mut(), (Brood(0), Age(0)));
        _ = if is_spatial { world.spawn((parts, place(n), Layer(0))) } else { world.spawn(parts) };
    }

    let mut heap_after = |ticks, entities| {
        (0..ticks).for_each(|_| sim.tick().unwrap());
        assert_eq!(sim.snapshot().len(), entities as usize);
        live()
    };
    let before = heap_after(SETTLING, USUAL);
    let peak = heap_after(3, USUAL * FACTOR);
    let after = heap_after(SETTLING, USUAL);
    let growth = (after - before) as f64 / f64::from(USUAL * FACTOR);
    println!("{before} bytes, then {peak}, then {after}: {growth:.2} more for each slot");
    growth
}

#[test]
fn the_heap_shrinks_when_the_newcomers_go() {
    assert!(bytes_per_slot(0, false) <= 16.0);
}

#[test]
fn the_heap_shrinks_around_scattered_survivors() {
    assert!(bytes_per_slot(FACTOR / 2, false) <= 16.0);
}

#[test]
fn the_index_and_log_shrink_when_the_newcomers_go() {
    assert!(bytes_per_slot(0, true) <= 16.0);
}

#[test]
fn the_index_and_log_shrink_around_scattered_survivors() {
    assert!(bytes_per_slot(FACTOR / 2, true) <= 16.0);
}
