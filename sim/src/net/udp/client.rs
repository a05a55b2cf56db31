//! The client's end.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, UdpSocket};
use std::time::Duration;

use renetcode::{ClientAuthentication, NetcodeClient};

use super::socket::Socket;
use super::token::Token;
use crate::net::Client;

/// Twice a server's greatest budget, and so few that a flood cannot hold up a frame.
const MOST_DATAGRAMS_AT_ONCE: usize = 256;

/// Carries a [`Client`]'s packets to a [`UdpServer`](super::UdpServer).
///
/// A server does not answer a token that is forged or has expired, so the client times out. To come
/// back once it is disconnected, make another with a new token, and call [`Client::reconnect`].
pub struct UdpClient {
    socket: Socket,
    netcode: NetcodeClient,
}

impl UdpClient {
    /// Opens a socket, and begins to connect to the server that the token names.
    pub fn connect(token: Token, now: Duration) -> io::Result<Self> {
        let authentication = ClientAuthentication::Secure { connect_token: *token.0 };
        let netcode = NetcodeClient::new(now, authentication).map_err(io::Error::other)?;
        let local: IpAddr = match netcode.server_addr().ip() {
            server if server.is_loopback() => server,
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        Ok(Self { socket: Socket::new(UdpSocket::bind((local, 0))?)?, netcode })
    }

    /// Gives `client` what has arrived, up to 256 datagrams, and disconnects it if the transport has
    /// ended. Call it once a frame.
    pub fn receive(&mut self, client: &mut Client, now: Duration) -> io::Result<()> {
        let Self { socket, netcode } = self;
        socket.receive(MOST_DATAGRAMS_AT_ONCE, |datagram, _, _| {
            if let Some(packet) = netcode.process_packet(datagram) {
                client.receive(packet, now);
            }
        })?;
        let elapsed = now.saturating_sub(netcode.current_time());
        if let Some(reason) = netcode.disconnect_reason() {
            client.disconnect(reason.to_string());
        } else if let Some((datagram, to)) = netcode.update(elapsed) {
            socket.send(datagram, to);
        }
        Ok(())
    }

    /// Sends a packet from [`Client::update`]. It is dropped unless the transport is connected.
    pub fn send(&mut self, packet: &[u8]) {
        if let Ok((to, datagram)) = self.netcode.generate_payload_packet(packet) {
            self.socket.send(datagram, to);
        }
    }
}

impl std::fmt::Debug for UdpClient {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let server = self.netcode.server_addr();
        f.debug_struct("UdpClient").field("server", &server).finish_non_exhaustive()
    }
}
