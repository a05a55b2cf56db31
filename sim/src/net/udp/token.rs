//! What lets a client in.

use std::fmt;
use std::net::SocketAddr;
use std::time::Duration;

use renetcode::{ConnectToken, NETCODE_USER_DATA_BYTES, generate_random_bytes};

use super::{PROTOCOL_ID, unix_time};
use crate::net::ClientId;

/// `Server` and `Client` time out by themselves, and say why.
const NO_TIMEOUT: i32 = -1;

/// The secret that a server shares with whoever issues its tokens, and never with a client.
#[derive(Clone)]
pub struct PrivateKey(pub [u8; 32]);

impl PrivateKey {
    /// A new one, from the system's source of randomness.
    pub fn generate() -> Self {
        Self(generate_random_bytes())
    }

    /// Lets `client` connect to the server at that public address, within `lifetime` from now.
    pub fn token(&self, client: ClientId, server: SocketAddr, lifetime: Duration) -> Token {
        // Netcode ignores an id that is connected. So each token has its own, and names the client
        // in its sealed data, and a client that has crashed need not wait for its timeout.
        let connection = u64::from_le_bytes(generate_random_bytes());
        let mut data = [0; NETCODE_USER_DATA_BYTES];
        data[..8].copy_from_slice(&client.0.to_le_bytes());
        let seconds = lifetime.as_secs().min(u32::MAX.into());
        let now = unix_time();
        data[8..16].copy_from_slice(&(now.as_secs() + seconds).to_le_bytes());
        let token = ConnectToken::generate(
            now,
            PROTOCOL_ID,
            seconds,
            connection,
            NO_TIMEOUT,
            vec![server],
            Some(&data),
            &self.0,
        );
        Token(Box::new(token.expect("one address is neither too few nor too many")))
    }
}

/// The client that a token names, and the Unix time at which it expires.
pub fn read_sealed(data: &[u8; NETCODE_USER_DATA_BYTES]) -> (ClientId, Duration) {
    let number =
        |start: usize| u64::from_le_bytes(std::array::from_fn(|index| data[start + index]));
    (ClientId(number(0)), Duration::from_secs(number(8)))
}

/// Admits one client, once. It holds that connection's keys, so keep it secret and never reuse it.
pub struct Token(pub(super) Box<ConnectToken>);

/// The bytes are not those of a [`Token`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the bytes are not a connect token")]
pub struct BadToken;

impl Token {
    /// For the way to the client.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.0.write(&mut bytes).expect("a vector takes any bytes");
        bytes
    }

    /// Reads what [`to_bytes`](Self::to_bytes) gave. Only the server can tell if it is genuine.
    pub fn from_bytes(mut bytes: &[u8]) -> Result<Self, BadToken> {
        let token = ConnectToken::read(&mut bytes).map_err(|_| BadToken)?;
        let is_sound =
            token.server_addresses[0].is_some() && token.create_timestamp <= token.expire_timestamp;
        is_sound.then(|| Self(Box::new(token))).ok_or(BadToken)
    }
}

impl fmt::Debug for PrivateKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PrivateKey").finish_non_exhaustive()
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Token").finish_non_exhaustive()
    }
}
