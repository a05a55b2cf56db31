//! A simulation's settings, and the threads that it runs on.

use std::ffi::c_void;

use nextthink::jobs::{Executor, Helper, Pool, PoolError};
use nextthink::{Builder, Limits, Simulation};

use crate::raw::{UserData, required};
use crate::status::{Result, nt_status, report};

/// An offer to help with a tick.
pub struct nt_job(Helper);

/// Must have some thread call `nt_job_run` with the job, exactly once, and must not wait for that.
/// Running it late is safe, even after its simulation has been freed: the others do its share.
pub type nt_submit = Option<unsafe extern "C-unwind" fn(job: *mut nt_job, user: *mut c_void)>;

/// Settings. Zero always means the default.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct nt_config {
    /// For `nt_random`.
    pub seed: u64,
    /// The most threads that work on a tick, counting the one that calls it: up to 1,024. The
    /// default is one for each core. Results never depend on it.
    pub workers: u32,
    /// Ticks in the log: up to 1,024. The default is 16.
    pub history: u32,
    /// Ticks that can be rolled back: up to 1,024.
    pub rollback: u32,
    /// Inputs that can wait for a tick: up to 2^24. The default is 16,384.
    pub input_capacity: u32,
    /// The default is 2^26.
    pub max_entities: u64,
    /// Messages and events in a tick. The default is 2^25.
    pub max_messages: u64,
    /// Spawns, inserts and the like in a tick. The default is 2^25.
    pub max_commands: u64,
    /// Lets searches and traces look at the past.
    pub lag_compensation: bool,
    /// Runs each tick twice, and fails it if a callback does not do the same again. For tests.
    pub self_check: bool,
    /// The host's job system. With it the library starts no threads, and `workers` must be given.
    pub submit: nt_submit,
    /// Handed to `submit`. It must outlive the simulation.
    pub user: *mut c_void,
}

struct HostExecutor {
    workers: usize,
    submit: unsafe extern "C-unwind" fn(*mut nt_job, *mut c_void),
    user: UserData,
}

impl Executor for HostExecutor {
    fn workers(&self) -> usize {
        self.workers
    }

    fn spawn(&self, helper: Helper) {
        // SAFETY: the host gave this function and `user` to be called so.
        unsafe { (self.submit)(Box::into_raw(Box::new(nt_job(helper))), self.user.get()) }
    }
}

fn or_default<T: Default + PartialEq>(setting: T, default: T) -> T {
    if setting == T::default() { default } else { setting }
}

impl nt_config {
    pub(crate) fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        limits.entities = or_default(self.max_entities, limits.entities);
        limits.messages_per_tick = or_default(self.max_messages, limits.messages_per_tick);
        limits.commands_per_tick = or_default(self.max_commands, limits.commands_per_tick);
        limits
    }

    pub(crate) fn builder(&self) -> Result<Builder> {
        let mut builder = Simulation::builder()
            .seed(self.seed)
            .limits(self.limits())
            .rollback(self.rollback as usize);
        if self.history > 0 {
            builder = builder.history(self.history as usize);
        }
        if self.input_capacity > 0 {
            builder = builder.input_capacity(self.input_capacity as usize);
        }
        if self.lag_compensation {
            builder = builder.lag_compensation();
        }
        if self.self_check {
            builder = builder.self_check();
        }
        let (workers, user) = (self.workers as usize, UserData::new(self.user));
        let pool = match (self.submit, workers) {
            (Some(submit), 1..=Pool::MAX_WORKERS) => {
                return Ok(builder.executor(HostExecutor { workers, submit, user }));
            }
            (Some(_), _) => Err(PoolError::Workers(workers)),
            (None, 0) => Pool::per_core(),
            (None, _) => Pool::new(workers),
        };
        pool.map(|pool| builder.executor(pool)).map_err(|error| match error {
            PoolError::Workers(_) => nt_status::NT_INVALID.because(error),
            _ => nt_status::NT_SYSTEM.because(error),
        })
    }
}

/// Helps with the tick under way, if there is one, and frees the job.
#[unsafe(no_mangle)]
pub extern "C" fn nt_job_run(job: Option<Box<nt_job>>) -> nt_status {
    report(|| required(job, "job").map(|job| job.0.run()))
}
