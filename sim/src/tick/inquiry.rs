//! Finds every entity that panics in one round of a tick, in a single further run of that tick.
//!
//! The jobs of a round cannot see each other, so carrying on after a panic misleads no other entity.
//! The run stops when that round ends, and all that it did is thrown away.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use nextthink_core::Entity;
use nextthink_core::engine::{Row, Rows};

use super::job::{ChunkJob, name_running};
use crate::error::{Culprit, TickError};
use crate::forecast::Round;
use crate::think::outbox::Outbox;
use crate::think::runner::ThinkRunner;

/// How a run of a tick differs from the first.
#[derive(Clone, Copy, Default)]
pub struct Attempt<'a> {
    /// Entities to despawn, each just before a stage. One that is listed again gets no hooks.
    pub banned: &'a [(u32, Entity)],
    /// The round in which to look for offenders.
    pub inquiry: Option<Round>,
}

impl Attempt<'_> {
    /// The entities that went on panicking after they were banned, which only their hooks can.
    pub fn silenced(&self) -> Vec<Entity> {
        let mut banned: Vec<_> = self.banned.iter().map(|&(_, entity)| entity).collect();
        banned.sort_unstable();
        banned.chunk_by(Entity::eq).filter(|it| it.len() > 1).map(|it| it[0]).collect()
    }
}

/// Ends an inquiry, as the payload of an unwinding.
pub struct Offenders(pub Vec<TickError>);

pub fn conclude(outboxes: &mut [Outbox], is_over_budget: bool) -> ! {
    // Going over a limit makes everyone panic, and is nobody's fault in particular.
    let outboxes = outboxes.iter_mut().filter(|_| !is_over_budget);
    resume_unwind(Box::new(Offenders(outboxes.flat_map(|it| it.offenders.drain(..)).collect())))
}

impl ChunkJob<'_> {
    /// Runs `call`. If that panics for an entity, notes and returns the entity.
    pub fn catch_offender(&mut self, call: impl FnOnce(&mut Self)) -> Option<Entity> {
        self.out.culprit = None;
        let panic = catch_unwind(AssertUnwindSafe(|| call(self))).err()?;
        let Some(Culprit::Entity(entity) | Culprit::Chunk(entity)) = self.out.culprit else {
            resume_unwind(panic)
        };
        let think = name_running(self.out, self.program);
        let error = TickError::from_panic(
            panic,
            self.pass.tick,
            think.as_deref(),
            Some(Culprit::Entity(entity)),
        );
        self.out.offenders.push(*error);
        Some(entity)
    }

    /// Runs a think for `rows`, going on after each entity for which it panics.
    pub fn run_past_offenders(&mut self, runner: &dyn ThinkRunner, rows: Rows<'_>) {
        let entities = self.pass.entities;
        let every: Vec<Row> = (0..entities.len() as Row).collect();
        let mut rest = match rows {
            Rows::All => &every[..],
            Rows::Only(rows) => rows,
        };
        while !rest.is_empty() {
            // A slice think does not say which of its entities was at fault.
            let rows = if runner.can_be_cut() { rest } else { &rest[..1] };
            let offender = self.catch_offender(|job| {
                runner.run(job.chunk.reborrow(), Rows::Only(rows), &job.pass, job.out);
            });
            let last = rows.iter().position(|&row| Some(entities[usize::from(row)]) == offender);
            rest = &rest[last.map_or(rows.len(), |last| last + 1)..];
        }
    }
}
