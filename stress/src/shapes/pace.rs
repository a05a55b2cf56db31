//! How often a trial ticks, and so which clock shows its cost.

use std::time::{Duration, Instant};

use crate::cpu_time::cpu_time;
use crate::error::Error;

const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);

#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    /// Ticks follow each other at once. Their cost is wall time.
    FlatOut,
    /// A tick and a nap in each frame. Their cost is the CPU time of all threads.
    SixtyHertz,
    /// As `SixtyHertz` while warming up, and then only the naps.
    Paused,
}

impl Pace {
    /// The mean cost of `frame`, which runs at least `least` times and for at least `span`.
    pub fn mean_cost(
        self,
        least: u32,
        span: Duration,
        mut frame: impl FnMut() -> Result<(), Error>,
    ) -> Result<Duration, Error> {
        let (start, mut frames) = (Instant::now(), 0);
        let spent = || if self == Self::FlatOut { Ok(start.elapsed()) } else { cpu_time() };
        let before = spent()?;
        while frames < least || start.elapsed() < span {
            frame()?;
            frames += 1;
            if self != Self::FlatOut {
                std::thread::sleep((FRAME * frames).saturating_sub(start.elapsed()));
            }
        }
        Ok((spent()? - before) / frames)
    }
}
