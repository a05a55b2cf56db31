//! What an exclusive step is told.

use nextthink_core::Tick;
use nextthink_jobs::Crew;

use crate::snapshot::Snapshot;

/// The second parameter of an [exclusive step](crate::Builder::exclusive).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Step<'a> {
    /// The tick being simulated.
    pub tick: Tick,
    /// The world as the step found it, with its spatial index and the log.
    pub before: &'a Snapshot,
    /// The simulation's workers, for [parallel queries](crate::ParallelQuery) and other jobs.
    pub crew: &'a Crew,
}
