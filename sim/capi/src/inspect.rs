//! What a tick cost, and what a snapshot holds.

use std::ffi::c_char;
use std::fs::File;
use std::mem::MaybeUninit;
use std::time::Duration;

use nextthink::Phase;

use crate::raw::{self, required};
use crate::save::in_file;
use crate::sim::nt_sim;
use crate::snapshot::nt_snapshot;
use crate::status::{nt_status, report};

/// The figures of the last tick. Times are in nanoseconds, and the phases add up to `tick_ns`.
#[repr(C)]
pub struct nt_stats {
    pub tick_ns: u64,
    pub intake_ns: u64,
    pub think_ns: u64,
    pub deliver_ns: u64,
    pub commit_ns: u64,
    /// The spatial index and the log.
    pub record_ns: u64,
    pub publish_ns: u64,
    /// Summed over all workers.
    pub work_ns: u64,
    /// The least that the tick could take on any number of cores.
    pub critical_path_ns: u64,
    /// The messages and inputs that a handler got.
    pub messages: u64,
    /// Those whose target was gone, or had no handler for them.
    pub dead_letters: u64,
    /// Commands for entities that were gone.
    pub ignored_commands: u64,
    /// With the log, and the buffers that are kept for reuse.
    pub storage_bytes: usize,
}

/// What one think or handler did in the last tick.
#[repr(C)]
pub struct nt_cost {
    /// The entities that it ran for, or the messages that it handled.
    pub rows: u64,
    /// Summed over all workers.
    pub time_ns: u64,
}

fn nanoseconds(time: Duration) -> u64 {
    time.as_nanos() as u64
}

/// Adds up the figures of the last tick.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_sim_stats(
    sim: *const nt_sim,
    stats: Option<&mut MaybeUninit<nt_stats>>,
) -> nt_status {
    let body = |sim: &nt_sim| {
        let (out, stats) = (required(stats, "stats")?, sim.lock()?.stats());
        let phase = |phase| nanoseconds(stats.time_in(phase));
        out.write(nt_stats {
            tick_ns: nanoseconds(stats.elapsed),
            intake_ns: phase(Phase::Intake),
            think_ns: phase(Phase::Think),
            deliver_ns: phase(Phase::Deliver),
            commit_ns: phase(Phase::Commit),
            record_ns: phase(Phase::Record),
            publish_ns: phase(Phase::Publish),
            work_ns: nanoseconds(stats.work()),
            critical_path_ns: nanoseconds(stats.critical_path()),
            messages: stats.messages,
            dead_letters: stats.dead_letters,
            ignored_commands: stats.ignored_commands,
            storage_bytes: stats.storage_bytes,
        });
        Ok(())
    };
    // SAFETY: the header's contract.
    unsafe { nt_sim::call(sim, body) }
}

/// What the think or handler of this name cost in the last tick: nothing, if none of that name ran.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_sim_cost(
    sim: *const nt_sim,
    name: *const c_char,
    cost: Option<&mut MaybeUninit<nt_cost>>,
) -> nt_status {
    // SAFETY: the header's contract.
    unsafe {
        nt_sim::call(sim, |sim| {
            let (name, out) = (raw::text(name, "name")?, required(cost, "cost")?);
            let think = sim.lock()?.stats().thinks.into_iter().find(|it| it.name == name);
            let (rows, time) = think.map(|it| (it.calls, it.time)).unwrap_or_default();
            out.write(nt_cost { rows, time_ns: nanoseconds(time) });
            Ok(())
        })
    }
}

/// Writes any snapshot to a file as JSON, for reading. The path is in UTF-8.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_snapshot_dump(
    snapshot: Option<&nt_snapshot<'_>>,
    path: *const c_char,
) -> nt_status {
    report(|| {
        // SAFETY: the header's contract.
        let (snapshot, path) =
            (required(snapshot, "snapshot")?, unsafe { raw::text(path, "path")? });
        let written = File::create(path).and_then(|file| snapshot.parts().0.write_json(file));
        written.map_err(|error| nt_status::NT_SYSTEM.because(error)).map_err(in_file(path))
    })
}
