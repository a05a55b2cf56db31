//! Builds both sides, each in its own workspace and with its own release profile.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;

use crate::error::Error;
use crate::process::stdout_of;

pub struct Programs {
    pub stress: PathBuf,
    pub peers: PathBuf,
}

impl Programs {
    pub fn build() -> Result<Self, Error> {
        let stress = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
        Ok(Self {
            stress: build(&stress, "nextthink-stress")?,
            peers: build(&stress.join("peers"), "peers")?,
        })
    }
}

#[derive(Deserialize)]
struct CargoMessage {
    executable: Option<PathBuf>,
}

/// Cargo says where the program is, since the target directory may be anywhere.
fn build(package: &Path, name: &'static str) -> Result<PathBuf, Error> {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.args(["build", "--release", "--message-format=json-render-diagnostics", "--bin", name]);
    cargo.arg("--manifest-path").arg(package.join("Cargo.toml"));
    let messages = stdout_of(&mut cargo)?;
    let executable = |line| serde_json::from_str::<CargoMessage>(line).ok()?.executable;
    messages.lines().find_map(executable).ok_or(Error::NotBuilt(name))
}
