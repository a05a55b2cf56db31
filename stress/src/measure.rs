//! Adds up the figures of the timed ticks.

use std::time::Duration;

use hdrhistogram::Histogram;
use nextthink::{Phase, TickStats};

/// Percentiles are right to 0.1%.
const SIGNIFICANT_DIGITS: u8 = 3;
const LONGEST_TICK: Duration = Duration::from_secs(3600);

pub struct Measurements {
    nanoseconds: Histogram<u64>,
    total: Duration,
    longest: Duration,
    /// The statistics of some of the ticks.
    samples: Vec<TickStats>,
}

impl Measurements {
    pub fn new() -> Self {
        // Sized now, so that it never grows between ticks.
        let nanoseconds =
            Histogram::new_with_max(LONGEST_TICK.as_nanos() as u64, SIGNIFICANT_DIGITS)
                .expect("the bounds are valid");
        Self { nanoseconds, total: Duration::ZERO, longest: Duration::ZERO, samples: Vec::new() }
    }

    pub fn add_time(&mut self, elapsed: Duration) {
        self.nanoseconds.saturating_record(elapsed.as_nanos() as u64);
        self.total += elapsed;
        self.longest = self.longest.max(elapsed);
    }

    /// Whether the statistics of the tick just added are wanted. Adding them up pulls the workers'
    /// memory to this core, so most ticks go without, and a long run keeps a bounded number.
    pub fn wants_sample(&self) -> bool {
        // Odd, so that samples do not fall in step with anything that recurs.
        let period = (8 << (self.samples.len() / 128)) - 1;
        self.nanoseconds.len() % period == 1
    }

    pub fn add_sample(&mut self, stats: TickStats) {
        self.samples.push(stats);
    }

    pub fn mean(&self) -> Duration {
        self.total / self.nanoseconds.len().max(1) as u32
    }

    pub fn percentile(&self, percent: f64) -> Duration {
        // The histogram rounds up, which could pass the exact maximum.
        Duration::from_nanos(self.nanoseconds.value_at_percentile(percent)).min(self.longest)
    }

    pub fn max(&self) -> Duration {
        self.longest
    }

    /// The mean time of each phase in a tick.
    pub fn phases(&self) -> impl Iterator<Item = (Phase, Duration)> {
        Phase::ALL.into_iter().map(|phase| (phase, self.sampled(|stats| stats.time_in(phase))))
    }

    /// The mean time of each think in a tick, summed over the workers.
    pub fn thinks(&self) -> Vec<(&str, Duration)> {
        let mut means: Vec<(&str, Duration)> = Vec::new();
        for think in self.samples.iter().flat_map(|stats| &stats.thinks) {
            let share = think.time / self.samples.len() as u32;
            match means.iter_mut().find(|(name, _)| *name == think.name) {
                Some((_, mean)) => *mean += share,
                None => means.push((&think.name, share)),
            }
        }
        means
    }

    /// The most that any number of cores could speed these ticks up, compared with one.
    pub fn parallelism(&self) -> f64 {
        self.sampled(TickStats::work).div_duration_f64(self.sampled(TickStats::critical_path))
    }

    pub fn ticks_per_second(&self) -> f64 {
        self.mean().as_secs_f64().recip()
    }

    pub fn entity_thinks_per_second(&self) -> f64 {
        self.per_second(|stats| stats.entity_thinks)
    }

    pub fn messages_per_second(&self) -> f64 {
        self.per_second(|stats| stats.messages)
    }

    /// The mean of a time over the sampled ticks.
    pub fn sampled(&self, time: impl Fn(&TickStats) -> Duration) -> Duration {
        self.samples.iter().map(time).sum::<Duration>() / self.samples.len().max(1) as u32
    }

    fn per_second(&self, count: impl Fn(&TickStats) -> u64) -> f64 {
        let total: u64 = self.samples.iter().map(count).sum();
        total as f64 / self.samples.len() as f64 * self.ticks_per_second()
    }
}

/// The most memory that the process has held. Only Linux says.
pub fn peak_rss_mb() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(kilobytes.trim_end_matches("kB").trim().parse::<f64>().ok()? / 1024.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: Duration = Duration::from_millis(1);

    #[test]
    fn times_are_summarised() {
        let mut measured = Measurements::new();
        (1..=200).for_each(|tick| measured.add_time(MS * tick));
        assert_eq!((measured.mean(), measured.max()), (MS * 201 / 2, MS * 200));
        assert!(measured.percentile(50.0).abs_diff(MS * 100) < MS / 5);
        assert!(measured.percentile(99.0).abs_diff(MS * 198) < MS / 5);
        assert_eq!(measured.percentile(100.0), measured.max());
    }

    #[test]
    fn parallelism_is_a_ratio_of_sums() {
        let (mut measured, mut stats) = (Measurements::new(), TickStats::default());
        stats.serial = MS;
        measured.add_sample(stats.clone());
        stats.batches = vec![vec![MS * 2; 5]];
        measured.add_sample(stats.clone());
        assert_eq!(measured.parallelism(), (1.0 + 11.0) / (1.0 + 3.0));
    }
}
