//! Runs a scenario and times its ticks.

use std::time::{Duration, Instant};

use clap::{Args, value_parser};
use nextthink::jobs::{Crew, Inline, Pool, PoolError};
use nextthink::{Reader, Simulation, TickError};

use crate::census::Census;
use crate::error::Error;
use crate::explain::Explainer;
use crate::files::{self, Files, Output, Transfer};
use crate::image::ImageFile;
use crate::measure::{Measurements, peak_rss_mb};
use crate::progress::Progress;
use crate::scenario::Scenario;

/// Nearly two days of game time.
pub const MOST_TICKS: i64 = 10_000_000;

/// How long a run is.
#[derive(Args, Clone, Copy)]
pub struct Length {
    /// Ticks to time
    #[arg(long, value_name = "T", default_value_t = 200)]
    #[arg(value_parser = value_parser!(u32).range(1..=MOST_TICKS))]
    pub ticks: u32,
    /// Ticks to run before those
    #[arg(long, value_name = "W", default_value_t = 100)]
    #[arg(value_parser = value_parser!(u32).range(0..=MOST_TICKS))]
    pub warmup: u32,
}

impl Length {
    pub fn total(self) -> u32 {
        self.warmup + self.ticks
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Workers {
    Inline,
    Pool(usize),
    PerCore,
}

impl Workers {
    pub fn start(self) -> Result<Crew, PoolError> {
        Ok(match self {
            Self::Inline => Crew::new(Inline),
            Self::Pool(workers) => Crew::new(Pool::new(workers)?),
            Self::PerCore => Crew::new(Pool::per_core()?),
        })
    }
}

/// How a run ended, and what it cost.
pub struct Outcome {
    pub length: Length,
    pub last_tick: u64,
    pub loaded: Option<Transfer>,
    pub saved: Option<Transfer>,
    pub threads: usize,
    pub checksum: u64,
    pub state_hash: u64,
    pub census: Census,
    pub measured: Measurements,
    pub peak_rss_mb: Option<f64>,
}

pub fn run(
    scenario: &Scenario,
    length: Length,
    workers: Workers,
    files: &Files,
    mut progress: Progress,
) -> Result<Outcome, Error> {
    let (image, dump) = (ImageFile::check(files, scenario)?, Output::check(&files.dump, "dump")?);
    Output::check(&files.save, "save")?;
    let workload = scenario.set_up()?;
    let (checksum, crew) = (workload.checksum, workers.start()?);
    let (mut sim, loaded) = match &files.load {
        Some(path) => {
            let (sim, transfer) = files::load(workload.builder.executor(crew), path)?;
            (sim, Some(transfer))
        }
        None => (workload.populated().executor(crew).build()?, None),
    };
    let reader = sim.reader();
    let take_census = |sim: &Simulation| Census::take(scenario, sim.snapshot());

    let mut explainer = Explainer::start(files, length.ticks)?;
    let mut measured = Measurements::new();
    progress.start(scenario.workload, length.total());
    for done in 1..=length.total() {
        let elapsed = timed_tick(&mut sim, &reader)?;
        if done > length.warmup {
            measured.add_time(elapsed);
            if measured.wants_sample() {
                measured.add_sample(sim.stats());
            }
            explainer.iter_mut().try_for_each(|it| it.add_tick(&sim, elapsed))?;
        } else {
            explainer.iter_mut().for_each(Explainer::skip_tick);
        }
        progress.update(done, || take_census(&sim));
    }

    let peak_rss_mb = peak_rss_mb();
    let saved = files.save.as_ref().map(|path| files::save(sim.snapshot(), path)).transpose()?;
    image.map(|image| image.draw(sim.snapshot())).transpose()?;
    dump.map(|dump| dump.write(|file| sim.snapshot().write_json(file))).transpose()?;
    let outcome = Outcome {
        length,
        last_tick: sim.snapshot().tick().0,
        loaded,
        saved,
        threads: sim.crew().workers(),
        checksum: checksum(sim.snapshot()),
        state_hash: sim.snapshot().state_hash()?,
        census: take_census(&sim),
        measured,
        peak_rss_mb,
    };
    explainer.map(|it| it.finish(scenario, &outcome, &sim)).transpose()?;
    Ok(outcome)
}

/// A reader holds the last snapshot throughout, so the tick cannot reuse that memory.
fn timed_tick(sim: &mut Simulation, reader: &Reader) -> Result<Duration, TickError> {
    let held = reader.latest();
    let start = Instant::now();
    sim.tick()?;
    drop(held);
    Ok(start.elapsed())
}
