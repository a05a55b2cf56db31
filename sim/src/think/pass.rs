//! What a think or handler is given while it runs over one chunk.

use nextthink_core::{Entity, Tick};
use nextthink_jobs::Job;

use super::name::Schedulable;
use crate::forecast::Undealt;
use crate::snapshot::Snapshot;

#[derive(Clone, Copy)]
pub struct Pass<'a> {
    /// The state that the stage began with.
    pub(crate) world: &'a Snapshot,
    pub(crate) tick: Tick,
    pub(crate) schedulable: &'a Schedulable,
    pub(crate) undealt: &'a Undealt,
    pub(crate) job: Job<'a>,
    /// Rows do not move before the commit, so these are the chunk's in `world`.
    pub(crate) entities: &'a [Entity],
    pub(crate) has_next_think: bool,
    /// With the seed, tick and entity, this keys random draws: the think's id and, for a handler,
    /// its round.
    pub(crate) key: u64,
}
