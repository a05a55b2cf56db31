//! Who takes part.

use std::fmt;

use clap::ValueEnum;

#[derive(ValueEnum, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Peer {
    BevyUsual,
    Bevy,
    Hecs,
    Flecs,
}

/// One of nextthink's two forms of a workload, or another engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contender {
    Plain,
    Tuned,
    Peer(Peer),
}

impl Contender {
    pub fn is_hand_tuned_peer(self) -> bool {
        matches!(self, Self::Peer(peer) if peer != Peer::BevyUsual)
    }
}

/// The name on the command line of the program that runs it.
impl fmt::Display for Contender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plain => f.pad("plain"),
            Self::Tuned => f.pad("tuned"),
            Self::Peer(peer) => {
                f.pad(peer.to_possible_value().expect("none is skipped").get_name())
            }
        }
    }
}
