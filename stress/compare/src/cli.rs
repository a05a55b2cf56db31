//! The command line.

use std::path::PathBuf;

use clap::{Parser, ValueEnum, value_parser};

use crate::contender::{Contender, Peer};
use crate::error::Error;
use crate::race::Case;

const WORKLOADS: [&str; 4] = ["swarm", "sleepers", "churn", "battle"];

/// Builds nextthink and the peer engines in release, runs them in turn, checks that their
/// checksums agree, and prints medians and ratios as Markdown. Lists are separated by commas.
#[derive(Parser)]
#[command(bin_name = "cargo compare")]
pub struct Options {
    /// What to simulate
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    #[arg(value_parser = WORKLOADS, default_values = WORKLOADS)]
    workloads: Vec<String>,
    /// Entities at the start
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    #[arg(value_parser = value_parser!(u32).range(1..), default_values_t = [100_000, 1_000_000])]
    entities: Vec<u32>,
    /// Thread counts
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    #[arg(value_parser = value_parser!(u16).range(1..), default_values_t = [2])]
    threads: Vec<u16>,
    /// Engines to compare with [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    peers: Vec<Peer>,
    /// Seeds every random draw
    #[arg(long, value_name = "S", default_value_t = 1)]
    pub seed: u64,
    /// Runs of each engine on each case
    #[arg(long, value_name = "R", default_value_t = 5, value_parser = value_parser!(u16).range(1..))]
    pub runs: u16,
    /// Ticks to time
    #[arg(long, value_name = "T", default_value_t = 200, value_parser = value_parser!(u32).range(1..))]
    pub ticks: u32,
    /// Ticks to run before those
    #[arg(long, value_name = "W", default_value_t = 100)]
    pub warmup: u32,
    /// Also draw the speed-ups as a bar chart
    #[arg(long, value_name = "FILE.svg")]
    pub plot: Option<PathBuf>,
}

impl Options {
    pub fn cases(&self) -> Result<Vec<Case>, Error> {
        let mut cases = Vec::new();
        for workload in WORKLOADS.into_iter().filter(|&it| self.workloads.iter().any(|w| w == it)) {
            for &entities in &self.entities {
                if workload == "battle" && entities % 2 == 1 {
                    return Err(Error::OddBattle(entities));
                }
                let case = |&threads| Case { workload, entities, threads };
                cases.extend(self.threads.iter().map(case));
            }
        }
        Ok(cases)
    }

    pub fn contenders(&self) -> Vec<Contender> {
        let is_chosen = |peer: &Peer| self.peers.is_empty() || self.peers.contains(peer);
        let peers = Peer::value_variants().iter().copied().filter(is_chosen).map(Contender::Peer);
        [Contender::Plain, Contender::Tuned].into_iter().chain(peers).collect()
    }
}
