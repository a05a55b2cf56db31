//! Why a comparison can fail.

use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;

use crate::contender::Contender;
use crate::race::Case;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("battle needs even --entities for its two equal armies, not {0}")]
    OddBattle(u32),
    #[error("cannot start {0}: {1}")]
    Start(String, io::Error),
    #[error("{0} failed ({1})")]
    Failed(String, ExitStatus),
    #[error("cargo built no program called {0}")]
    NotBuilt(&'static str),
    #[error("cannot read the report of {0}: {1}")]
    Report(Contender, serde_json::Error),
    #[error("checksums differ on {case}: {} reached {}, but {} reached {}", .first.0, .first.1, .other.0, .other.1)]
    Checksum { case: Case, first: (Contender, String), other: (Contender, String) },
    #[error("cannot write the table: {0}")]
    Output(io::Error),
    #[error("cannot write the plot to {0}: {1}")]
    Plot(PathBuf, io::Error),
}
