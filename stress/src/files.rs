//! The files of a run.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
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
    /// Write the timed ticks as a Chrome trace, for Perfetto
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
    /// Write an HTML page with plots of the timed ticks and of the slowest one
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Write the last snapshot as JSON
    #[arg(long, value_name = "FILE")]
    pub dump: Option<PathBuf>,
}

/// A path that could be written before the run.
#[derive(Clone, Copy)]
pub struct Output<'a> {
    pub path: &'a Path,
    what: &'static str,
}

impl<'a> Output<'a> {
    /// Leaves the path as it was, in case the run fails.
    pub fn check(path: &'a Option<PathBuf>, what: &'static str) -> Result<Option<Self>, Error> {
        let Some(path) = path else { return Ok(None) };
        let (output, is_new) = (Self { path, what }, fs::symlink_metadata(path).is_err());
        let opened = OpenOptions::new().append(true).create(true).open(path).map(drop);
        let tried = opened.and_then(|()| if is_new { fs::remove_file(path) } else { Ok(()) });
        tried.map(|()| Some(output)).map_err(|cause| output.unwritable(cause))
    }

    pub fn write<T>(self, write: impl FnOnce(File) -> io::Result<T>) -> Result<T, Error> {
        File::create(self.path).and_then(write).map_err(|cause| self.unwritable(cause))
    }

    pub fn write_all(self, bytes: &[u8]) -> Result<(), Error> {
        self.write(|mut file| file.write_all(bytes))
    }

    pub fn unwritable(self, cause: io::Error) -> Error {
        Error::in_file(self.path, format!("cannot write the {}: {cause}", self.what))
    }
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
