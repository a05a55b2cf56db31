//! One line for programs. Up to `peak_rss_mb`, it is the line that the peer engines print.

use std::io::{self, Write};
use std::time::Duration;

use serde::Serialize;

use crate::files::Transfer;
use crate::measure::Measurements;
use crate::run::Outcome;
use crate::scenario::Scenario;

#[derive(Serialize)]
struct Line {
    engine: &'static str,
    workload: String,
    entities: u32,
    threads: usize,
    seed: u64,
    /// With the warm-up: the tick that the checksum belongs to.
    ticks: u64,
    checksum: String,
    live: usize,
    tick_us: TickTimes,
    peak_rss_mb: Option<f64>,
    state_hash: String,
    parallelism: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    load: Option<Speed>,
    #[serde(skip_serializing_if = "Option::is_none")]
    save: Option<Speed>,
}

#[derive(Serialize)]
struct Speed {
    bytes: u64,
    mb_per_s: f64,
}

#[derive(Serialize)]
pub struct TickTimes {
    mean: f64,
    p50: f64,
    p99: f64,
    max: f64,
}

impl TickTimes {
    pub fn of(measured: &Measurements) -> Self {
        Self {
            mean: microseconds(measured.mean()),
            p50: microseconds(measured.percentile(50.0)),
            p99: microseconds(measured.percentile(99.0)),
            max: microseconds(measured.max()),
        }
    }
}

pub fn write_json(out: &mut impl Write, scenario: &Scenario, outcome: &Outcome) -> io::Result<()> {
    let measured = &outcome.measured;
    let line = Line {
        engine: "nextthink",
        workload: scenario.workload.to_string(),
        entities: scenario.entities,
        threads: outcome.threads,
        seed: scenario.seed,
        ticks: outcome.last_tick,
        checksum: format!("{:016x}", outcome.checksum),
        live: outcome.census.live,
        tick_us: TickTimes::of(measured),
        peak_rss_mb: outcome.peak_rss_mb.map(|megabytes| round(megabytes, 1)),
        state_hash: format!("{:016x}", outcome.state_hash),
        parallelism: round(measured.parallelism(), 2),
        load: outcome.loaded.map(speed),
        save: outcome.saved.map(speed),
    };
    writeln!(out, "{}", serde_json::to_string(&line)?)
}

fn speed(transfer: Transfer) -> Speed {
    Speed { bytes: transfer.bytes, mb_per_s: round(transfer.megabytes_per_second(), 1) }
}

fn microseconds(time: Duration) -> f64 {
    round(time.as_secs_f64() * 1e6, 2)
}

pub fn round(value: f64, decimals: u32) -> f64 {
    let scale = f64::from(10u32.pow(decimals));
    (value * scale).round() / scale
}
