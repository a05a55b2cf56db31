//! Explains a run's ticks: as a trace for a profiler, and as a page of plots.

mod chrome;
mod page;
mod plots;
mod series;
mod spans;

use std::time::Duration;

use nextthink::{Simulation, Tick, TickStats};

use crate::error::Error;
use crate::files::{Files, Output};
use crate::run::Outcome;
use crate::scenario::Scenario;
use chrome::ChromeTrace;
use series::Series;
use spans::{Span, Spans};

/// Follows the timed ticks of a run.
pub struct Explainer<'a> {
    spans: Spans,
    trace: Option<(Output<'a>, ChromeTrace)>,
    report: Option<Output<'a>>,
    series: Series,
    slowest: Option<SlowTick>,
}

struct SlowTick {
    tick: Tick,
    elapsed: Duration,
    stats: TickStats,
    spans: Vec<Span>,
}

impl<'a> Explainer<'a> {
    /// `None` if neither file is wanted. Then nobody listens to the spans.
    pub fn start(files: &'a Files, ticks: u32) -> Result<Option<Self>, Error> {
        let report = Output::check(&files.report, "report")?;
        let trace = Output::check(&files.trace, "trace")?;
        if report.is_none() && trace.is_none() {
            return Ok(None);
        }
        let trace = trace.zip(trace.map(|it| it.write(ChromeTrace::begin)).transpose()?);
        let (spans, series) = (Spans::listen(), Series::new(ticks));
        Ok(Some(Self { spans, trace, report, series, slowest: None }))
    }

    /// Forgets a tick of the warm-up.
    pub fn skip_tick(&mut self) {
        self.spans.take();
    }

    pub fn add_tick(&mut self, sim: &Simulation, elapsed: Duration) -> Result<(), Error> {
        let (tick, spans) = (sim.snapshot().tick(), self.spans.take());
        if let Some((output, trace)) = &mut self.trace {
            trace.add(&spans).map_err(|cause| output.unwritable(cause))?;
        }
        self.series.add(tick, elapsed);
        if self.slowest.as_ref().is_none_or(|slowest| elapsed > slowest.elapsed) {
            self.slowest = Some(SlowTick { tick, elapsed, stats: sim.stats(), spans });
        }
        Ok(())
    }

    pub fn finish(
        self,
        scenario: &Scenario,
        outcome: &Outcome,
        sim: &Simulation,
    ) -> Result<(), Error> {
        if let Some((output, trace)) = self.trace {
            trace.end().map_err(|cause| output.unwritable(cause))?;
        }
        let Some((output, slowest)) = self.report.zip(self.slowest) else { return Ok(()) };
        let report = page::Report {
            title: scenario.to_string(),
            outcome,
            series: &self.series,
            slowest: &slowest,
            archetypes: sim.snapshot().archetypes(),
            storage_bytes: sim.stats().storage_bytes,
        };
        output.write_all(report.render().as_bytes())
    }
}
