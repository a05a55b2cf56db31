//! Replaces a file wholly or not at all.

use std::fs::{self, File};
use std::io;
use std::path::Path;

/// Has `write` fill a new file in the same folder, which takes the place of `path` once it is on
/// the disk. On any failure the new file is deleted.
pub fn replace<E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&mut File) -> Result<(), E>,
) -> Result<(), E> {
    // A link stays a link.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    let old = fs::metadata(&path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(io::Error::other(format!("{} is not a regular file", path.display())).into());
    }
    // Opened here so that it gets the usual permissions, and not the private ones of a temporary file.
    let mut new = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Some(old) = old {
        new.as_file().set_permissions(old.permissions())?;
    }
    write(new.as_file_mut())?;
    new.as_file().sync_all()?;
    new.persist(&path).map_err(io::Error::from)?;
    if cfg!(unix) {
        // The rename itself lasts only once the folder is on the disk.
        File::open(folder)?.sync_all()?;
    }
    Ok(())
}
