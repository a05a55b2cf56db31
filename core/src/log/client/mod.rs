//! A log that is filled by hand, with no simulation around it.
//!
//! One thread owns the log and ends its ticks. A finished tick never changes, and refers to no
//! other, so a snapshot is a list of counted pointers. A full log evicts its oldest ticks.

mod capacity;
mod error;
mod frame;
mod index;
mod key;
mod open;
mod read;
mod records;
mod seal;

use std::collections::VecDeque;
use std::sync::Arc;

pub use capacity::Capacity;
pub use error::{FillError, Refused};
use frame::Frame;
pub use key::{ComponentTypeId, NetworkId};
pub use open::{OpenTick, TickShard};
use seal::{Earlier, Sealer, writable};

use super::read::ReadLog;
use crate::sync::{Counted, is_unique};
use crate::tick::Tick;

/// A reader's snapshot mostly has the tick being evicted, and lets go of it a tick or two later.
const MOST_EVICTED_KEPT: usize = 4;

/// Records of bytes for recent ticks, which a client or a tool writes as they arrive.
pub struct ClientLog {
    capacity: Capacity,
    used: Capacity,
    /// Oldest first.
    ticks: VecDeque<(Tick, Counted<Frame>)>,
    /// Kept for their buffers, and together within the capacity. Oldest first.
    evicted: VecDeque<Counted<Frame>>,
    idle_shards: Vec<TickShard>,
    sealer: Sealer,
    /// Tells the ticks begun here since the last `clear` from any others.
    era: Arc<()>,
}

impl ClientLog {
    /// An empty log, which allocates only as it fills. It holds at most `u32::MAX` records.
    pub fn new(capacity: Capacity) -> Self {
        let capacity = Capacity { records: capacity.records.min(u32::MAX as usize), ..capacity };
        let (used, ticks, evicted, idle_shards, sealer, era) = Default::default();
        Self { capacity, used, ticks, evicted, idle_shards, sealer, era }
    }

    /// Begins a tick that has only the records written to it. It must be after the newest.
    pub fn begin_tick(&mut self, tick: Tick) -> Result<OpenTick, FillError> {
        self.open(tick, None)
    }

    /// Begins a tick that also has each record of `baseline` that it does not write or remove.
    ///
    /// So a value that the sender leaves out rests as it was, even after the tick that wrote it has
    /// been evicted.
    pub fn begin_delta(&mut self, tick: Tick, baseline: Tick) -> Result<OpenTick, FillError> {
        self.open(tick, Some(baseline))
    }

    /// Adds the tick, and evicts as many of the oldest as it takes to make room.
    ///
    /// An error leaves the log as it was, and has the tick in it.
    pub fn end_tick(&mut self, mut tick: OpenTick) -> Result<(), Refused> {
        let frame = match self.seal(&mut tick) {
            Ok(frame) => frame,
            Err(reason) => return Err(Refused { reason, tick }),
        };
        while !(self.capacity - frame.size).holds(self.used) {
            self.evict_oldest();
        }
        self.used = self.used + frame.size;
        self.ticks.push_back((tick.tick, frame));
        tick.shards.iter_mut().for_each(|shard| shard.reset(self.capacity));
        self.idle_shards = tick.shards;
        Ok(())
    }

    /// Forgets every tick, so that any may come next: for a reconnect or a change of level.
    pub fn clear(&mut self) {
        *self = Self::new(self.capacity);
    }

    /// The ticks held now, for any thread to read for as long as it likes. It copies a pointer for
    /// each tick, and no record.
    pub fn snapshot(&self) -> Arc<Self> {
        Arc::new(Self { used: self.used, ticks: self.ticks.clone(), ..Self::new(self.capacity) })
    }

    /// The room that the ticks held take up.
    pub fn used(&self) -> Capacity {
        self.used
    }

    fn open(&mut self, tick: Tick, baseline: Option<Tick>) -> Result<OpenTick, FillError> {
        self.check_order(tick, baseline)?;
        let mut shards = std::mem::take(&mut self.idle_shards);
        if shards.is_empty() {
            shards.push(TickShard::new(self.capacity));
        }
        Ok(OpenTick { tick, baseline, shards, era: self.era.clone() })
    }

    fn check_order(&self, tick: Tick, baseline: Option<Tick>) -> Result<(), FillError> {
        match (self.ticks.back(), baseline) {
            (Some(&(newest, _)), _) if tick <= newest => {
                Err(FillError::OutOfOrder { tick, newest })
            }
            (_, Some(baseline)) if !self.has_tick(baseline) => Err(FillError::NoBaseline(baseline)),
            _ => Ok(()),
        }
    }

    fn seal(&mut self, open: &mut OpenTick) -> Result<Counted<Frame>, FillError> {
        if !Arc::ptr_eq(&open.era, &self.era) {
            return Err(FillError::Foreign(open.tick));
        }
        // Other ticks may have ended since this one began.
        self.check_order(open.tick, open.baseline)?;
        let unread = self.evicted.iter_mut().position(is_unique);
        let frame = unread.and_then(|it| self.evicted.remove(it));
        let mut frame = frame.unwrap_or_else(|| Counted::new(Frame::default()));
        let baseline = open.baseline.and_then(|it| self.position(it).ok());
        let earlier = Earlier {
            baseline: baseline.map(|it| &*self.ticks[it].1),
            newest: self.ticks.back().map(|(_, frame)| &**frame),
        };
        self.sealer.seal(&mut open.shards, earlier, self.capacity, writable(&mut frame))?;
        Ok(frame)
    }

    fn evict_oldest(&mut self) {
        let (_, frame) = self.ticks.pop_front().expect("a tick that fits an empty log was sealed");
        self.used = self.used - frame.size;
        self.evicted.push_back(frame);
        let size = |frames: &VecDeque<Counted<Frame>>| {
            frames.iter().fold(Capacity::default(), |sum, it| sum + it.size)
        };
        while self.evicted.len() > MOST_EVICTED_KEPT || !self.capacity.holds(size(&self.evicted)) {
            self.evicted.pop_front();
        }
    }
}

impl std::fmt::Debug for ClientLog {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "ClientLog({:?}, {})", self.span(), self.used)
    }
}
