//! Reads maps from files.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use nextthink::space::{QuakeLevel, TileGrid};

use crate::error::Error;

/// A Quake map's offsets reach no further.
const MOST_QUAKE_BYTES: u64 = 1 << 31;
/// The largest grid, with room for its line ends and header.
const MOST_GRID_BYTES: u64 = (TileGrid::MAX_SIDE as u64 + 16).pow(2);

pub fn is_quake(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("bsp"))
}

pub fn load_quake(path: &Path) -> Result<QuakeLevel, Error> {
    load(path, MOST_QUAKE_BYTES, QuakeLevel::from_bytes)
}

pub fn load_grid(path: &Path) -> Result<TileGrid, Error> {
    load(path, MOST_GRID_BYTES, TileGrid::from_moving_ai)
}

fn load<L, E: std::fmt::Display>(
    path: &Path,
    most_bytes: u64,
    parse: fn(&[u8]) -> Result<L, E>,
) -> Result<L, Error> {
    let bytes = read(path, most_bytes)
        .map_err(|cause| Error::in_file(path, format!("cannot read the map: {cause}")))?;
    parse(&bytes).map_err(|cause| Error::in_file(path, cause.to_string()))
}

fn read(path: &Path, most_bytes: u64) -> io::Result<Vec<u8>> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    // A pipe or device has no length to check beforehand.
    if file.metadata()?.len() > most_bytes
        || file.take(most_bytes + 1).read_to_end(&mut bytes)? as u64 > most_bytes
    {
        return Err(ErrorKind::FileTooLarge.into());
    }
    Ok(bytes)
}
