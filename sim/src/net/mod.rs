//! Replication: snapshots become packets, and packets become a client's view.
//! `docs/replication.md` is the manual.
//!
//! [`Server`] and [`Client`] take bytes and time, and give bytes. They own no socket, thread or clock.

mod bits;
mod body;
mod class;
mod client;
mod column;
mod control;
mod field;
mod link;
mod lossy;
mod protocol;
mod schema;
mod server;
mod terms;
#[cfg(feature = "udp")]
pub mod udp;

pub use crate::worlds::WorldId;
pub use client::{Client, ClientState, Notice, Report, SendError, View};
pub use field::{
    Angle, Codec, Each, Exact, Layout, Mode, OfQueue, Quantised, Queue, Ranged, Reader, Replicate,
    Scope, Serde, Writer,
};
pub use link::MOST_PACKET_BYTES;
pub use lossy::LossyLink;
pub use nextthink_derive::Replicate;
pub use protocol::{Capture, Protocol};
pub use server::{
    Eye, ServeError, Server, ServerEvent, Settings, UnknownClient, Unsendable, Viewpoint,
};
pub use terms::{
    Announcement, Audience, ClientId, Disconnect, Effect, Owner, Priority, Recipients, Team,
};
