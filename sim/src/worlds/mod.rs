//! Several simulations side by side, and entities that move between them. `docs/worlds.md` is the
//! manual.

mod border;
mod cargo;
mod error;
mod ledger;
mod packet;
mod remote;
mod requests;
mod set;
mod terms;

pub use error::{IdTaken, PacketError, TransferError, WorldError};
pub(crate) use ledger::Ledger;
pub use packet::Packet;
pub use set::{Move, Worlds};
pub use terms::{Arrived, Origin, Refused, Transfer, WorldId};
