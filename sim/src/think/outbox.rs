//! Everything that one job produces.

use std::borrow::Cow;
use std::time::Duration;

use nextthink_core::engine::{ChunkId, Commands, Row, Warmed, clear_for_reuse};
use nextthink_core::{Tick, WorldState};
use nextthink_jobs::Timings;

use super::chore::Chore;
use super::name::{ThinkId, ThinkIndex};
use super::trace::Trace;
use crate::error::{Culprit, TickError};
use crate::forecast::Allowance;
use crate::limits::Tab;
use crate::message::{Letters, Post};

/// One run of a think or handler over part of a chunk.
#[derive(Clone, Copy)]
pub struct Sample {
    pub think: ThinkIndex,
    pub calls: u32,
    pub time: Duration,
}

/// Aligned so that neighbouring jobs never write to one cache line. What the ticking thread reads
/// of every job comes first, in as few lines as possible.
#[derive(Default)]
#[repr(C, align(128))]
pub struct Outbox {
    pub(crate) allowance: Allowance,
    /// The sum of the samples' times.
    pub(crate) work: Duration,
    /// The chunk has no think due before this, unless it changes.
    pub(crate) wake_at: Tick,
    pub(crate) has_post: bool,
    /// Whether there are chores or parts.
    pub(crate) has_extras: bool,
    pub(crate) commands: Commands,
    pub(crate) tab: Tab,
    pub(crate) post: Post,
    pub(crate) events: Letters,
    pub(crate) chores: Vec<Chore>,
    /// For reductions.
    pub(crate) parts: Letters,
    /// Written to the chunk when the think that asked has finished with it.
    pub(crate) reschedules: Vec<(Tick, ThinkId, Row)>,
    pub(crate) warmed: Warmed,
    pub(crate) scratch_rows: Vec<Row>,
    /// For slice thinks: the random streams that each row has opened.
    pub(crate) streams: Vec<u32>,
    pub(crate) samples: Vec<Sample>,
    /// The times of the pieces, for each think that was cut.
    pub(crate) split_batches: Vec<Timings>,
    pub(crate) delivered: u64,
    pub(crate) dead_letters: u64,
    pub(crate) missed_thinks: u64,
    /// What is running, to be named if it panics.
    pub(crate) running: Option<ThinkIndex>,
    pub(crate) routine: Option<fn() -> Cow<'static, str>>,
    pub(crate) culprit: Option<Culprit>,
    /// The panics that an inquiry has gone past.
    pub(crate) offenders: Vec<TickError>,
    /// For the self-check.
    pub(crate) traces: Vec<Trace>,
}

impl Outbox {
    /// Empties it for a job on `home`. The allowance has been dealt already.
    pub(crate) fn reset(&mut self, home: ChunkId) {
        (self.running, self.culprit, self.warmed) = (None, None, Warmed::default());
        (self.delivered, self.dead_letters, self.missed_thinks) = (0, 0, 0);
        self.commands.reset(home);
        self.post.clear();
        self.events.clear();
        self.parts.clear();
        clear_for_reuse(&mut self.chores);
        (self.has_extras, self.routine) = (false, None);
        (self.work, self.has_post) = (Duration::ZERO, false);
        self.split_batches.clear();
        self.traces.clear();
        clear_for_reuse(&mut self.samples);
    }

    /// Finds the targets of the messages, once all are sent.
    #[inline]
    pub(crate) fn seal_post(&mut self, world: &WorldState) {
        self.has_post = !self.post.envelopes.is_empty();
        if self.has_post {
            self.post.address(world);
        }
    }

    /// Adds what a piece of this job's think produced, as if this job had.
    pub(crate) fn absorb(&mut self, piece: &mut Self) {
        self.commands.absorb(&mut piece.commands);
        self.post.absorb(&mut piece.post);
        self.events.absorb(&mut piece.events);
        self.parts.absorb(&mut piece.parts);
        self.chores.append(&mut piece.chores);
        self.reschedules.append(&mut piece.reschedules);
        self.dead_letters += piece.dead_letters;
        piece.reset(ChunkId::default());
    }
}

impl AsRef<Commands> for Outbox {
    fn as_ref(&self) -> &Commands {
        &self.commands
    }
}
