//! Reads a Quake map from a file.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use nextthink::space::QuakeLevel;

use crate::error::Error;

/// The header's offsets reach no further.
const MOST_BYTES: u64 = 1 << 31;

pub fn is_named_so(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("bsp"))
}

pub fn load(path: &Path) -> Result<QuakeLevel, Error> {
    let bytes = read(path)
        .map_err(|cause| Error::in_file(path, format!("cannot read the map: {cause}")))?;
    QuakeLevel::from_bytes(&bytes).map_err(|cause| Error::in_file(path, cause))
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    if file.metadata()?.len() > MOST_BYTES {
        return Err(ErrorKind::FileTooLarge.into());
    }
    file.take(MOST_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}
