//! The report's plots, as inline SVG. `html!` escapes all text that is put into it.

use std::time::Duration;

use maud::{Markup, html};
use nextthink::Tick;

use super::series::Series;
use super::spans::Span;

const WIDTH: f64 = 1000.0;
/// Room for the labels of the vertical axis.
const LEFT: f64 = 70.0;
const PLOT_WIDTH: f64 = WIDTH - LEFT - 30.0;
/// Room for the labels of the horizontal axis.
const FOOT: f64 = 22.0;
const ROW: f64 = 18.0;
/// At the size of the font.
const LETTER_WIDTH: f64 = 6.4;

/// A bar for each tick, or for the mean and the longest of a few.
pub fn tick_times(series: &Series, slowest: Tick) -> Markup {
    const HEIGHT: f64 = 200.0;
    const TOP: f64 = 10.0;
    let columns = &series.columns;
    let most = columns.iter().map(|it| it.longest).max().unwrap_or_default();
    let width = PLOT_WIDTH / columns.len() as f64;
    let x = |column: usize| round(LEFT + width * column as f64);
    let y = |time| round(TOP + HEIGHT * (1.0 - share(time, most)));
    let bar = |column, time, class| {
        html! { rect class=(class) x=(x(column)) y=(y(time)) width=(round(width)) height=(round(TOP + HEIGHT - y(time))) {} }
    };
    html! {
        svg viewBox={ "0 0 " (WIDTH) " " (TOP + HEIGHT + FOOT) } role="img" aria-label="Tick time over the run" {
            @for time in marks(most) {
                line x1=(LEFT) x2=(LEFT + PLOT_WIDTH) y1=(y(time)) y2=(y(time)) {}
                text x=(LEFT - 6.0) y=(y(time) + 4.0) text-anchor="end" { (format!("{time:?}")) }
            }
            @for (index, column) in columns.iter().enumerate() {
                @let has_slowest = (column.first..=column.last()).contains(&slowest);
                g {
                    title {
                        "tick " (column.first.0)
                        @if column.ticks > 1 { " to " (column.last().0) ": mean " (time(column.mean())) ", longest" } @else { ":" }
                        " " (time(column.longest))
                    }
                    (bar(index, column.longest, if has_slowest { "slowest" } else { "longest" }))
                    @if column.ticks > 1 || !has_slowest { (bar(index, column.mean(), "mean")) }
                }
                @if index % columns.len().div_ceil(10) == 0 {
                    text x=(x(index) + round(width / 2.0)) y=(TOP + HEIGHT + 16.0) text-anchor="middle" { (column.first.0) }
                }
            }
        }
    }
}

/// A lane for each worker: the phases, then its jobs, then the functions in those.
pub fn timeline(spans: &[Span], workers: usize) -> Markup {
    let Some(tick) = spans.iter().find(|span| span.category == "tick") else { return html! {} };
    let row = |span: &Span| match span.category {
        "job" if span.depth < 3 => 1.0 + 2.2 * span.thread as f64 + 0.2,
        "job" | "call" => 2.0 + 2.2 * span.thread as f64 + 0.2,
        _ => 0.0,
    };
    // A shared pool may lend more threads than work at once.
    let lanes = spans.iter().map(|span| span.thread + 1).fold(workers, usize::max);
    let height = ROW * (1.2 + 2.2 * lanes as f64);
    let length = |time| round(PLOT_WIDTH * share(time, tick.duration));
    html! {
        svg viewBox={ "0 0 " (WIDTH) " " (round(height + FOOT)) } role="img" aria-label="The workers in the slowest tick" {
            @for time in marks(tick.duration) {
                line x1=(LEFT + length(time)) x2=(LEFT + length(time)) y1="0" y2=(round(height)) {}
                text x=(LEFT + length(time)) y=(round(height + 14.0)) text-anchor="middle" { (format!("{time:?}")) }
            }
            text x=(LEFT - 6.0) y="13" text-anchor="end" { "phase" }
            @for lane in 0..lanes {
                text x=(LEFT - 6.0) y=(round(ROW * (2.4 + 2.2 * lane as f64))) text-anchor="end" { "worker " (lane) }
            }
            @for span in spans.iter().filter(|span| span.category != "tick") {
                @let (x, y) = (round(LEFT + length(span.start.saturating_sub(tick.start))), round(ROW * row(span)));
                @let width = length(span.duration);
                g {
                    title {
                        (span.label) ": " (time(span.duration))
                        @if let Some((name, count)) = span.count { ", " (count) " " (name) }
                    }
                    rect.span x=(x) y=(y) width=(width.max(0.3)) height=(ROW - 1.0) fill=(colour(&span.label)) {}
                    @if width > LETTER_WIDTH * span.label.chars().count() as f64 + 4.0 {
                        text.inside x=(round(x + 3.0)) y=(round(y + 12.5)) { (span.label) }
                    }
                }
            }
        }
    }
}

/// A bar in a table, `share` of its cell wide.
pub fn bar(share: f64, label: &str) -> Markup {
    html! { td.bar { div style={ "width:" (round(100.0 * share)) "%;background:" (colour(label)) } {} } }
}

pub fn share(part: Duration, whole: Duration) -> f64 {
    part.div_duration_f64(whole.max(Duration::from_nanos(1)))
}

pub fn time(time: Duration) -> String {
    format!("{time:.2?}")
}

/// The same in every plot.
fn colour(label: &str) -> String {
    let hue = label.bytes().fold(0u32, |hue, byte| (hue * 37 + u32::from(byte)) % 359);
    format!("hsl({hue} 60% 72%)")
}

/// Up to 8 round times, from zero.
fn marks(most: Duration) -> impl Iterator<Item = Duration> {
    let steps = (0..18).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)));
    let step = steps.map(Duration::from_nanos).find(|&step| step * 8 > most).unwrap_or(most);
    (0..8).map(move |count| step * count).take_while(move |&mark| mark <= most)
}

fn round(length: f64) -> f64 {
    crate::report::round(length, 2)
}
