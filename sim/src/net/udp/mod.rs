//! A transport over UDP. `renetcode` authenticates and encrypts every datagram.
//!
//! Whoever holds a server's [`PrivateKey`] gives each client a [`Token`], by some secure means. The
//! two ends own a non-blocking socket each, and no thread.

mod client;
mod nonces;
mod server;
mod socket;
mod token;

pub use client::UdpClient;
pub use server::UdpServer;
pub use token::{BadToken, PrivateKey, Token};

/// The same for every game, since the handshake inside tells a client what differs.
const PROTOCOL_ID: u64 = u64::from_le_bytes(*b"nxtthink");

/// The clock by which tokens expire.
fn unix_time() -> std::time::Duration {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default()
}
