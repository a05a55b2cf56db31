//! Recent snapshots, and the inputs that lead from each to the next.

use std::collections::VecDeque;

use nextthink_core::Tick;
use nextthink_core::engine::Arc;

use crate::input::Input;
use crate::snapshot::Snapshot;

/// The tick to roll back to is not kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "cannot roll back to tick {wanted}: the ticks kept are {oldest} to {newest}; \
     `Builder::rollback` sets how many"
)]
#[non_exhaustive]
pub struct RollbackError {
    /// The tick that was asked for.
    pub wanted: Tick,
    /// The earliest that is kept.
    pub oldest: Tick,
    /// The latest.
    pub newest: Tick,
}

/// A tick that has been simulated.
struct Frame {
    before: Arc<Snapshot>,
    inputs: Vec<Input>,
}

/// A tick that has been rolled back.
struct Undone {
    inputs: Vec<Input>,
    /// What it led to. Dropping these one a tick keeps a rollback quick, and frees buffers as they
    /// are needed.
    result: Option<Arc<Snapshot>>,
}

pub struct Recent {
    depth: usize,
    /// Consecutive, up to the latest tick. The last is there for its inputs even at depth 0.
    past: VecDeque<Frame>,
    /// The next first.
    undone: VecDeque<Undone>,
}

impl Recent {
    pub fn new(depth: usize) -> Self {
        Self { depth, past: VecDeque::new(), undone: VecDeque::new() }
    }

    /// Notes a tick that started from `before`.
    pub fn push(&mut self, before: Arc<Snapshot>, inputs: Vec<Input>) {
        self.undone.pop_front();
        self.past.push_back(Frame { before, inputs });
    }

    /// Takes out a snapshot that is no longer needed, if there is one.
    pub fn take_expired(&mut self) -> Option<Arc<Snapshot>> {
        self.take_oldest().or_else(|| self.undone.front_mut()?.result.take())
    }

    fn take_oldest(&mut self) -> Option<Arc<Snapshot>> {
        let oldest = (self.past.len() > self.depth).then(|| self.past.pop_front())??;
        Some(oldest.before)
    }

    pub fn last_inputs(&self) -> Option<&[Input]> {
        Some(&self.past.back()?.inputs)
    }

    pub fn is_resimulating(&self) -> bool {
        !self.undone.is_empty()
    }

    /// The inputs of the next tick, if that has been simulated before.
    pub fn next_inputs(&mut self) -> Option<&mut Vec<Input>> {
        Some(&mut self.undone.front_mut()?.inputs)
    }

    /// [`next_inputs`](Self::next_inputs), for reading.
    #[cfg(feature = "save")]
    pub fn repeated_inputs(&self) -> Option<&[Input]> {
        Some(&self.undone.front()?.inputs)
    }

    /// The snapshots before the latest, oldest first.
    pub fn snapshots(&self) -> impl DoubleEndedIterator<Item = &Arc<Snapshot>> {
        let expired = self.past.len().saturating_sub(self.depth);
        self.past.range(expired..).map(|frame| &frame.before)
    }

    /// Makes the ticks after `tick` wait to be simulated again, and returns its snapshot.
    pub fn undo_after(
        &mut self,
        tick: Tick,
        latest: &Arc<Snapshot>,
    ) -> Result<Arc<Snapshot>, RollbackError> {
        let (oldest, newest) = (self.snapshots().next().unwrap_or(latest).tick(), latest.tick());
        if !(oldest..=newest).contains(&tick) {
            return Err(RollbackError { wanted: tick, oldest, newest });
        }
        self.take_oldest();
        let mut snapshot = latest.clone();
        while let Some(frame) = self.past.pop_back_if(|frame| frame.before.tick() >= tick) {
            let result = Some(std::mem::replace(&mut snapshot, frame.before));
            self.undone.push_front(Undone { inputs: frame.inputs, result });
        }
        Ok(snapshot)
    }

    pub fn clear(&mut self) {
        *self = Self::new(self.depth);
    }
}
