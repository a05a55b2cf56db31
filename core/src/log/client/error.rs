//! Why a tick or a record was not taken.

use super::capacity::Capacity;
use super::key::{ComponentTypeId, NetworkId};
use super::open::OpenTick;
use crate::tick::Tick;

/// Why a [`ClientLog`](crate::ClientLog) did not take a tick or a record. Nothing has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FillError {
    /// The tick is repeated or late.
    #[error(
        "tick {tick} is not after tick {newest}, the newest; drop it, or `clear` the log first"
    )]
    OutOfOrder {
        /// The tick refused.
        tick: Tick,
        /// The newest tick held.
        newest: Tick,
    },
    /// The tick that a delta builds on never came, or has been evicted.
    #[error("the log does not hold the baseline, tick {0}; ask the sender for a whole tick")]
    NoBaseline(Tick),
    /// The tick was begun on another log, or before this one was cleared.
    #[error("tick {0} was begun on another log, or before `clear`; drop it")]
    Foreign(Tick),
    /// A key has two records in the tick, from one shard or two.
    #[error(
        "component {1} of entity {0} was written twice in the tick; \
         `OpenTick::drop_repeats` keeps the first"
    )]
    WrittenTwice(NetworkId, ComponentTypeId),
    /// The tick would not fit even in an empty log.
    #[error("the tick needs {needed}, and the whole log has room for {capacity}; raise that")]
    TooLarge {
        /// The size of the tick, or of the shard with the record refused.
        needed: Capacity,
        /// The capacity of the log.
        capacity: Capacity,
    },
}

/// A tick that [`ClientLog::end_tick`](crate::ClientLog::end_tick) hands back.
#[derive(Debug, thiserror::Error)]
#[error("{reason}")]
pub struct Refused {
    /// What is wrong.
    pub reason: FillError,
    /// The tick, with all that was written to it.
    pub tick: OpenTick,
}
