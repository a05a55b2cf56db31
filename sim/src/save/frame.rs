//! What recording and playing a replay have in common.

use nextthink_core::save::{LoadError, SaveError};
use nextthink_core::{HashError, Tick};

use crate::error::TickError;

/// The first byte of a frame: a whole snapshot follows.
pub const KEYFRAME: u8 = 0;
/// A tick's number, perhaps its state hash, and its inputs follow.
pub const TICK: u8 = 1;
/// The recording was finished.
pub const END: u8 = 2;

/// Why a replay could not be recorded or played.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReplayError {
    /// A tick did not end in the state that was recorded.
    #[error(
        "the replay diverges at tick {tick}: the state hash was {recorded:016x}, and is {found:016x}"
    )]
    Diverged {
        /// The first tick whose check failed.
        tick: Tick,
        /// The state hash when recording.
        recorded: u64,
        /// The state hash now.
        found: u64,
    },
    /// The recording was never finished. All its whole frames have been played.
    #[error("the replay is cut off after tick {0}")]
    CutOff(Tick),
    /// The simulation has been ticked or restored by something other than the replay.
    #[error("the replay's next tick is {next}, but the simulation is at tick {at}")]
    OutOfStep {
        /// The tick that the replay has next.
        next: Tick,
        /// The simulation's latest.
        at: Tick,
    },
    /// Playing or recording was tried again after an error that ended it.
    #[error("the replay cannot go on after its earlier error")]
    Failed,
    /// Writing failed.
    #[error(transparent)]
    Save(#[from] SaveError),
    /// Reading failed.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// The state cannot be hashed.
    #[error(transparent)]
    Hash(#[from] HashError),
    /// A tick failed that had not when it was recorded.
    #[error(transparent)]
    Tick(#[from] TickError),
}
