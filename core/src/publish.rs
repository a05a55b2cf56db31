//! Hands snapshots to other threads. Neither side takes a lock.

use crate::snapshot::Snapshot;
use crate::sync::thread::Thread;
use crate::sync::{Arc, ArcSwap};

struct Channel<X> {
    latest: ArcSwap<Snapshot<X>>,
    /// Not a plain atomic, so that its store falls in the one order of arc-swap's operations.
    is_closed: ArcSwap<bool>,
    /// A waiter lists itself and then looks at the fields above; the publisher stores and then
    /// looks here. So one of them sees the other.
    waiters: ArcSwap<Vec<Thread>>,
}

/// The one writer of a simulation's snapshots.
pub struct Publisher<X>(Arc<Channel<X>>);

impl<X> Publisher<X> {
    /// Starts with `first` published.
    pub fn new(first: Arc<Snapshot<X>>) -> Self {
        Self(Arc::new(Channel {
            latest: ArcSwap::new(first),
            is_closed: ArcSwap::new(Arc::new(false)),
            waiters: ArcSwap::new(Arc::new(Vec::new())),
        }))
    }

    /// Makes `snapshot` the latest, with one store, and wakes those who wait for it.
    pub fn publish(&mut self, snapshot: Arc<Snapshot<X>>) {
        self.0.latest.store(snapshot);
        self.wake_waiters();
    }

    /// A reader of what this publishes.
    pub fn reader(&self) -> Reader<X> {
        Reader(self.0.clone())
    }

    fn wake_waiters(&self) {
        self.0.waiters.load().iter().for_each(Thread::unpark);
    }
}

impl<X> Drop for Publisher<X> {
    fn drop(&mut self) {
        self.0.is_closed.store(Arc::new(true));
        self.wake_waiters();
    }
}

/// Reads a simulation's snapshots from any thread, without ever blocking its tick.
pub struct Reader<X = ()>(Arc<Channel<X>>);

impl<X> Reader<X> {
    /// The newest snapshot.
    pub fn latest(&self) -> Arc<Snapshot<X>> {
        self.0.latest.load_full()
    }

    /// The newest snapshot, as soon as that is newer than `seen`; `None` after `timeout`, or
    /// once the simulation has been dropped and nothing newer can come.
    ///
    /// A slow caller skips ticks. It does not exist in a browser, where threads cannot sleep.
    #[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
    pub fn wait_newer(
        &self,
        seen: &Snapshot<X>,
        timeout: std::time::Duration,
    ) -> Option<Arc<Snapshot<X>>> {
        let stamp = |snapshot: &Snapshot<X>| (snapshot.timeline(), snapshot.tick());
        let newer = || Some(self.latest()).filter(|latest| stamp(latest) > stamp(seen));
        if let Some(latest) = newer() {
            return Some(latest);
        }

        let (me, start) = (crate::sync::thread::current(), std::time::Instant::now());
        self.0.waiters.rcu(|all| all.iter().chain([&me]).cloned().collect::<Vec<_>>());
        let found = loop {
            // Read first, or the last snapshot could slip in between the two looks.
            let is_closed = *self.0.is_closed.load_full();
            let (found, left) = (newer(), timeout.saturating_sub(start.elapsed()));
            if found.is_some() || is_closed || left.is_zero() {
                break found;
            }
            crate::sync::thread::park_timeout(left);
        };
        let is_other = |waiter: &&Thread| waiter.id() != me.id();
        self.0.waiters.rcu(|all| all.iter().filter(is_other).cloned().collect::<Vec<_>>());
        found
    }
}

impl<X> Clone for Reader<X> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<X> std::fmt::Debug for Reader<X> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Reader").finish_non_exhaustive()
    }
}

impl<X> std::fmt::Debug for Publisher<X> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Publisher").finish_non_exhaustive()
    }
}
