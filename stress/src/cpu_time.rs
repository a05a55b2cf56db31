//! The CPU time that all the threads of this process have used.

use std::time::Duration;

use crate::error::Error;

#[cfg(unix)]
pub fn cpu_time() -> Result<Duration, Error> {
    use rustix::time::{ClockId, clock_gettime};
    clock_gettime(ClockId::ProcessCPUTime).try_into().map_err(|_| Error::NoCpuClock)
}

#[cfg(not(unix))]
pub fn cpu_time() -> Result<Duration, Error> {
    Err(Error::NoCpuClock)
}
