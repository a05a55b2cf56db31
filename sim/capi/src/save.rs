//! Saves and loads, in memory or in files.

use std::collections::HashSet;
use std::ffi::{c_char, c_void};
use std::fs::File;
use std::io::Read;
use std::mem::MaybeUninit;
use std::ptr;

use nextthink::Snapshot;
use nextthink::save::{LoadError, SaveError};

use crate::raw::{self, required};
use crate::sim::nt_sim;
use crate::snapshot::nt_snapshot;
use crate::status::{Error, Result, last_cause, nt_status, report};

/// A save in the library's memory.
#[repr(C)]
pub struct nt_save {
    pub data: *const u8,
    pub size: usize,
}

impl From<SaveError> for Error {
    fn from(error: SaveError) -> Self {
        let is_io = matches!(error, SaveError::Io(_));
        (if is_io { nt_status::NT_SYSTEM } else { nt_status::NT_INTERNAL }).because(error)
    }
}

impl From<LoadError> for Error {
    fn from(error: LoadError) -> Self {
        match error {
            LoadError::Io(_) => nt_status::NT_SYSTEM.because(error),
            // The error's own remedy is for Rust.
            LoadError::Unknown { kind, name, .. } => lacks(kind, &name),
            _ => nt_status::NT_BAD_SAVE.because(error),
        }
    }
}

fn whole<'a>(snapshot: Option<&'a nt_snapshot<'_>>) -> Result<&'a Snapshot> {
    let snapshot = required(snapshot, "snapshot")?;
    snapshot.check_pinned().map(|()| snapshot.parts().0)
}

fn load(sim: &nt_sim, save: impl Read) -> Result {
    let mut simulation = sim.lock()?;
    let snapshot = simulation.read_save(save)?;
    // Rust would keep plain bytes that it does not know, but C could neither read nor remove them.
    let known: HashSet<&str> =
        sim.types.components.iter().map(|it| it.descriptor().name()).collect();
    let mut names = snapshot.archetypes().into_iter().flat_map(|it| it.components);
    if let Some(name) = names.find(|it| !known.contains(&**it) && !it.starts_with("nextthink::")) {
        return Err(lacks("component", &name));
    }
    simulation.restore(&snapshot);
    Ok(())
}

fn lacks(kind: &str, name: &str) -> Error {
    nt_status::NT_BAD_SAVE
        .because(format_args!("the save has the {kind} `{name}`, which the game lacks"))
}

pub fn in_file(path: &str) -> impl Fn(Error) -> Error {
    move |error| error.status().because(format_args!("{path}: {}", last_cause()))
}

/// Saves a pinned snapshot to memory. Any thread may do so while ticks go on.
#[unsafe(no_mangle)]
pub extern "C" fn nt_snapshot_save(
    snapshot: Option<&nt_snapshot<'_>>,
    save: Option<&mut MaybeUninit<nt_save>>,
) -> nt_status {
    report(|| {
        let (save, mut bytes) = (required(save, "save")?, Vec::new());
        whole(snapshot)?.save(&mut bytes)?;
        save.write(nt_save {
            size: bytes.len(),
            data: Box::into_raw(bytes.into_boxed_slice()).cast(),
        });
        Ok(())
    })
}

/// Frees what `nt_snapshot_save` made, and empties it. It may be null or empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_save_free(save: Option<&mut nt_save>) {
    if let Some(save) = save.filter(|save| !save.data.is_null()) {
        let nt_save { data, size } =
            std::mem::replace(save, nt_save { data: ptr::null(), size: 0 });
        // SAFETY: by the header's contract, this is the box that `nt_snapshot_save` gave away.
        drop(unsafe { Box::from_raw(ptr::slice_from_raw_parts_mut(data.cast_mut(), size)) });
    }
}

/// Saves a pinned snapshot to a file, which even after a crash has the whole save or what it had
/// before. The path is in UTF-8.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_snapshot_save_file(
    snapshot: Option<&nt_snapshot<'_>>,
    path: *const c_char,
) -> nt_status {
    report(|| {
        // SAFETY: the header's contract.
        let path = unsafe { raw::text(path, "path")? };
        whole(snapshot)?.save_to_path(path).map_err(Error::from).map_err(in_file(path))
    })
}

/// Goes to a save of up to 1 GiB, with its tick and seed, as `nt_sim_restore` goes to a snapshot.
/// Components, messages and scheduled thinks are matched by name, and one that the game lacks is an
/// error. Handles that the host kept from before may name other entities afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_sim_load(
    sim: *mut nt_sim,
    data: *const c_void,
    size: usize,
) -> nt_status {
    // SAFETY: the header's contract.
    unsafe { nt_sim::call(sim, |sim| load(sim, raw::bytes(data, size)?)) }
}

/// `nt_sim_load`, from a file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_sim_load_file(sim: *mut nt_sim, path: *const c_char) -> nt_status {
    // SAFETY: the header's contract.
    unsafe {
        nt_sim::call(sim, |sim| {
            let path = raw::text(path, "path")?;
            let file = File::open(path).map_err(|error| nt_status::NT_SYSTEM.because(error));
            file.and_then(|file| load(sim, file)).map_err(in_file(path))
        })
    }
}
