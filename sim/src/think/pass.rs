//! What a think or handler is given while it runs over one chunk.

use std::sync::Mutex;

use nextthink_core::{Entity, Tick};
use nextthink_jobs::Job;

use super::name::Schedulable;
use crate::classes::ClassTable;
use crate::forecast::{Allowance, Undealt};
use crate::limits::Budget;
use crate::routine::registry::Registry;
use crate::snapshot::Snapshot;

#[derive(Clone, Copy)]
pub struct Pass<'a> {
    /// The state that the stage began with.
    pub(crate) world: &'a Snapshot,
    pub(crate) tick: Tick,
    pub(crate) schedulable: &'a Schedulable,
    pub(crate) classes: &'a ClassTable,
    pub(crate) registry: &'a Registry,
    pub(crate) budget: &'a Budget,
    pub(crate) undealt: &'a Undealt,
    /// In a piece of a job: the job's allowance, which the pieces use in turn.
    pub(crate) shared_allowance: Option<&'a Mutex<Allowance>>,
    pub(crate) job: Job<'a>,
    /// Rows do not move before the commit, so these are the chunk's in `world`.
    pub(crate) entities: &'a [Entity],
    pub(crate) has_next_think: bool,
    /// With the seed, tick and entity, this keys random draws: the think's id and, for a handler,
    /// its round.
    pub(crate) key: u64,
}
