//! A blocking loop for dedicated servers.

use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};
use nextthink_jobs::{Clock, SystemClock};

use super::pacer::Pacer;

enum Order {
    Stop,
    Adjust(Box<dyn FnOnce(&mut Pacer) + Send>),
}

/// Runs ticks on the calling thread, and sleeps between them. A sleep that lasts too long shortens
/// the next, so the rate does not drift.
pub struct Runner {
    pacer: Pacer,
    clock: Box<dyn Clock>,
    /// The time up to which the pacer has been told, unless the runner is stopped.
    told: Option<Duration>,
    orders: Receiver<Order>,
    remote: Remote,
}

/// Controls a [`Runner`] from any thread, its own included. Orders take effect between ticks.
#[derive(Clone, Debug)]
pub struct Remote(Sender<Order>);

impl Runner {
    /// A runner on the system's monotonic clock.
    pub fn new(pacer: Pacer) -> Self {
        let (sender, orders) = crossbeam_channel::unbounded();
        let clock = Box::new(SystemClock::default());
        Self { pacer, clock, told: None, orders, remote: Remote(sender) }
    }

    /// Measures time with `clock` instead.
    #[must_use]
    pub fn with_clock(self, clock: impl Clock) -> Self {
        Self { clock: Box::new(clock), told: None, ..self }
    }

    /// Stops or adjusts this runner.
    pub fn remote(&self) -> Remote {
        self.remote.clone()
    }

    /// Calls `tick` at the pacer's rate until it is [stopped](Remote::stop). `tick` is given the game
    /// time that was dropped since its last call.
    ///
    /// # Errors
    ///
    /// The first from `tick`. That tick stays due and time goes on, so running again catches up.
    pub fn run<E>(&mut self, mut tick: impl FnMut(Duration) -> Result<(), E>) -> Result<(), E> {
        loop {
            self.tell_time();
            let first = match self.pacer.until_next() {
                Some(wait) => self.orders.recv_timeout(wait).ok(),
                None => self.orders.recv().ok(),
            };
            self.tell_time();
            // Only those that are waiting now, so that a stream of orders cannot hold up ticks.
            for order in first.into_iter().chain(self.orders.try_iter().take(self.orders.len())) {
                let Order::Adjust(adjust) = order else {
                    self.told = None;
                    return Ok(());
                };
                adjust(&mut self.pacer);
            }
            if self.pacer.is_due() {
                tick(self.pacer.take_dropped())?;
                self.pacer.count_tick();
            }
        }
    }

    fn tell_time(&mut self) {
        let now = self.clock.now();
        self.pacer.pass(now.saturating_sub(self.told.replace(now).unwrap_or(now)));
    }
}

impl Remote {
    /// Makes [`Runner::run`] return once the tick under way has ended. If it is not running, the next
    /// call returns at once.
    pub fn stop(&self) {
        _ = self.0.send(Order::Stop);
    }

    /// Pauses, resumes, steps or scales the runner's pacer, as in `remote.adjust(Pacer::pause)`.
    pub fn adjust(&self, adjust: impl FnOnce(&mut Pacer) + Send + 'static) {
        _ = self.0.send(Order::Adjust(Box::new(adjust)));
    }
}

impl std::fmt::Debug for Runner {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Runner").field("pacer", &self.pacer).finish_non_exhaustive()
    }
}
