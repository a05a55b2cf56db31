//! The file through which `serve` tells `bots` its key, its address and its battle.

use std::fs::{self, File};
use std::io::Write;
use std::net::SocketAddr;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::Error;

#[derive(Serialize, Deserialize)]
pub struct Invitation {
    pub key: [u8; 32],
    pub address: SocketAddr,
    pub entities: u32,
    pub clients: u16,
}

/// Removes the file when it is dropped.
pub struct KeyFile<'a>(&'a Path);

impl Invitation {
    /// Never writes to a file that exists, since others may be able to read that.
    pub fn write<'a>(&self, path: &'a Path) -> Result<KeyFile<'a>, Error> {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut write = || {
            let mut file = options.write(true).create_new(true).open(path)?;
            let created = KeyFile(path);
            file.write_all(&serde_json::to_vec(self)?).map(|()| created)
        };
        write().map_err(|it| Error::in_file(path, format!("cannot create the key file: {it}")))
    }

    pub fn read(path: &Path) -> Result<Self, Error> {
        let read = || std::io::Result::Ok(serde_json::from_slice(&fs::read(path)?)?);
        read().map_err(|it| Error::in_file(path, format!("cannot read a key from `serve`: {it}")))
    }
}

impl Drop for KeyFile<'_> {
    fn drop(&mut self) {
        _ = fs::remove_file(self.0);
    }
}
