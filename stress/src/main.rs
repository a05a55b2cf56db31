//! Measures nextthink, through its public API alone.

mod census;
mod cli;
mod cpu_time;
mod error;
mod explain;
mod files;
mod history;
mod image;
mod map_file;
mod measure;
mod median;
mod net;
mod progress;
mod report;
mod run;
mod scale;
mod scenario;
mod shapes;
mod soak;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use cli::{Command, RunArgs};
use error::Error;
use nextthink_workloads as workloads;
use progress::Progress;

fn main() -> ExitCode {
    let result = match cli::parse() {
        Command::Run(args) => run_and_report(&args),
        Command::Scale(args) => scale::measure_and_report(&args),
        Command::Shapes(args) => shapes::measure_and_report(&args),
        Command::History(args) => history::measure_and_report(&args),
        Command::Net(args) => net::measure_and_report(&args),
        Command::Serve(args) => net::serve(&args),
        Command::Bots(args) => net::run_bots(&args),
        Command::Soak(args) => soak::soak_and_report(args),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever closed the pipe has read all that they want.
        Err(Error::Output(cause)) if cause.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            _ = writeln!(io::stderr(), "error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run_and_report(args: &RunArgs) -> Result<(), Error> {
    let progress = if args.json { Progress::hidden() } else { Progress::on_terminal() };
    let outcome = run::run(&args.scenario, args.length, args.workers(), &args.files, progress)?;
    let write = if args.json { report::write_json } else { report::write_table };
    write(&mut io::stdout().lock(), &args.scenario, &outcome).map_err(Error::Output)
}
