//! The report: one page that needs no other file, and no script.

use std::time::Duration;

use indicatif::{HumanBytes, HumanCount};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use nextthink::{ArchetypeStats, TickStats};

use super::SlowTick;
use super::plots::{self, bar, share, time};
use super::series::Series;
use crate::measure::Measurements;
use crate::run::Outcome;

pub struct Report<'a> {
    pub title: String,
    pub outcome: &'a Outcome,
    pub series: &'a Series,
    pub slowest: &'a SlowTick,
    pub archetypes: Vec<ArchetypeStats>,
    pub storage_bytes: usize,
}

impl Report<'_> {
    pub fn render(&self) -> String {
        let Self {
            title, outcome: Outcome { measured, threads, length, .. }, series, slowest, ..
        } = self;
        let figures = [
            ("ticks", HumanCount(length.ticks.into()).to_string()),
            ("workers", threads.to_string()),
            ("mean", time(measured.mean())),
            ("p50", time(measured.percentile(50.0))),
            ("p99", time(measured.percentile(99.0))),
            ("slowest", time(slowest.elapsed)),
            ("parallelism", format!("{:.1}x", measured.parallelism())),
        ];
        let phases =
            measured.phases().map(|(it, mean)| (it.to_string(), mean, slowest.stats.time_in(it)));
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width";
                    title { (title) }
                    style { (PreEscaped(include_str!("page.css"))) }
                }
                body {
                    h1 { (title) }
                    dl { @for (name, value) in figures { div { dt { (name) } dd { (value) } } } }

                    h2 { "Tick time" }
                    p {
                        @if series.ticks_per_column > 1 { "Each bar is the mean of " (series.ticks_per_column) " ticks, and paler, the longest of them. " }
                        "Red is the slowest tick. Times include the recording of spans."
                    }
                    (plots::tick_times(series, slowest.tick))

                    h2 { "The slowest tick: " (slowest.tick.0) }
                    p { "Each worker's jobs, and below them the functions that they ran. Point at one for its time." }
                    (plots::timeline(&slowest.spans, *threads))

                    h2 { "Cost by phase" }
                    (costs("phase", phases.collect()))
                    h2 { "Cost by think" }
                    p { "Summed over all workers." }
                    (costs("function", thinks(measured, &slowest.stats)))

                    h2 { "Memory by archetype" }
                    p {
                        "The columns of the last snapshot. With the slot table, the log and the buffers kept for reuse, storage takes "
                        (HumanBytes(self.storage_bytes as u64)) "."
                    }
                    (memory(&self.archetypes))
                }
            }
        };
        page.into_string()
    }
}

/// A name, its mean time in a tick, and its time in the slowest.
type Cost = (String, Duration, Duration);

/// The dearest first. One that is rare may have run only in the slowest tick.
fn thinks(measured: &Measurements, slowest: &TickStats) -> Vec<Cost> {
    let means = measured.thinks().into_iter();
    let mut costs: Vec<Cost> =
        means.map(|(name, mean)| (name.into(), mean, Duration::ZERO)).collect();
    for think in &slowest.thinks {
        match costs.iter_mut().find(|cost| cost.0 == think.name) {
            Some(cost) => cost.2 = think.time,
            None => costs.push((think.name.clone(), Duration::ZERO, think.time)),
        }
    }
    costs.sort_by_key(|&(_, mean, worst)| std::cmp::Reverse((mean, worst)));
    costs
}

fn costs(heading: &str, costs: Vec<Cost>) -> Markup {
    let most = costs.iter().map(|&(_, mean, worst)| mean.max(worst)).max().unwrap_or_default();
    html! {
        table {
            tr { th { (heading) } th.number { "mean" } th {} th.number { "in the slowest" } th {} }
            @for (name, mean, worst) in costs {
                tr {
                    td { (name) }
                    @for cost in [mean, worst] { td.number { (time(cost)) } (bar(share(cost, most), &name)) }
                }
            }
        }
    }
}

fn memory(archetypes: &[ArchetypeStats]) -> Markup {
    let most = archetypes.iter().map(|it| it.bytes).fold(1, usize::max);
    html! {
        table {
            tr { th { "components" } @for name in ["entities", "chunks", "memory"] { th.number { (name) } } th {} }
            @for archetype in archetypes {
                tr {
                    td { (archetype.components.join(", ")) }
                    td.number { (HumanCount(archetype.entities as u64)) }
                    td.number { (archetype.chunks) }
                    td.number { (HumanBytes(archetype.bytes as u64)) }
                    (bar(archetype.bytes as f64 / most as f64, "memory"))
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::explain::spans::Span;

    #[test]
    fn names_stay_text() {
        const NAME: &str = "</svg><script>\"&";
        let second = Duration::from_secs(1);
        let span = |category| Span {
            category,
            label: NAME.into(),
            count: None,
            thread: 0,
            depth: 0,
            start: Duration::ZERO,
            duration: second,
        };
        let mut archetype = ArchetypeStats::default();
        archetype.components.push(NAME.into());
        for part in [
            costs("function", vec![(NAME.into(), second, second)]),
            memory(&[archetype]),
            plots::timeline(&[span("tick"), span("call")], 1),
        ] {
            let text = part.into_string();
            assert!(text.contains("&lt;/svg&gt;&lt;script&gt;&quot;&amp;"), "{text}");
            assert!(!text.contains("<script>"), "{text}");
        }
    }
}
