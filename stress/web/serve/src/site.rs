//! The files of the page. They are held in memory, so no request can name a path on disk.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use wasm_bindgen_cli_support::Bindgen;

const TARGET: &str = "wasm32-unknown-unknown";
const WORKSPACE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const MEDIA_TYPES: [(&str, &str); 4] = [
    (".css", "text/css"),
    (".html", "text/html; charset=utf-8"),
    (".js", "text/javascript"),
    (".wasm", "application/wasm"),
];

pub struct File {
    pub media_type: &'static str,
    pub bytes: Vec<u8>,
}

pub struct Site(HashMap<String, File>);

impl Site {
    pub fn build(is_debug: bool) -> Result<Self> {
        let module = compile(is_debug)?;
        let bindings = module.with_file_name("bindings");
        Bindgen::new().input_path(&module).web(true)?.typescript(false).generate(&bindings)?;
        let mut site = Self(HashMap::new());
        for folder in [bindings, Path::new(WORKSPACE).join("page")] {
            site.add(&folder).with_context(|| format!("cannot read {}", folder.display()))?;
        }
        Ok(site)
    }

    pub fn file(&self, url: &str) -> Option<&File> {
        let name = url.split('?').next()?.strip_prefix('/')?;
        self.0.get(if name.is_empty() { "index.html" } else { name })
    }

    fn add(&mut self, folder: &Path) -> Result<()> {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if let Some(&(_, media_type)) = MEDIA_TYPES.iter().find(|it| name.ends_with(it.0)) {
                self.0.insert(name, File { media_type, bytes: fs::read(entry.path())? });
            }
        }
        Ok(())
    }
}

/// Builds the wasm module in the target folder that this program is in, and returns its path.
fn compile(is_debug: bool) -> Result<PathBuf> {
    let program = env::current_exe()?;
    let target_folder = program.ancestors().nth(2).context("run this with `cargo web`")?;
    let (profile, folder) = if is_debug { ("dev", "debug") } else { ("release", "release") };
    let status = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
        .args(["build", "--package", "skirmish", "--target", TARGET, "--profile", profile])
        .arg("--target-dir")
        .arg(target_folder)
        .current_dir(WORKSPACE)
        .status()
        .context("cannot run cargo")?;
    ensure!(status.success(), "the build failed; it needs `rustup target add {TARGET}`");
    Ok(target_folder.join(TARGET).join(folder).join("skirmish.wasm"))
}
