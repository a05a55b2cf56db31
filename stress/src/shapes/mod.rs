//! Worlds unlike the workloads, each timed beside its natural baseline to show up a cliff.

mod archetypes;
mod catalogue;
mod counter;
mod host;
mod idle;
mod mail;
mod pace;
mod payload;
mod slow;
mod small;
mod trial;

use std::io::{self, Write};
use std::time::Duration;

use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::{Args, value_parser};

use crate::error::Error;
use crate::median::median;
use catalogue::{SHAPES, Shape};

#[derive(Args)]
pub struct ShapesArgs {
    /// The shape to time [default: all]
    #[arg(value_parser = names())]
    name: Option<String>,
    /// Runs of each shape, and of its baseline
    #[arg(long, value_name = "R", default_value_t = 5, value_parser = value_parser!(u16).range(1..))]
    runs: u16,
    /// How long a run warms up, and then how long it is timed
    #[arg(long, value_name = "MS", default_value_t = 200)]
    millis: u16,
}

fn names() -> PossibleValuesParser {
    SHAPES.iter().map(|shape| PossibleValue::new(shape.name).help(shape.about)).into()
}

pub fn measure_and_report(args: &ShapesArgs) -> Result<(), Error> {
    let print = |line: String| writeln!(io::stdout(), "{line}").map_err(Error::Output);
    let runs = args.runs;
    print(format!("mean tick, median of {runs} alternating runs, on 2 threads unless stated\n"))?;
    print(format!("{:<16} {:>10} {:>10} {:>8}", "", "shape", "baseline", "ratio"))?;
    for shape in SHAPES.iter().filter(|it| args.name.as_ref().is_none_or(|name| name == it.name)) {
        let [time, baseline] = measure(shape, args)?;
        let (Shape { name, about, .. }, ratio) = (shape, time.div_duration_f64(baseline));
        print(format!("{name:<16} {time:>10.2?} {baseline:>10.2?} {ratio:>7.2}x  {about}"))?;
    }
    Ok(())
}

fn measure(shape: &Shape, args: &ShapesArgs) -> Result<[Duration; 2], Error> {
    let span = Duration::from_millis(args.millis.into());
    let (mut times, mut baselines) = (Vec::new(), Vec::new());
    for _ in 0..args.runs {
        times.push((shape.shape)().mean_tick(span)?);
        baselines.push((shape.baseline)().mean_tick(span)?);
    }
    Ok([times, baselines].map(median))
}
