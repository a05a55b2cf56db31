//! Turns elapsed time into ticks, in integers, so that rounding never adds up.

use std::num::NonZeroU32;
use std::ops::RangeInclusive;
use std::time::Duration;

/// The time scale is kept in millionths.
const UNSCALED: u128 = 1_000_000;
const SCALES: RangeInclusive<f64> = 0.001..=1000.0;
const TICK_LENGTHS: RangeInclusive<Duration> = Duration::from_micros(1)..=Duration::from_hours(24);
/// The default cap on catching up, in nanoseconds of game time.
const USUAL_BACKLOG: u128 = 250_000_000;

/// A setting of a [`Pacer`] is out of range.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum PaceError {
    /// The ticks would be too short or too long.
    #[error("a tick must last from a microsecond to a day, and this rate has {0} in {1:?}")]
    Rate(u32, Duration),
    /// The time scale is too small, too large or not a number.
    #[error("the time scale must be from 0.001 to 1000, not {0}; to stop time, use `pause`")]
    Scale(f64),
}

/// What a call of [`Pacer::advance`] did, and when to call it again.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Frame {
    /// How many ticks ran.
    pub ticks: u32,
    /// How much of the time to the next tick has passed: at least 0, and below 1.
    pub blend: f32,
    /// The real time until the next tick is due; `None` while paused.
    pub until_next: Option<Duration>,
    /// The game time of the ticks that were given up, since too many were due.
    pub dropped: Duration,
}

/// Decides when ticks run, for a host that owns the loop. It reads no clock and never waits.
#[derive(Clone, Debug)]
pub struct Pacer {
    /// Each nanosecond earns `rate * scale` credit, and each tick spends `cost`.
    rate: u128,
    scale: u128,
    cost: u128,
    credit: u128,
    /// The credit that was given up, and has not been reported.
    forfeit: u128,
    most_due: u128,
    steps: u32,
    is_paused: bool,
}

impl Pacer {
    /// Runs this many ticks a second.
    pub fn new(ticks_per_second: u32) -> Result<Self, PaceError> {
        Self::with_rate(ticks_per_second, Duration::from_secs(1))
    }

    /// Runs `ticks` ticks in each `period`, for rates such as one in 15 ms.
    pub fn with_rate(ticks: u32, period: Duration) -> Result<Self, PaceError> {
        if !period.checked_div(ticks).is_some_and(|length| TICK_LENGTHS.contains(&length)) {
            return Err(PaceError::Rate(ticks, period));
        }
        let (rate, period) = (u128::from(ticks), period.as_nanos());
        Ok(Self {
            rate,
            scale: UNSCALED,
            cost: period * UNSCALED,
            credit: 0,
            forfeit: 0,
            most_due: (USUAL_BACKLOG * rate / period).max(2),
            steps: 0,
            is_paused: false,
        })
    }

    /// Sets how many ticks can be due at once; time beyond that is dropped. The default is those of
    /// a quarter of a second, and at least 2.
    #[must_use]
    pub fn catch_up(self, ticks: NonZeroU32) -> Self {
        Self { most_due: ticks.get().into(), ..self }
    }

    /// Lets `elapsed` pass, and calls `tick` for each tick that is due. That is the place to read
    /// the tick's events.
    ///
    /// # Errors
    ///
    /// The first from `tick`. That tick and those after it stay due for the next call.
    pub fn advance<E>(
        &mut self,
        elapsed: Duration,
        mut tick: impl FnMut() -> Result<(), E>,
    ) -> Result<Frame, E> {
        self.pass(elapsed);
        let mut ticks = 0u32;
        while self.is_due() {
            tick()?;
            self.count_tick();
            ticks = ticks.saturating_add(1);
        }
        let blend = ((self.credit as f64 / self.cost as f64) as f32).min(1f32.next_down());
        Ok(Frame { ticks, blend, until_next: self.until_next(), dropped: self.take_dropped() })
    }

    /// Stops time. The blend fraction stays where it is.
    pub fn pause(&mut self) {
        self.is_paused = true;
    }

    /// Lets time pass again.
    pub fn resume(&mut self) {
        self.is_paused = false;
    }

    /// Whether time is stopped.
    pub fn is_paused(&self) -> bool {
        self.is_paused
    }

    /// Makes one more tick due, even while paused.
    pub fn step(&mut self) {
        self.steps = self.steps.saturating_add(1);
    }

    /// Makes game time pass this many times as fast as real time, to the nearest millionth.
    pub fn set_scale(&mut self, scale: f64) -> Result<(), PaceError> {
        if !SCALES.contains(&scale) {
            return Err(PaceError::Scale(scale));
        }
        self.scale = (scale * UNSCALED as f64).round() as u128;
        Ok(())
    }

    /// How many times as fast as real time game time passes.
    pub fn scale(&self) -> f64 {
        self.scale as f64 / UNSCALED as f64
    }

    pub(super) fn pass(&mut self, elapsed: Duration) {
        if !self.is_paused {
            let earned = elapsed.as_nanos().saturating_mul(self.rate * self.scale);
            self.credit = self.credit.saturating_add(earned);
            // Only whole ticks are dropped, so the rest keep their beat.
            let excess = (self.credit / self.cost).saturating_sub(self.most_due) * self.cost;
            self.credit -= excess;
            self.forfeit = self.forfeit.saturating_add(excess);
        }
    }

    pub(super) fn is_due(&self) -> bool {
        self.steps > 0 || !self.is_paused && self.credit >= self.cost
    }

    pub(super) fn count_tick(&mut self) {
        match self.steps {
            0 => self.credit -= self.cost,
            _ => self.steps -= 1,
        }
    }

    /// Rounded up, so that a tick is due after waiting this long.
    pub(super) fn until_next(&self) -> Option<Duration> {
        if self.is_due() {
            return Some(Duration::ZERO);
        }
        let wait = || nanos((self.cost - self.credit).div_ceil(self.rate * self.scale));
        (!self.is_paused).then(wait)
    }

    pub(super) fn take_dropped(&mut self) -> Duration {
        let per_nanosecond = self.rate * UNSCALED;
        let dropped = nanos(self.forfeit / per_nanosecond);
        self.forfeit %= per_nanosecond;
        dropped
    }
}

fn nanos(count: u128) -> Duration {
    Duration::from_nanos_u128(count.min(Duration::MAX.as_nanos()))
}
