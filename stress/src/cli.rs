//! The command line.

use clap::{Args, Parser, Subcommand, value_parser};
use nextthink::jobs::Pool;

use crate::files::Files;
use crate::history::HistoryArgs;
use crate::net::{BotsArgs, NetArgs, ServeArgs};
use crate::run::{Length, Workers};
use crate::scale::ScaleArgs;
use crate::scenario::Scenario;
use crate::shapes::ShapesArgs;
use crate::soak::SoakArgs;

/// Stands in for an empty command line. It ends before the armies drift apart and the fight fades.
const DEMO: [&str; 5] = [env!("CARGO_PKG_NAME"), "run", "battle", "--ticks", "900"];

/// Measures nextthink. With no arguments, 100,000 soldiers fight for a few seconds.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Runs one workload, and reports how long its ticks took
    #[command(allow_negative_numbers = true)]
    Run(RunArgs),
    /// Measures one workload's speed-up on this machine's cores, and projects it to more
    #[command(allow_negative_numbers = true)]
    Scale(ScaleArgs),
    /// Times awkward worlds beside their natural baselines, to find cliffs
    #[command(allow_negative_numbers = true)]
    Shapes(ShapesArgs),
    /// Times rollback and lag compensation on one workload
    #[command(allow_negative_numbers = true)]
    History(HistoryArgs),
    /// Replicates a battle to bots, and reports its cost and what they hold
    #[command(allow_negative_numbers = true)]
    Net(NetArgs),
    /// Serves a battle over UDP in real time, for `bots`
    #[command(allow_negative_numbers = true)]
    Serve(ServeArgs),
    /// Connects bots to a running `serve`
    #[command(allow_negative_numbers = true)]
    Bots(BotsArgs),
    /// Checks the engine's promises under random churn, panics, restores, readers and jitter
    #[command(allow_negative_numbers = true)]
    Soak(SoakArgs),
}

#[derive(Args)]
pub struct RunArgs {
    #[command(flatten)]
    pub scenario: Scenario,
    #[command(flatten)]
    pub length: Length,
    #[command(flatten)]
    pub files: Files,
    /// Workers in the pool, which may outnumber the cores [default: one for each core]
    #[arg(long, value_name = "K", value_parser = value_parser!(u16).range(1..=Pool::MAX_WORKERS as i64))]
    threads: Option<u16>,
    /// Use the inline executor instead of a pool
    #[arg(long, conflicts_with = "threads")]
    inline: bool,
    /// Print one line of JSON instead of a progress bar and a table
    #[arg(long)]
    pub json: bool,
}

impl RunArgs {
    pub fn workers(&self) -> Workers {
        match self.threads {
            Some(threads) => Workers::Pool(threads.into()),
            None if self.inline => Workers::Inline,
            None => Workers::PerCore,
        }
    }
}

/// Reads the process's arguments, and exits if they are wrong or ask for help.
pub fn parse() -> Command {
    or_demo(Cli::parse())
}

fn or_demo(cli: Cli) -> Command {
    cli.command.unwrap_or_else(|| or_demo(Cli::parse_from(DEMO)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::Kind;

    fn parse(line: &str) -> RunArgs {
        let Command::Run(args) = or_demo(Cli::parse_from(line.split(' '))) else {
            panic!("`{line}` is not a run")
        };
        args
    }

    #[test]
    fn no_arguments_run_a_large_battle_while_it_is_fierce() {
        let args = parse("stress");
        assert_eq!((args.scenario.workload, args.scenario.entities), (Kind::Battle, 100_000));
        assert_eq!((args.length.total(), args.json), (1000, false));
    }

    #[test]
    fn flags_choose_the_executor() {
        assert_eq!(parse("stress run swarm").workers(), Workers::PerCore);
        assert_eq!(parse("stress run swarm --threads 1").workers(), Workers::Pool(1));
        assert_eq!(parse("stress run swarm --inline").workers(), Workers::Inline);
    }
}
