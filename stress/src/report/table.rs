//! A table for people.

use std::fmt::Display;
use std::io::{self, Write};
use std::time::Duration;

use indicatif::HumanCount;

use crate::run::Outcome;
use crate::scenario::Scenario;

pub fn write_table(out: &mut impl Write, scenario: &Scenario, outcome: &Outcome) -> io::Result<()> {
    let Outcome { length, last_tick, threads, census, measured, .. } = outcome;
    writeln!(out, "{scenario}, {threads} thread{}", if *threads == 1 { "" } else { "s" })?;
    writeln!(out, "after tick {last_tick}: {census}")?;

    writeln!(out, "\nspeed over ticks {} to {last_tick}", last_tick - u64::from(length.ticks) + 1)?;
    row(out, "ticks/s", rate(measured.ticks_per_second()))?;
    row(out, "entity-thinks/s", rate(measured.entity_thinks_per_second()))?;
    row(out, "messages/s", rate(measured.messages_per_second()))?;
    row(out, "parallelism", format!("{:.1}x", measured.parallelism()))?;

    writeln!(out, "\ntime of a tick")?;
    row(out, "mean", time(measured.mean()))?;
    row(out, "p50", time(measured.percentile(50.0)))?;
    row(out, "p99", time(measured.percentile(99.0)))?;
    row(out, "max", time(measured.max()))?;

    writeln!(out, "\nmean time by phase")?;
    for (phase, mean) in measured.phases() {
        let share = 100.0 * mean.div_duration_f64(measured.sampled(|stats| stats.elapsed));
        row(out, phase, format!("{} {share:5.1}%", time(mean)))?;
    }

    writeln!(out, "\nmean time by think, over all workers")?;
    for (think, mean) in measured.thinks() {
        row(out, think, time(mean))?;
    }

    for (title, transfer) in [("load", outcome.loaded), ("save, to the disk", outcome.saved)] {
        let Some(transfer) = transfer else { continue };
        writeln!(out, "\n{title}")?;
        row(out, "bytes", HumanCount(transfer.bytes).to_string())?;
        row(out, "time", time(transfer.time))?;
        row(out, "MB/s", rate(transfer.megabytes_per_second()))?;
    }

    writeln!(out, "\nat the end")?;
    if let Some(megabytes) = outcome.peak_rss_mb {
        row(out, "peak memory", format!("{megabytes:.1} MB"))?;
    }
    row(out, "checksum", format!("{:016x}", outcome.checksum))?;
    row(out, "state hash", format!("{:016x}", outcome.state_hash))
}

fn row(out: &mut impl Write, label: impl Display, value: String) -> io::Result<()> {
    writeln!(out, "  {label:<16}{value:>18}")
}

fn rate(per_second: f64) -> String {
    if per_second < 100.0 {
        format!("{per_second:.1}")
    } else {
        HumanCount(per_second.round() as u64).to_string()
    }
}

fn time(time: Duration) -> String {
    format!("{time:.2?}")
}
