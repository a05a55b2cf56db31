//! Parallel jobs whose results do not depend on the threads that ran them.
//!
//! A [`Crew`] is the calling thread plus the helpers that an [`Executor`] lends it. It runs a batch
//! of jobs and returns when all are done. The caller always takes part, so a busy or slow executor
//! costs speed, never progress.
//!
//! ```
//! use nextthink_jobs::{Crew, Inline};
//!
//! let crew = Crew::new(Inline); // or `Crew::new(Pool::new(8)?)`
//! let words = ["one", "three", "five"];
//! assert_eq!(crew.map(words, |word| word.len()), [3, 5, 4]);
//! ```

mod clock;
mod crew;
mod executor;
mod gate;
mod graph;
mod job;
mod per_worker;
#[cfg(feature = "rayon")]
mod pool;
mod queue;
mod sync;
mod timings;

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
pub use clock::SystemClock;
pub use clock::{Clock, StoppedClock};
pub use crew::Crew;
pub use executor::{Executor, Inline};
pub use gate::{Helper, Worker};
pub use graph::{CycleError, Graph, JobId};
pub use job::Job;
pub use per_worker::PerWorker;
#[cfg(feature = "rayon")]
pub use pool::{Pool, PoolError};
pub use timings::{JobTiming, Timings};
