//! Loads and saves a run, and times both.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;
use nextthink::{Builder, Simulation, Snapshot};

use crate::error::Error;

#[derive(Args, Default)]
pub struct Files {
    /// Go on from a save instead of setting up. Give the workload, --entities, --seed and --map that made it
    #[arg(long, value_name = "FILE")]
    pub load: Option<PathBuf>,
    /// Save the simulation after the last tick
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// Draw the last tick of a skirmish from above, as a PNG
    #[arg(long, value_name = "FILE")]
    pub image: Option<PathBuf>,
}

/// What a save or a load cost.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub bytes: u64,
    pub time: Duration,
}

impl Transfer {
    pub fn megabytes_per_second(self) -> f64 {
        self.bytes as f64 / 1e6 / self.time.as_secs_f64()
    }
}

/// The time includes rebuilding the spatial index.
pub fn load(builder: Builder, path: &Path) -> Result<(Simulation, Transfer), Error> {
    timed(path, || Ok(builder.largest_save(u64::MAX).load(File::open(path)?)?))
}

/// The time includes waiting for the disk.
pub fn save(snapshot: &Snapshot, path: &Path) -> Result<Transfer, Error> {
    Ok(timed(path, || Ok(snapshot.save_to_path(path)?))?.1)
}

fn timed<T>(
    path: &Path,
    work: impl FnOnce() -> Result<T, Box<dyn std::error::Error + Send + Sync>>,
) -> Result<(T, Transfer), Error> {
    let start = Instant::now();
    let done = work().and_then(|result| {
        Ok((result, Transfer { time: start.elapsed(), bytes: fs::metadata(path)?.len() }))
    });
    done.map_err(|cause| Error::in_file(path, cause))
}
