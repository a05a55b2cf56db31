//! The speed-ups as a bar chart: a row for each case, and a panel for each tier.

use svg::Document;
use svg::node::element::{Group, Line, Rectangle, Text};

use crate::contender::Peer;
use crate::race::Race;
use crate::table::ratio;

/// There is no background, so the colours are mid-tones that show on both white and black.
const INK: &str = "#747d88";
const BLUE: &str = "#3b82d6";
const ORANGE: &str = "#d9771e";

const LABELS_WIDTH: f64 = 280.0;
const PANEL_WIDTH: f64 = 300.0;
/// Leaves room for the figure at a bar's end.
const LONGEST_BAR: f64 = PANEL_WIDTH - 70.0;
const TOP: f64 = 36.0;
const ROW: f64 = 26.0;
const BAR: f64 = 16.0;
const FOOT: f64 = 34.0;

struct Panel {
    title: &'static str,
    colour: &'static str,
    speed_ups: Vec<f64>,
}

pub fn draw(races: &[Race]) -> Document {
    // A tier that did not run gets no panel.
    let panel = |title, colour, speed_up: fn(&Race) -> Option<f64>| {
        Some(Panel { title, colour, speed_ups: races.iter().map(speed_up).collect::<Option<_>>()? })
    };
    let panels = [
        panel("plain over bevy_ecs as documented", BLUE, |it| it.plain_over(Peer::BevyUsual)),
        panel("tuned over the best hand-tuned", ORANGE, |it| Some(it.tuned_over_best()?.0)),
    ];
    let panels: Vec<Panel> = panels.into_iter().flatten().collect();
    // One scale for both panels, so that equal bars are equal speed-ups.
    let most = panels.iter().flat_map(|it| &it.speed_ups).copied().fold(1.0, f64::max);

    let width = LABELS_WIDTH + PANEL_WIDTH * panels.len() as f64;
    let height = top_of(races.len()) + FOOT;
    let mut chart = Document::new()
        .set("viewBox", (0.0, 0.0, width, height))
        .set("width", width)
        .set("height", height)
        .set("role", "img")
        .set("aria-label", "nextthink's speed-ups over other engines")
        .set("font-family", "Helvetica, Arial, sans-serif")
        .set("font-size", 13)
        .set("fill", INK);
    for (row, race) in races.iter().enumerate() {
        let label = row_text(race.case.to_string(), LABELS_WIDTH - 12.0, row);
        chart = chart.add(label.set("text-anchor", "end"));
    }
    for (index, panel) in panels.iter().enumerate() {
        let shift = format!("translate({})", LABELS_WIDTH + PANEL_WIDTH * index as f64);
        chart = chart.add(draw_panel(panel, LONGEST_BAR / most).set("transform", shift));
    }
    chart
}

/// `unit` is the length of a bar that ties with the peer.
fn draw_panel(panel: &Panel, unit: f64) -> Group {
    let title = Text::new(panel.title).set("y", TOP - 16.0).set("font-weight", "bold");
    let mut group = Group::new().add(title.set("fill", panel.colour));
    for (row, &speed_up) in panel.speed_ups.iter().enumerate() {
        let length = (speed_up * unit).round();
        let bar = Rectangle::new().set("y", top_of(row)).set("width", length).set("height", BAR);
        // The figure of a short bar stays clear of the line.
        let figure = row_text(ratio(speed_up), length.max(unit.round()) + 6.0, row);
        group = group.add(bar.set("fill", panel.colour)).add(figure);
    }
    let (rows, tie) = (panel.speed_ups.len(), unit.round());
    let line = Line::new().set("x1", tie).set("x2", tie).set("y1", TOP - 6.0);
    let line = line.set("y2", top_of(rows)).set("stroke", INK).set("stroke-width", 1.5);
    group.add(line).add(row_text("1x: same speed".into(), tie, rows).set("text-anchor", "middle"))
}

fn row_text(text: String, x: f64, row: usize) -> Text {
    Text::new(text).set("x", x).set("y", top_of(row) + BAR - 3.0)
}

fn top_of(row: usize) -> f64 {
    TOP + ROW * row as f64
}
