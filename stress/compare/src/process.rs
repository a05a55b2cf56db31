//! Runs one contender once, and reads its report.

use std::process::{Command, Stdio};

use serde::Deserialize;

use crate::build::Programs;
use crate::cli::Options;
use crate::contender::Contender;
use crate::error::Error;
use crate::race::Case;

/// What we use of the line of JSON that both programs print.
#[derive(Deserialize)]
pub struct Report {
    pub checksum: String,
    pub tick_us: TickTimes,
    /// Only Linux says.
    pub peak_rss_mb: Option<f64>,
    /// Only nextthink says.
    pub parallelism: Option<f64>,
}

#[derive(Deserialize)]
pub struct TickTimes {
    pub mean: f64,
    pub p50: f64,
    pub p99: f64,
}

pub fn run(
    programs: &Programs,
    contender: Contender,
    case: Case,
    options: &Options,
) -> Result<Report, Error> {
    let name = contender.to_string();
    let (program, arguments) = match contender {
        Contender::Peer(_) => (&programs.peers, vec![&name, case.workload]),
        _ => (&programs.stress, vec!["run", case.workload, "--form", &name, "--json"]),
    };
    let mut command = Command::new(program);
    command.args(arguments);
    for (flag, value) in [
        ("--entities", case.entities.into()),
        ("--threads", case.threads.into()),
        ("--seed", options.seed),
        ("--ticks", options.ticks.into()),
        ("--warmup", options.warmup.into()),
    ] {
        command.args([flag, &value.to_string()]);
    }
    serde_json::from_str(&stdout_of(&mut command)?).map_err(|cause| Error::Report(contender, cause))
}

/// The output of a command that must succeed. Its complaints go straight to the user.
pub fn stdout_of(command: &mut Command) -> Result<String, Error> {
    match command.stderr(Stdio::inherit()).output() {
        Ok(output) if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).into()),
        Ok(output) => Err(Error::Failed(format!("{command:?}"), output.status)),
        Err(cause) => Err(Error::Start(format!("{command:?}"), cause)),
    }
}
