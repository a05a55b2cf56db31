//! A slow think is cut into pieces wherever the clock suggests, and that must not show.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use nextthink::jobs::{Clock, Crew, Pool};
use nextthink::prelude::*;
use nextthink::{Builder, Culprit};

use crate::support::*;

/// Leaps ahead whenever it is read: mostly a little, and sometimes by milliseconds.
struct JumpyClock {
    reads: AtomicU64,
    micros: AtomicU64,
}

impl Clock for JumpyClock {
    fn now(&self) -> Duration {
        let step = Rng(self.reads.fetch_add(1, Relaxed)).pick(&[1, 50, 60, 90, 300, 700, 5000]);
        Duration::from_micros(self.micros.fetch_add(step, Relaxed) + step)
    }
}

fn jumpy(workers: usize, seed: u64) -> Builder {
    let clock = JumpyClock { reads: (seed << 32).into(), micros: 0.into() };
    Simulation::builder().executor(Crew::new(Pool::new(workers).unwrap()).with_clock(clock))
}

#[derive(Message, Clone, Debug, PartialEq)]
struct Letter(String);

fn act(cx: &mut Think, me: Entity, link: &mut Link, diary: &mut Diary) {
    let (rng, other) = (&mut Rng(cx.random().bits()), link.0);
    diary.0.drain(..diary.0.len().saturating_sub(3));
    // Now and then there are far more spawns than were forecast.
    let odds = if cx.tick().0.is_multiple_of(5) { 14 } else { 120 };
    match rng.below(odds) {
        0 => {
            link.0 = cx.spawn((Link(me), Diary(vec![rng.bits()]), NextThink::NEVER));
            cx.send(link.0, Note(1));
        }
        1 => {
            let child = cx.spawn(Count(1));
            cx.insert(child, Link(me));
        }
        2 => cx.insert(other, (Diary(vec![me.to_bits()]), Count(rng.bits() as i64 >> 8))),
        3 => cx.insert(me, Count(2)),
        4 => cx.remove::<Count>(rng.pick(&[me, other])),
        5 => cx.despawn_entity(rng.pick(&[me, other])),
        6 => cx.send(other, Note(rng.bits())),
        7 => cx.send(other, Letter(me.to_string())),
        8 => cx.emit(Note(me.to_bits())),
        9 => cx.emit(Letter(other.to_string())),
        10 => cx.think_in(rng.below(3) as u64, alarm),
        11 => cx.cancel_think(),
        12 => cx.mark_teleported(),
        13 => cx.reply(Note(0)),
        _ => {}
    }
}

fn alarm(cx: &mut Think, me: Entity, link: &mut Link, diary: &mut Diary) {
    cx.think_in(1 + u64::from(me.slot() % 2), alarm);
    act(cx, me, link, diary);
}

fn read_letter(cx: &mut Think, letter: &Letter, diary: &mut Diary) {
    diary.0.push(letter.0.len() as u64);
    cx.emit(letter.clone());
    cx.reply(Note(diary.0.len() as u64));
}

/// Large and small chunks, whose entities point to a few others anywhere.
fn busy(builder: Builder, seed: u64) -> Builder {
    let (mut world, rng) = (World::new(), &mut Rng(seed));
    let all = world.spawn_batch(vec![Diary::default(); 6000]);
    for (at, &entity) in all.iter().enumerate() {
        world.insert(entity, Link(all[rng.below(600) * 10])).unwrap();
        if at % 20 > 0 {
            world.insert(entity, NextThink::at(Tick(rng.below(4) as u64), alarm)).unwrap();
        }
        if at % 1000 < 3 {
            set_apart(&mut world, entity, 1 + at % 1000);
        }
    }
    let builder = builder.world(world).seed(seed).think(act).think_when_due(alarm);
    builder.think_every(3, act).on_message(write_down).on_message(read_letter)
}

fn most_jobs(sim: &Simulation) -> usize {
    sim.stats().batches.iter().map(Vec::len).max().unwrap_or(0)
}

#[track_caller]
fn assert_same(cut: &Simulation, whole: &Simulation) {
    let counts = |sim: &Simulation| {
        let stats = sim.stats();
        (stats.entity_thinks, stats.messages, stats.dead_letters, stats.ignored_commands)
    };
    assert_eq!((hash(cut), counts(cut)), (hash(whole), counts(whole)));
    assert!(cut.snapshot().commit_record() == whole.snapshot().commit_record());
    assert!(cut.events::<Note>().eq(whole.events()) && cut.events::<Letter>().eq(whole.events()));
}

#[test]
fn pieces_do_what_the_whole_does() {
    for seed in seeds(3) {
        let mut whole = busy(inline(), seed).build().unwrap();
        let mut cut = busy(jumpy([3, 4, 8][seed as usize % 3], seed), seed).build().unwrap();
        let mut was_cut = false;
        for _ in 0..16 {
            run(&mut whole, 1);
            run(&mut cut, 1);
            assert_same(&cut, &whole);
            was_cut |= most_jobs(&cut) > most_jobs(&whole);
        }
        assert!(was_cut, "seed {seed}");
    }
}

#[test]
fn the_first_panic_in_row_order_is_reported() {
    fn trip(cx: &mut Think, count: &mut Count) {
        count.0 += 1;
        // Spawning makes later pieces wait for the ones that panic.
        cx.spawn(Tag);
        let score = cx.resource::<Score>().0;
        assert!(score == 0 || count.0 % score != 0, "tripped at {}", count.0);
    }

    for seed in seeds(3) {
        let mut sims = [inline(), jumpy(4, seed)].map(|it| it.think(trip).build().unwrap());
        let mut was_cut = false;
        let errors = sims.each_mut().map(|sim| {
            let all = sim.world_mut().spawn_batch((0..1000).map(Count));
            sim.world_mut().insert_resource(Score(0));
            for _ in 0..12 {
                run(sim, 1);
                was_cut |= most_jobs(sim) > 8;
            }
            sim.world_mut().insert_resource(Score(313));
            let error = sim.tick().unwrap_err();
            assert_eq!(error.culprit, Some(Culprit::Entity(all[300])));
            sim.world_mut().insert_resource(Score(0));
            run(sim, 3);
            error
        });
        assert!(was_cut, "seed {seed}");
        assert_eq!(errors[0], errors[1]);
        assert_same(&sims[1], &sims[0]);
    }
}
