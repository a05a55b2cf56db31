//! The executor on a rayon thread pool.

use std::sync::Arc;

use rayon_core::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use crate::executor::Executor;
use crate::gate::Helper;

/// An [`Executor`] on a rayon pool. Clones share the threads, which sleep when idle.
#[derive(Clone, Debug)]
pub struct Pool {
    threads: Option<Arc<ThreadPool>>,
    workers: usize,
}

/// Why a [`Pool`] could not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PoolError {
    /// The number of workers is zero or absurd.
    #[error("a pool has 1 to {max} workers, not {0}", max = Pool::MAX_WORKERS)]
    Workers(usize),
    /// The system refused a thread.
    #[error("cannot start the pool's threads: {0}")]
    Threads(#[from] ThreadPoolBuildError),
}

impl Pool {
    /// The most workers that [`Pool::new`] accepts.
    pub const MAX_WORKERS: usize = 1024;

    /// Starts `workers - 1` threads: the thread that runs a batch is a worker too.
    pub fn new(workers: usize) -> Result<Self, PoolError> {
        let threads = match workers {
            1 => None,
            2..=Self::MAX_WORKERS => {
                let builder = ThreadPoolBuilder::new().num_threads(workers - 1);
                Some(Arc::new(builder.thread_name(|index| format!("nextthink-{index}")).build()?))
            }
            _ => return Err(PoolError::Workers(workers)),
        };
        Ok(Self { threads, workers })
    }

    /// A pool with a worker for each core.
    pub fn per_core() -> Result<Self, PoolError> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self::new(cores.min(Self::MAX_WORKERS))
    }

    /// Shares the host's `rayon::ThreadPool`. A batch uses as many workers as that has threads.
    pub fn shared(threads: Arc<ThreadPool>) -> Self {
        Self { workers: threads.current_num_threads(), threads: Some(threads) }
    }
}

impl Executor for Pool {
    fn workers(&self) -> usize {
        self.workers
    }

    fn spawn(&self, helper: Helper) {
        if let Some(threads) = &self.threads {
            threads.spawn(|| helper.run());
        }
    }
}
