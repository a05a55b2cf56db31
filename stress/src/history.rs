//! Times rollback and lag compensation on a workload.

use std::hint::black_box;
use std::io::{self, Write};
use std::time::{Duration, Instant};

use clap::{Args, value_parser};
use nextthink::Builder;
use nextthink::prelude::*;

use crate::error::Error;
use crate::median::median;
use crate::run::Workers;
use crate::scenario::Scenario;

const WARMUP: u32 = 100;
const SEARCHES: usize = 500;
const RADIUS: f32 = 24.0;

#[derive(Args)]
pub struct HistoryArgs {
    #[command(flatten)]
    scenario: Scenario,
    /// Ticks to roll back and rewind by
    #[arg(long, value_name = "D", default_value_t = 8, value_parser = value_parser!(u8).range(1..16))]
    depth: u8,
    /// Times to do so
    #[arg(long, value_name = "R", default_value_t = 25, value_parser = value_parser!(u16).range(1..))]
    runs: u16,
}

/// Times, by what was timed.
#[derive(Default)]
struct Times(Vec<(&'static str, Vec<Duration>)>);

impl Times {
    /// Times `work`, which does `count` of `what`.
    fn add<T>(&mut self, what: &'static str, count: usize, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        let each = start.elapsed() / count as u32;
        match self.0.iter_mut().find(|(name, _)| *name == what) {
            Some((_, times)) => times.push(each),
            None => self.0.push((what, vec![each])),
        }
        result
    }
}

pub fn measure_and_report(args: &HistoryArgs) -> Result<(), Error> {
    let (mut times, depth) = (Times::default(), usize::from(args.depth));
    let start = |set_up: fn(Builder, usize) -> Builder| -> Result<Simulation, Error> {
        let builder = set_up(args.scenario.set_up()?.populated(), depth);
        let mut sim = builder.executor(Workers::PerCore.start()?).build()?;
        (0..WARMUP).try_for_each(|_| sim.tick())?;
        Ok(sim)
    };
    let mut plain = start(|builder, _| builder)?;
    let mut kept = start(Builder::rollback)?;
    let mut lagged = start(|builder, _| builder.lag_compensation())?;
    let ticks = |sim: &mut Simulation| (0..depth).try_for_each(|_| sim.tick());

    for _ in 0..args.runs {
        times.add("tick", depth, || ticks(&mut plain))?;

        let from = kept.snapshot().tick();
        times.add("tick, keeping snapshots", depth, || ticks(&mut kept))?;
        times.add("rollback", 1, || kept.rollback(from)).expect("that tick is kept");
        times.add("resimulated tick", depth, || ticks(&mut kept))?;

        times.add("tick, with lag compensation", depth, || ticks(&mut lagged))?;
        time_rewinds(lagged.snapshot(), from.and(0.5), &mut times);
    }
    if plain.snapshot().state_hash()? != kept.snapshot().state_hash()? {
        return Err(Error::ResimulationDiverged);
    }

    let print = |line: String| writeln!(io::stdout(), "{line}").map_err(Error::Output);
    print(format!("median of {} alternating runs, going back {depth} ticks\n", args.runs))?;
    times
        .0
        .into_iter()
        .try_for_each(|(what, times)| print(format!("{what:<34} {:>10.2?}", median(times))))
}

fn time_rewinds(world: &Snapshot, moment: nextthink::Moment, times: &mut Times) {
    let positions = world.query::<&Position>().step_by(world.len().div_ceil(SEARCHES).max(1));
    let spots: Vec<Vec3> = positions.map(|position| position.0 + Vec3::X).collect();
    let rewind = || world.rewind(moment).expect("the log is deeper than that");
    let count = spots.len().max(1);
    times.add("first rewind to between two ticks", 1, rewind);
    times.add("rewind and find the nearest", count, || {
        spots.iter().for_each(|&spot| _ = black_box(rewind().find(spot, RADIUS).nearest()));
    });
    times.add("find the nearest now", count, || {
        spots.iter().for_each(|&spot| _ = black_box(world.find(spot, RADIUS).nearest()));
    });
}
