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
    phases: [Duration; Phase::ALL.len()],
    work: Duration,
    critical_path: Duration,
    entity_thinks: u64,
    messages: u64,
}

impl Measurements {
    pub fn new() -> Self {
        // Sized now, so that it never grows between ticks.
        let nanoseconds =
            Histogram::new_with_max(LONGEST_TICK.as_nanos() as u64, SIGNIFICANT_DIGITS)
                .expect("the bounds are valid");
        let (total, longest, phases, work, critical_path, entity_thinks, messages) =
            Default::default();
        Self { nanoseconds, total, longest, phases, work, critical_path, entity_thinks, messages }
    }

    pub fn add(&mut self, elapsed: Duration, stats: &TickStats) {
        self.nanoseconds.saturating_record(elapsed.as_nanos() as u64);
        self.total += elapsed;
        self.longest = self.longest.max(elapsed);
        for (sum, phase) in self.phases.iter_mut().zip(Phase::ALL) {
            *sum += stats.time_in(phase);
        }
        self.work += stats.work();
        self.critical_path += stats.critical_path();
        self.entity_thinks += stats.entity_thinks;
        self.messages += stats.messages;
    }

    pub fn mean(&self) -> Duration {
        self.per_tick(self.total)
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
        Phase::ALL.into_iter().zip(self.phases.map(|sum| self.per_tick(sum)))
    }

    /// The most that any number of cores could speed these ticks up, compared with one.
    pub fn parallelism(&self) -> f64 {
        self.work.div_duration_f64(self.critical_path)
    }

    pub fn ticks_per_second(&self) -> f64 {
        self.per_second(self.nanoseconds.len())
    }

    pub fn entity_thinks_per_second(&self) -> f64 {
        self.per_second(self.entity_thinks)
    }

    pub fn messages_per_second(&self) -> f64 {
        self.per_second(self.messages)
    }

    fn per_tick(&self, sum: Duration) -> Duration {
        sum / self.nanoseconds.len().max(1) as u32
    }

    fn per_second(&self, count: u64) -> f64 {
        count as f64 / self.total.as_secs_f64()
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
        (1..=200).for_each(|tick| measured.add(MS * tick, &TickStats::default()));
        assert_eq!((measured.mean(), measured.max()), (MS * 201 / 2, MS * 200));
        assert!(measured.percentile(50.0).abs_diff(MS * 100) < MS / 5);
        assert!(measured.percentile(99.0).abs_diff(MS * 198) < MS / 5);
        assert_eq!(measured.percentile(100.0), measured.max());
    }

    #[test]
    fn parallelism_is_a_ratio_of_sums() {
        let (mut measured, mut stats) = (Measurements::new(), TickStats::default());
        stats.serial = MS;
        measured.add(MS, &stats);
        stats.batches = vec![vec![MS * 2; 5]];
        measured.add(MS, &stats);
        assert_eq!(measured.parallelism(), (1.0 + 11.0) / (1.0 + 3.0));
    }
}
