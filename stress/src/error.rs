//! Why a run can fail.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use nextthink::jobs::PoolError;
use nextthink::net::Unsendable;
use nextthink::{BuildError, HashError, TickError};

type Cause = Box<dyn std::error::Error + Send + Sync>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("battle needs an even --entities for its two equal armies, not {0}")]
    OddBattle(u32),
    #[error("--map is only for skirmish; {0} has no map")]
    UnusedMap(crate::scenario::Kind),
    #[error("--image is only for skirmish; {0} has no map to draw")]
    UnusedImage(crate::scenario::Kind),
    #[error(transparent)]
    Pool(#[from] PoolError),
    #[error(transparent)]
    Build(#[from] BuildError),
    #[error(transparent)]
    Tick(#[from] TickError),
    #[error(transparent)]
    Hash(#[from] HashError),
    #[error(transparent)]
    Unsendable(#[from] Unsendable),
    #[error("cannot listen on {0}: {1}")]
    Listen(SocketAddr, std::io::Error),
    #[error("a socket failed: {0}")]
    Socket(std::io::Error),
    #[error("the server was started for {seats} clients, so --clients cannot be {clients}")]
    TooManyBots { clients: u16, seats: u16 },
    #[error("no bot was admitted at {0}; is `serve` still running, and is this its key file?")]
    NotAdmitted(SocketAddr),
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: Cause },
    #[error("the run on {0} threads ended in a different state from the run on one")]
    Diverged(usize),
    #[error("the run that was rolled back ended in a different state from the one that was not")]
    ResimulationDiverged,
    #[error("a tick of this shape should make {expected:?} thinks and messages, not {found:?}")]
    WrongWork { expected: (u64, u64), found: (u64, u64) },
    #[error("this system has no clock for the CPU time of a process")]
    NoCpuClock,
    #[error(
        "violation with --seed {seed} --threads {threads}, in round {round}, step {step}: {what}"
    )]
    Violation { seed: u64, threads: u16, round: usize, step: u32, what: String },
    #[error("cannot write the report: {0}")]
    Output(std::io::Error),
}

impl Error {
    pub fn in_file(path: &Path, cause: impl Into<Cause>) -> Self {
        Self::File { path: path.into(), cause: cause.into() }
    }
}
