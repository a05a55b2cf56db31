//! A steady tick makes few allocations, however big the world.
//!
//! This binary has one test, so that the allocator counts nothing else.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use nextthink::Builder;
use nextthink::jobs::Inline;
use nextthink::prelude::*;

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: the system allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[derive(Component, Clone)]
struct Hits(u32);

#[derive(Message, Clone)]
struct Hit;

fn sway(cx: &mut Think, position: &mut Position) {
    position.0.x += if cx.tick().0.is_multiple_of(2) { 0.25 } else { -0.25 };
}

fn strike(cx: &mut Think, position: &Position) {
    if let Some(found) = cx.world().find(position.0, 2.0).nearest() {
        cx.send(found.entity, Hit);
    }
}

fn renew(cx: &mut Think, position: &Position, next: &NextThink) {
    cx.spawn((*position, Layer(0), Hits(0), *next));
    cx.despawn();
}

fn nap(cx: &mut Think, hits: &mut Hits) {
    hits.0 += 1;
    cx.think_in(16, nap);
}

/// The median over the ticks that follow a warm-up.
fn allocations_per_tick(builder: Builder, entities: u32) -> usize {
    let builder = builder.think_when_due(nap).on_message(|_: &Hit, hits: &mut Hits| hits.0 += 1);
    let mut sim = builder.executor(Inline).log::<Position>().history(4).build().unwrap();
    sim.world_mut().spawn_batch((0..entities).map(|n| {
        let position = Position(Vec3::new((n % 256) as f32, (n / 256) as f32, 0.0));
        (position, Layer(0), Hits(0), NextThink::at(Tick(u64::from(n % 16)), nap))
    }));
    let tick = |_| {
        let before = ALLOCATIONS.load(Relaxed);
        sim.tick().unwrap();
        ALLOCATIONS.load(Relaxed) - before
    };
    let mut counts = (0..90).map(tick).collect::<Vec<_>>().split_off(60);
    counts.sort_unstable();
    counts[counts.len() / 2]
}

#[test]
fn a_steady_tick_allocates_little_at_any_size() {
    type Scene = fn(Builder) -> Builder;
    let scenes: [(&str, Scene); 4] = [
        ("sleeping", |it| it),
        ("moving", |it| it.think(sway)),
        ("messaging", |it| it.think_every(16, strike)),
        ("churning", |it| it.think_every(32, renew)),
    ];
    let counts = scenes.map(|(name, scene)| {
        (
            name,
            [10_000, 100_000].map(|size| allocations_per_tick(scene(Simulation::builder()), size)),
        )
    });
    println!("{counts:?}");
    // The big world has 22 more chunks, so even one allocation for each would show. The slack is
    // for lists that double as they fill.
    assert!(counts.iter().all(|&(_, [small, big])| small <= 40 && big <= small + 10));

    // The first stage's buffers are free at once, while older ones are still kept for rollback.
    let staged = || Simulation::builder().think(sway).stage().think(sway).rollback(4);
    let [small, big] = [10_000, 100_000].map(|size| allocations_per_tick(staged(), size));
    assert!(big <= small + 10, "{small} allocations in a small world, and {big} in a big one");
}
