//! Timers and interpolation are the same however high the tick counter is.

use nextthink::prelude::*;

use crate::support::*;

const NINETY_DAYS: u64 = 90 * 24 * 60 * 60 * 60;
/// The limits of narrower counters fall 10 ticks into a run.
const FIRST_TICKS: [u64; 4] = [0, (1 << 16) - 10, (1 << 32) - 10, NINETY_DAYS];

#[derive(Component, Clone)]
struct Period(u64);

fn ring(cx: &mut Think, period: &Period, diary: &mut Diary) {
    diary.0.push(cx.tick().0);
    if diary.0.len() < 30 {
        cx.think_in(period.0, ring);
    }
}

#[test]
fn scheduled_thinks_run_on_time() {
    const TICKS: u64 = 66_000;
    for first in FIRST_TICKS {
        let mut sim = inline().first_tick(Tick(first)).think_when_due(ring).build().unwrap();
        let periods = [1, 9, 10, 11, 255, 256, 32_768, 65_534, 65_535, 65_536, (1 << 32) + 5];
        let timers = periods.map(|period| {
            let next = NextThink::at(Tick(first + period), ring);
            sim.world_mut().spawn((Period(period), Diary::default(), next))
        });
        run(&mut sim, TICKS);
        for (period, timer) in periods.into_iter().zip(timers) {
            let rings = (1..=(TICKS / period).min(30)).map(|count| first + count * period);
            assert_eq!(diary(&sim, timer), Vec::from_iter(rings), "every {period} from {first}");
        }
    }
}

#[test]
fn periodic_thinks_keep_their_period() {
    for first in FIRST_TICKS {
        let note = |cx: &mut Think, diary: &mut Diary| diary.0.push(cx.tick().0);
        let mut sim = inline().first_tick(Tick(first)).think_every(7, note).build().unwrap();
        let entities = sim.world_mut().spawn_batch(vec![Diary::default(); 20]);
        run(&mut sim, 28);
        for turns in entities.into_iter().map(|entity| diary(&sim, entity)) {
            assert_eq!(turns, [0, 7, 14, 21].map(|later| turns[0] + later), "from {first}");
        }
    }
}

#[test]
fn interpolation_is_exact() {
    const JUMP: u64 = 12;
    for first in FIRST_TICKS {
        let walk = move |cx: &mut Think, at: &mut Position| {
            at.0.x += 4.0;
            if cx.tick().0 == first + JUMP {
                cx.mark_teleported();
            }
        };
        let builder = inline().first_tick(Tick(first)).log::<Position>();
        let mut sim = builder.think(walk).build().unwrap();
        let walker = sim.world_mut().spawn(Position(Vec3::ZERO));
        run(&mut sim, 20);
        let log = sim.snapshot().log();
        assert_eq!(log.span(), Some(Tick(first + 5)..=Tick(first + 20)));
        for step in 5..20 {
            let (from, to) = (Tick(first + step), Tick(first + step + 1));
            let at: Position = log.interpolate(walker, from, to, 0.25).unwrap();
            let expected = 4 * step + u64::from(step + 1 != JUMP);
            assert_eq!(at.0.x, expected as f32, "{step} ticks from {first}");
        }
    }
}
