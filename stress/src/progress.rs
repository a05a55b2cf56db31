//! The progress bar. It has no thread of its own, and draws only between ticks.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::census::Census;
use crate::scenario::Kind;

/// A census reads the world and so stirs the caches. Few ticks should follow one.
const REDRAW_EVERY: Duration = Duration::from_millis(200);

/// Two lines, to fit 80 columns.
const TEMPLATE: &str = "{prefix} [{bar:40}] tick {human_pos}/{human_len}\n{wide_msg}";

/// Clears itself when dropped.
pub struct Progress {
    bar: Option<ProgressBar>,
    next_draw: Instant,
}

impl Progress {
    pub fn hidden() -> Self {
        Self { bar: None, next_draw: Instant::now() }
    }

    /// Draws on standard error, if that is a terminal.
    pub fn on_terminal() -> Self {
        let style = ProgressStyle::with_template(TEMPLATE).expect("the template is valid");
        let bar = ProgressBar::no_length().with_style(style.progress_chars("=> "));
        let bar = Some(bar.with_finish(ProgressFinish::AndClear)).filter(|bar| !bar.is_hidden());
        Self { bar, ..Self::hidden() }
    }

    pub fn start(&self, workload: Kind, ticks: u32) {
        if let Some(bar) = &self.bar {
            bar.set_length(ticks.into());
            bar.set_prefix(workload.to_string());
        }
    }

    pub fn update(&mut self, ticks_done: u32, census: impl FnOnce() -> Census) {
        if let Some(bar) = &self.bar
            && Instant::now() >= self.next_draw
        {
            bar.set_position(ticks_done.into());
            bar.set_message(census().to_string());
            self.next_draw = Instant::now() + REDRAW_EVERY;
        }
    }
}
