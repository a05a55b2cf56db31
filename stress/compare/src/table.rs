//! The results as Markdown.

use indicatif::HumanCount;

use crate::cli::Options;
use crate::contender::{Contender, Peer};
use crate::process::Report;
use crate::race::Race;

/// For a figure that nothing measured.
const ABSENT: &str = "-";

pub fn heading(options: &Options) -> String {
    let Options { seed, runs, .. } = options;
    let warmup = u64::from(options.warmup);
    let (first, last) = (warmup + 1, warmup + u64::from(options.ticks));
    format!(
        "Medians of {runs} alternating runs, over ticks {first} to {last} with seed {seed}. \
         `plain` and `tuned` are nextthink.\n\nMean tick in microseconds, and speed-ups:\n"
    )
}

pub fn times_header(contenders: &[Contender]) -> String {
    let ratios = ["plain over bevy-usual", "plain over hecs", "tuned over best hand-tuned"];
    header(contenders.iter().map(Contender::to_string).chain(ratios.map(String::from)))
}

pub fn times_row(race: &Race) -> String {
    let times = race.contenders.iter().map(|&it| race.mean_tick(it).map(amount));
    let plain = [Peer::BevyUsual, Peer::Hecs].map(|it| race.plain_over(it).map(ratio));
    let tuned = race.tuned_over_best().map(|(value, peer)| format!("{} ({peer})", ratio(value)));
    row(race, times.chain(plain).chain([tuned]))
}

/// A table each for jitter, memory and parallelism.
pub fn details(races: &[Race], contenders: &[Contender]) -> String {
    let table = |title, of: &[Contender], figure: fn(&Report) -> _, show: fn(f64) -> String| {
        let rows = races.iter().map(|race| {
            "\n".to_owned() + &row(race, of.iter().map(|&it| race.median(it, figure).map(show)))
        });
        let header = header(of.iter().map(Contender::to_string));
        format!("\n{title}:\n\n{header}{}", rows.collect::<String>())
    };
    let ours = [Contender::Plain, Contender::Tuned];
    [
        table("p99 over p50", contenders, |it| Some(it.tick_us.p99 / it.tick_us.p50), ratio),
        table("Peak memory in MB", contenders, |it| it.peak_rss_mb, amount),
        table("Parallelism (work over critical path)", &ours, |it| it.parallelism, amount),
    ]
    .join("\n")
}

fn header(columns: impl Iterator<Item = String>) -> String {
    let columns: Vec<String> = columns.collect();
    let rule = "--:|".repeat(2 + columns.len());
    format!("| workload | entities | threads | {} |\n|---|{rule}", columns.join(" | "))
}

fn row(race: &Race, cells: impl Iterator<Item = Option<String>>) -> String {
    let cells: Vec<String> = cells.map(|cell| cell.unwrap_or(ABSENT.into())).collect();
    let (case, cells) = (race.case, cells.join(" | "));
    let entities = HumanCount(case.entities.into());
    format!("| {} | {entities} | {} | {cells} |", case.workload, case.threads)
}

fn amount(value: f64) -> String {
    if value < 100.0 { format!("{value:.1}") } else { HumanCount(value.round() as u64).to_string() }
}

pub fn ratio(value: f64) -> String {
    format!("{value:.2}x")
}
