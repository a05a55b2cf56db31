//! Time becomes ticks without drift, and none is lost unreported.

use std::convert::Infallible;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use nextthink::jobs::Clock;
use nextthink::pace::{Frame, Pacer, Runner};
use nextthink::prelude::*;

use crate::support::*;

const fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

fn idle(pacer: &mut Pacer, elapsed: Duration) -> Frame {
    pacer.advance(elapsed, || Ok::<_, Infallible>(())).unwrap()
}

#[test]
fn uneven_frames_never_drift() {
    for (rate, scale) in [(60, 1.0), (7, 1.0), (144, 0.25), (60, 3.0)] {
        let (mut pacer, mut rng) = (Pacer::new(rate).unwrap(), Rng(rate.into()));
        pacer.set_scale(scale).unwrap();
        let (mut nanos, mut ticks) = (0, 0);
        for _ in 0..200_000 {
            let elapsed = rng.bits() % 40_000_000;
            let frame = idle(&mut pacer, Duration::from_nanos(elapsed));
            (nanos, ticks) = (nanos + elapsed, ticks + u64::from(frame.ticks));
            assert_eq!(ticks, nanos * u64::from(rate) * (scale * 4.0) as u64 / 4_000_000_000);
            assert!((0.0..1.0).contains(&frame.blend) && frame.dropped.is_zero());
        }
    }
}

#[test]
fn the_next_tick_is_due_exactly_when_promised() {
    let (mut pacer, nanosecond) = (Pacer::new(60).unwrap(), Duration::from_nanos(1));
    let (mut wait, mut total) = (idle(&mut pacer, ms(0)).until_next.unwrap(), ms(0));
    for _ in 0..600 {
        let early = idle(&mut pacer, wait - nanosecond);
        assert!(early.ticks == 0 && early.blend < 1.0);
        let frame = idle(&mut pacer, nanosecond);
        assert_eq!(frame.ticks, 1);
        (total, wait) = (total + wait, frame.until_next.unwrap());
    }
    assert_eq!(total, ms(10_000));
}

#[test]
fn catching_up_is_capped_and_the_rest_is_reported() {
    let mut pacer = Pacer::with_rate(1, ms(20)).unwrap().catch_up(NonZeroU32::new(3).unwrap());
    let frame = idle(&mut pacer, ms(1005));
    assert_eq!((frame.ticks, frame.dropped, frame.blend), (3, ms(940), 0.25));
    assert_eq!(idle(&mut pacer, ms(15)).dropped, ms(0));
    assert_eq!(idle(&mut pacer, Duration::MAX).ticks, 3);
    assert_eq!(idle(&mut Pacer::new(60).unwrap(), ms(5000)).ticks, 15);
}

#[test]
fn a_pause_stops_time_and_a_step_runs_one_tick() {
    let mut pacer = Pacer::new(10).unwrap();
    idle(&mut pacer, ms(50));
    pacer.pause();
    let frame = idle(&mut pacer, ms(9000));
    assert_eq!((frame.ticks, frame.blend, frame.until_next, frame.dropped), (0, 0.5, None, ms(0)));
    pacer.step();
    assert_eq!([0, 0].map(|_| idle(&mut pacer, ms(500)).ticks), [1, 0]);
    pacer.resume();
    pacer.set_scale(2.0).unwrap();
    assert_eq!(idle(&mut pacer, ms(0)).until_next, Some(ms(25)));
}

#[test]
fn absurd_settings_are_refused() {
    assert_mentions(Pacer::new(0).unwrap_err(), &["0 in 1s"]);
    assert!(Pacer::with_rate(1, ms(0)).is_err() && Pacer::with_rate(1, Duration::MAX).is_err());
    let mut pacer = Pacer::new(60).unwrap();
    for scale in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert_mentions(pacer.set_scale(scale).unwrap_err(), &["time scale"]);
    }
    assert_eq!(pacer.scale(), 1.0);
}

#[test]
fn a_failed_tick_loses_no_time_input_or_event() {
    fn report(cx: &mut Think, count: &Count) {
        assert!(cx.tick() != Tick(3) || count.0 == 0, "broken");
        cx.emit(Note(cx.tick().0));
    }
    let mut sim = inline().think(report).on_message(write_down).build().unwrap();
    let entity = sim.world_mut().spawn((Count(1), Diary::default()));
    let (mut pacer, mut seen) = (Pacer::new(100).unwrap(), Vec::new());
    let mut advance = |sim: &mut Simulation, elapsed| {
        pacer.advance(elapsed, || {
            sim.tick().map(|()| seen.extend(sim.events::<Note>().map(|note| note.0)))
        })
    };
    advance(&mut sim, ms(20)).unwrap();
    sim.input_sender().send(entity, Note(7)).unwrap();
    assert_eq!(advance(&mut sim, ms(300)).unwrap_err().tick, Tick(3));
    sim.world_mut().insert(entity, Count(0)).unwrap();
    let frame = advance(&mut sim, ms(0)).unwrap();
    assert_eq!((frame.ticks, frame.dropped), (25, ms(50)));
    assert_eq!((seen, diary(&sim, entity)), ((1..=27).collect(), &[7][..]));
}

/// Counts microseconds and its own readings. Each reading takes 130.
#[derive(Clone, Default)]
struct TestClock(Arc<[AtomicU64; 2]>);

impl Clock for TestClock {
    fn now(&self) -> Duration {
        self.0[1].fetch_add(1, Ordering::Relaxed);
        Duration::from_micros(self.0[0].fetch_add(130, Ordering::Relaxed))
    }
}

#[test]
fn the_runner_keeps_its_rate_through_a_stall_and_an_error() {
    let clock = TestClock::default();
    let pacer = Pacer::new(1000).unwrap().catch_up(NonZeroU32::new(10).unwrap());
    let mut runner = Runner::new(pacer).with_clock(clock.clone());
    let (remote, mut calls, mut dropped) = (runner.remote(), 0, ms(0));
    let mut tick = |lost| {
        (calls, dropped) = (calls + 1, dropped + lost);
        match calls {
            10 => _ = clock.0[0].fetch_add(50_000, Ordering::Relaxed),
            12 => return Err("failed"),
            60 => remote.stop(),
            _ => {}
        }
        Ok(())
    };
    assert_eq!([0, 0].map(|_| runner.run(&mut tick)), [Err("failed"), Ok(())]);
    assert_eq!((calls, dropped), (60, ms(40)));
    assert_eq!(clock.now().as_millis(), 59 + 40);
}

#[test]
fn a_paused_runner_sleeps_until_another_thread_gives_an_order() {
    let (clock, mut pacer) = (TestClock::default(), Pacer::new(1000).unwrap());
    pacer.pause();
    let mut runner = Runner::new(pacer).with_clock(clock.clone());
    let (remote, (sender, ticks)) = (runner.remote(), std::sync::mpsc::channel());
    let server = std::thread::spawn(move || runner.run(|dropped| sender.send(dropped)));
    for _ in 0..3 {
        remote.adjust(Pacer::step);
        assert_eq!(ticks.recv(), Ok(ms(0)));
    }
    remote.stop();
    server.join().unwrap().unwrap();
    assert_eq!(ticks.iter().count(), 0);
    assert!(clock.0[1].load(Ordering::Relaxed) <= 8);
}
