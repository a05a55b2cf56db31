//! A crew whose jobs run in ever different orders, on ever different threads.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use nextthink::Random;
use nextthink::jobs::{Clock, Crew, Executor, Helper, Pool};

pub fn crew(pool: &Pool, seed: u64) -> Crew {
    let executor =
        Unreliable { pool: pool.clone(), late: Mutex::default(), dice: Dice(seed.into()) };
    Crew::new(executor).with_clock(Erratic { nanos: AtomicU64::new(0), dice: Dice((!seed).into()) })
}

/// Relaxed, so that it orders nothing that the engine should have ordered itself.
struct Dice(AtomicU64);

impl Dice {
    fn roll(&self, sides: i32) -> i32 {
        Random::new(self.0.fetch_add(1, Relaxed)).range(0..sides)
    }
}

/// Loses some helpers, and holds others back until a later call.
struct Unreliable {
    pool: Pool,
    late: Mutex<Option<Helper>>,
    dice: Dice,
}

impl Executor for Unreliable {
    fn workers(&self) -> usize {
        self.pool.workers()
    }

    fn spawn(&self, helper: Helper) {
        let late = || self.late.lock().expect("nothing panics under this lock");
        let helpers = match self.dice.roll(16) {
            0 => [None, None],
            1 => [late().replace(helper), None],
            _ => [late().take(), Some(helper)],
        };
        helpers.into_iter().flatten().for_each(|helper| self.pool.spawn(helper));
    }
}

/// Is read around every job, so its naps delay them. Its jumps make jobs look slow, which has the
/// engine call for helpers and cut chunks into pieces.
struct Erratic {
    nanos: AtomicU64,
    dice: Dice,
}

impl Clock for Erratic {
    fn now(&self) -> Duration {
        match self.dice.roll(200) {
            0 => std::thread::sleep(Duration::from_micros(200)),
            1..5 => std::thread::yield_now(),
            _ => {}
        }
        let jump = match self.dice.roll(100) {
            0 => 20_000_000,
            1..20 => 200_000,
            _ => 500,
        };
        Duration::from_nanos(self.nanos.fetch_add(jump, Relaxed))
    }
}
