//! The times of a run's ticks, in few enough columns to plot.

use std::time::Duration;

use nextthink::Tick;

const MOST_COLUMNS: u32 = 500;

pub struct Series {
    pub ticks_per_column: u32,
    pub columns: Vec<Column>,
}

/// Consecutive ticks.
pub struct Column {
    pub first: Tick,
    pub ticks: u32,
    total: Duration,
    pub longest: Duration,
}

impl Series {
    pub fn new(ticks: u32) -> Self {
        Self { ticks_per_column: ticks.div_ceil(MOST_COLUMNS), columns: Vec::new() }
    }

    pub fn add(&mut self, tick: Tick, elapsed: Duration) {
        match self.columns.last_mut().filter(|last| last.ticks < self.ticks_per_column) {
            Some(last) => {
                last.ticks += 1;
                last.total += elapsed;
                last.longest = last.longest.max(elapsed);
            }
            None => self.columns.push(Column {
                first: tick,
                ticks: 1,
                total: elapsed,
                longest: elapsed,
            }),
        }
    }
}

impl Column {
    pub fn mean(&self) -> Duration {
        self.total / self.ticks
    }

    pub fn last(&self) -> Tick {
        self.first + u64::from(self.ticks - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_keeps_its_spikes() {
        let mut series = Series::new(1001);
        for tick in 1..=1001 {
            series.add(Tick(tick), Duration::from_millis(if tick == 5 { 10 } else { 1 }));
        }
        let spike = &series.columns[1];
        assert_eq!((series.columns.len(), spike.first, spike.last()), (334, Tick(4), Tick(6)));
        assert_eq!((spike.mean().as_millis(), spike.longest.as_millis()), (4, 10));
    }
}
