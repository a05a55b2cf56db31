//! Chooses the moment to draw: as late as can be, while the tick after it has nearly always arrived.

use std::time::Duration;

use nextthink_core::{Moment, Tick};

/// Further off than this, in seconds, the clock jumps rather than glides.
const MOST_ERROR: f64 = 1.0;
/// How much faster or slower than real time it may run.
const MOST_GLIDE: f64 = 0.1;

/// Times are in seconds. The server's count from the tick `base`.
pub struct Clock {
    rate: f64,
    base: Tick,
    /// The server's time less ours, by the quickest of recent packets.
    offset: f64,
    /// How much later than that packets come. It rises fast and falls slowly, as does the next.
    jitter: f64,
    /// Between ticks that arrive.
    gap: f64,
    /// The server's time of the newest tick.
    newest: Option<f64>,
    /// The server's time that is being drawn, and ours when that was set.
    playhead: Option<(f64, f64)>,
}

impl Clock {
    pub fn new(rate: f64) -> Self {
        Self {
            rate,
            base: Tick(0),
            offset: 0.0,
            jitter: 0.0,
            gap: rate.recip(),
            newest: None,
            playhead: None,
        }
    }

    /// Notes the first packet of a round that is later than any so far.
    pub fn observe(&mut self, tick: Tick, now: Duration) {
        let time = (i128::from(tick.0) - i128::from(self.base.0)) as f64 / self.rate;
        let lateness = self.offset - (time - now.as_secs_f64());
        let Some(newest) = self.newest.filter(|&it| time >= it && lateness.abs() <= MOST_ERROR)
        else {
            let offset = -now.as_secs_f64();
            return *self = Self { base: tick, offset, newest: Some(0.0), ..Self::new(self.rate) };
        };
        if time > newest {
            // Following late packets a little lets it track a route that has become slower.
            self.offset -= if lateness < 0.0 { lateness } else { lateness * 0.02 };
            follow(&mut self.jitter, lateness.max(0.0));
            follow(&mut self.gap, time - newest);
            self.newest = Some(time);
        }
    }

    /// How far behind the quickest packets it aims to be.
    pub fn delay(&self) -> Duration {
        Duration::from_secs_f64((1.25 * (self.gap + self.jitter)).clamp(0.0, MOST_ERROR))
    }

    pub fn advance(&mut self, now: Duration) {
        let (Some(newest), now) = (self.newest, now.as_secs_f64()) else { return };
        let target = now + self.offset - self.delay().as_secs_f64();
        let glided = self.playhead.and_then(|(time, then)| {
            let elapsed = (now - then).max(0.0);
            let (error, most) = (target - (time + elapsed), elapsed * MOST_GLIDE);
            (error.abs() <= MOST_ERROR).then(|| time + elapsed + error.clamp(-most, most))
        });
        self.playhead = Some((glided.unwrap_or(target).min(newest), now));
    }

    pub fn moment(&self) -> Moment {
        let ticks = self.playhead.map_or(0.0, |(time, _)| time * self.rate).max(0.0);
        (self.base + ticks as u64).and(ticks.fract() as f32)
    }
}

fn follow(estimate: &mut f64, sample: f64) {
    *estimate += (sample - *estimate) * if sample > *estimate { 0.5 } else { 0.02 };
}
