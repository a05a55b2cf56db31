//! What a tick did and what it cost.

use std::fmt;
use std::time::Duration;

/// A part of the tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Phase {
    /// Letting go of an old snapshot, sealing the host's edits and draining the input channel.
    Intake,
    /// Thinks and exclusive steps.
    Think,
    /// Routing and handling messages.
    Deliver,
    /// Despawns, component changes and spawns.
    Commit,
    /// Updating the spatial index and the log.
    Record,
    /// Storing the snapshot, and waking those who wait for it.
    Publish,
}

impl Phase {
    /// Every phase, in order.
    pub const ALL: [Self; 6] =
        [Self::Intake, Self::Think, Self::Deliver, Self::Commit, Self::Record, Self::Publish];
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// What one think, handler or exclusive step did in a tick.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ThinkStats {
    /// Its stable name.
    pub name: String,
    /// The entities that it ran for; for a handler, the messages that it handled.
    pub calls: u64,
    /// Its time, summed over all workers, with the copying of the columns that it writes.
    pub time: Duration,
}

/// The figures of one tick. Counts are the same on any number of threads; times are measured.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TickStats {
    /// The tick's time from start to end.
    pub elapsed: Duration,
    /// Each think, handler and exclusive step that ran, in the order of registration.
    pub thinks: Vec<ThinkStats>,
    /// The entities alive at the end.
    pub entities: usize,
    /// The calls of thinks, leaving out handlers.
    pub entity_thinks: u64,
    /// Messages and inputs that a handler received.
    pub messages: u64,
    /// Messages and inputs whose target was gone, had despawned itself, or had no handler for them.
    pub dead_letters: u64,
    /// Commands for an entity that was gone, repeated despawns, and scheduled thinks that came due
    /// for an entity without the components that they ask for.
    pub ignored_commands: u64,
    /// The bytes of columns and slot pages, with those kept for reuse and for the log.
    pub storage_bytes: usize,
    /// The time of each job of each parallel batch.
    pub batches: Vec<Vec<Duration>>,
    /// The time outside those batches.
    pub serial: Duration,
    pub(crate) phases: [Duration; Phase::ALL.len()],
}

impl TickStats {
    /// The part of [`elapsed`](Self::elapsed) that went to `phase`.
    pub fn time_in(&self, phase: Phase) -> Duration {
        self.phases[phase as usize]
    }

    /// The time of all jobs, and the serial time.
    pub fn work(&self) -> Duration {
        self.serial + self.batches.iter().flatten().sum::<Duration>()
    }

    /// The least that the tick could take with unlimited cores: the serial time, and the longest
    /// job of each batch. [`work`](Self::work) divided by this is the tick's parallelism.
    pub fn critical_path(&self) -> Duration {
        self.serial + self.batches.iter().filter_map(|jobs| jobs.iter().max()).sum::<Duration>()
    }
}
