//! Races nextthink against the peer engines, each run in a process of its own.

mod build;
mod cli;
mod contender;
mod error;
mod plot;
mod process;
mod race;
mod table;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use build::Programs;
use cli::Options;
use error::Error;
use race::Race;

fn main() -> ExitCode {
    match compare(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            _ = writeln!(io::stderr(), "error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn compare(options: &Options) -> Result<(), Error> {
    let (cases, contenders) = (options.cases()?, options.contenders());
    let programs = Programs::build()?;

    let style = ProgressStyle::with_template("[{bar:30}] run {pos}/{len}: {wide_msg}");
    let bar = ProgressBar::new((cases.len() * contenders.len()) as u64 * u64::from(options.runs))
        .with_style(style.expect("the template is valid").progress_chars("=> "))
        .with_finish(ProgressFinish::AndClear);
    // Rows appear as they are ready, so that a late failure does not lose them.
    let print = |text| bar.suspend(|| writeln!(io::stdout(), "{text}")).map_err(Error::Output);
    print(table::heading(options))?;
    print(table::times_header(&contenders))?;
    let mut races = Vec::new();
    for case in cases {
        let race = Race::run(case, &contenders, options.runs, |contender| {
            bar.set_message(format!("{contender} on {case}"));
            let report = process::run(&programs, contender, case, options);
            bar.inc(1);
            report
        })?;
        print(table::times_row(&race))?;
        races.push(race);
    }
    print(table::details(&races, &contenders))?;

    options.plot.as_ref().map_or(Ok(()), |path| {
        svg::save(path, &plot::draw(&races)).map_err(|cause| Error::Plot(path.clone(), cause))
    })
}
