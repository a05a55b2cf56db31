//! The seam between a crew and whoever owns the threads.

use crate::gate::Helper;

/// Lends threads to a [`Crew`](crate::Crew). Implement it to use an engine's own job system.
///
/// ```
/// use nextthink_jobs::{Crew, Executor, Helper};
///
/// struct ThreadPerHelper;
///
/// impl Executor for ThreadPerHelper {
///     fn workers(&self) -> usize {
///         4
///     }
///
///     fn spawn(&self, helper: Helper) {
///         std::thread::spawn(|| helper.run());
///     }
/// }
///
/// assert_eq!(Crew::new(ThreadPerHelper).map(1..4, |n| n * n), [1, 4, 9]);
/// ```
pub trait Executor: Send + Sync + 'static {
    /// The most threads that may work on one batch, counting the thread that started it.
    fn workers(&self) -> usize;

    /// Arranges for [`Helper::run`] to be called on some thread. Running it late, or dropping it,
    /// is safe: the other workers then do its share.
    fn spawn(&self, helper: Helper);
}

impl<E: Executor + ?Sized> Executor for std::sync::Arc<E> {
    fn workers(&self) -> usize {
        E::workers(self)
    }

    fn spawn(&self, helper: Helper) {
        E::spawn(self, helper);
    }
}

/// Runs every job on the calling thread, in order.
#[derive(Clone, Copy, Debug, Default)]
pub struct Inline;

impl Executor for Inline {
    fn workers(&self) -> usize {
        1
    }

    fn spawn(&self, helper: Helper) {
        helper.run();
    }
}
