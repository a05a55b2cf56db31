//! Components, crews and a seeded generator that the tests share.

use std::fmt::Debug;

use nextthink::Builder;
use nextthink::jobs::{Crew, Inline, Pool, StoppedClock};
use nextthink::prelude::*;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Count(pub i64);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Link(pub Entity);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Tag;

/// What happened to an entity, in order.
#[derive(Component, Clone, Debug, Default, PartialEq)]
pub struct Diary(pub Vec<u64>);

#[derive(Message, Clone, Copy, Debug, PartialEq)]
pub struct Note(pub u64);

#[derive(Resource, Clone, Copy, Debug, PartialEq)]
pub struct Score(pub i64);

pub fn count_up(count: &mut Count) {
    count.0 += 1;
}

pub fn write_down(note: &Note, diary: &mut Diary) {
    diary.0.push(note.0);
}

pub fn inline() -> Builder {
    Simulation::builder().executor(Inline)
}

/// With the clock stopped, a crew shares out even the quickest batch.
pub fn eager_crew(workers: usize) -> Crew {
    Crew::new(Pool::new(workers).unwrap()).with_clock(StoppedClock)
}

/// Runs `scene` inline and at several thread counts, with and without a clock. All runs must end
/// in the same state.
pub fn on_every_crew(scene: impl Fn(Builder) -> Simulation) {
    let expected = hash(&scene(inline()));
    for workers in [1, 2, 3, 8, 32] {
        let timed = Crew::new(Pool::new(workers).unwrap());
        for crew in [timed.clone(), timed.with_clock(StoppedClock)] {
            let sim = scene(Simulation::builder().executor(crew));
            assert_eq!(hash(&sim), expected, "at {workers} workers");
        }
    }
}

/// Runs `ticks` more ticks. A save loaded into `game`, and a rollback, must go the same way.
#[track_caller]
pub fn assert_resumes(sim: &mut Simulation, ticks: u64, game: impl Fn(Builder) -> Builder) {
    let (start, mut file) = (sim.snapshot().tick(), Vec::new());
    sim.snapshot().save(&mut file).unwrap();
    let mut loaded = game(inline().executor(eager_crew(2))).load(&*file).unwrap();
    assert_eq!(hash(&loaded), hash(sim), "as loaded");
    run(sim, ticks);
    run(&mut loaded, ticks);
    assert_eq!(hash(&loaded), hash(sim), "after a load");
    sim.rollback(start).unwrap();
    run(sim, ticks);
    assert_eq!(hash(&loaded), hash(sim), "after a rollback");
}

pub fn run(sim: &mut Simulation, ticks: u64) {
    (0..ticks).for_each(|_| sim.tick().unwrap());
}

pub fn hash(sim: &Simulation) -> u64 {
    sim.snapshot().state_hash().unwrap()
}

pub fn diary(sim: &Simulation, entity: Entity) -> &[u64] {
    &sim.snapshot().get::<Diary>(entity).unwrap().0
}

pub fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    items.sort_unstable();
    items
}

/// Puts an entity in a chunk of its own for each `number` below 64, by giving it an archetype.
pub fn set_apart(world: &mut World, entity: Entity, number: usize) {
    for bit in (0..6).filter(|bit| number >> bit & 1 == 1) {
        let marker =
            nextthink::Descriptor::bytes(format!("bit {bit}"), std::alloc::Layout::new::<()>());
        let marker = world.register(&marker).unwrap();
        world.insert_bytes(entity, marker, &[]).unwrap();
    }
}

#[track_caller]
pub fn assert_mentions(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    assert!(parts.iter().all(|part| text.contains(part)), "{text:?} lacks some of {parts:?}");
}

pub fn panic_text<T: Debug>(body: impl FnOnce() -> T) -> String {
    let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(body)).unwrap_err();
    *panic.downcast::<String>().unwrap()
}

/// How many seeds a property test tries. `NEXTTHINK_SEEDS` raises it for a longer search.
pub fn seeds(default: u64) -> std::ops::Range<u64> {
    0..std::env::var("NEXTTHINK_SEEDS").map_or(default, |count| count.parse().unwrap())
}

/// SplitMix64.
#[derive(Clone)]
pub struct Rng(pub u64);

impl Rng {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let bits = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        bits ^ bits >> 31
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.bits() % limit as u64) as usize
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    /// From -1 to 1.
    pub fn signed(&mut self) -> f32 {
        (self.bits() >> 40) as f32 / (1 << 23) as f32 - 1.0
    }
}

pub fn bytes_of(sim: &Simulation) -> Vec<u8> {
    let mut file = Vec::new();
    sim.snapshot().save(&mut file).unwrap();
    file
}

/// Plays `game` from `world` on every crew, and again from a rollback and from a save of half way.
/// All must end in the same state. Returns one of the runs.
pub fn in_every_way(
    game: impl Fn(Builder) -> Builder,
    world: impl Fn() -> World,
    ticks: u64,
) -> Simulation {
    let start = |builder: Builder, ticks| {
        let mut sim = game(builder).world(world()).build().unwrap();
        run(&mut sim, ticks);
        sim
    };
    on_every_crew(|builder| start(builder, ticks));
    let mut sim = start(inline().rollback(ticks as usize), ticks / 2);
    assert_resumes(&mut sim, ticks - ticks / 2, |builder| game(builder.self_check()));
    sim
}
