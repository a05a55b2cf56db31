//! How a workload's speed grows with cores: measured as far as the machine goes, then projected.

mod replay;
mod table;

use std::io;
use std::time::Duration;

use clap::{Args, value_parser};
use nextthink::jobs::Pool;

use crate::error::Error;
use crate::files::Files;
use crate::median::median;
use crate::progress::Progress;
use crate::run::{Length, Outcome, Workers, run};
use crate::scenario::Scenario;
use replay::replay;

const PROJECTED_CORES: [usize; 3] = [8, 16, 64];

#[derive(Args)]
pub struct ScaleArgs {
    #[command(flatten)]
    scenario: Scenario,
    #[command(flatten)]
    length: Length,
    /// Runs at each thread count
    #[arg(long, value_name = "R", default_value_t = 5, value_parser = value_parser!(u16).range(1..))]
    runs: u16,
}

/// The runs at each thread count, from one up.
struct Scaling(Vec<Vec<Outcome>>);

impl Scaling {
    fn measure(args: &ScaleArgs) -> Result<Self, Error> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let mut runs: Vec<Vec<_>> = (0..cores.min(Pool::MAX_WORKERS)).map(|_| Vec::new()).collect();
        let mut first_hash = None;
        // Thread counts take turns, so that a drift in the machine's speed reaches all alike.
        for _ in 0..args.runs {
            for (threads, outcomes) in (1..).zip(&mut runs) {
                let workers = Workers::Pool(threads);
                let outcome = run(
                    &args.scenario,
                    args.length,
                    workers,
                    &Files::default(),
                    Progress::on_terminal(),
                )?;
                if outcome.state_hash != *first_hash.get_or_insert(outcome.state_hash) {
                    return Err(Error::Diverged(threads));
                }
                outcomes.push(outcome);
            }
        }
        Ok(Self(runs))
    }

    fn most_threads(&self) -> usize {
        self.0.len()
    }

    fn measured(&self, threads: usize) -> Duration {
        median(self.0[threads - 1].iter().map(|run| run.measured.mean()))
    }

    /// From the runs on one thread, whose jobs did not disturb each other.
    fn projected(&self, cores: usize) -> Duration {
        median(self.0[0].iter().map(|run| run.measured.sampled(|tick| replay(tick, cores))))
    }
}

pub fn measure_and_report(args: &ScaleArgs) -> Result<(), Error> {
    let scaling = Scaling::measure(args)?;
    table::write(&mut io::stdout().lock(), args, &scaling).map_err(Error::Output)
}
