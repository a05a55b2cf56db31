//! The server's end.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use renetcode::{NetcodeServer, ServerAuthentication, ServerConfig, ServerResult};

use super::nonces::Nonces;
use super::socket::Socket;
use super::token::{PrivateKey, read_sealed};
use super::{PROTOCOL_ID, unix_time};
use crate::net::{ClientId, Server};

/// The most that `renetcode` allows.
const MOST_CLIENTS: usize = 1024;
/// So that a flood cannot hold up a tick for ever.
const MOST_DATAGRAMS_AT_ONCE: usize = 4 * MOST_CLIENTS;

/// Carries a [`Server`]'s packets, for up to 1,024 clients. It admits those that have a
/// [`Token`](super::Token), each in place of any connection that has the same [`ClientId`].
pub struct UdpServer {
    socket: Socket,
    netcode: NetcodeServer,
    nonces: Nonces,
    /// The tokens that have connected, by expiry and id. Another use would repeat their nonces.
    used: BTreeSet<(Duration, u64)>,
    /// Netcode's id for each client's connection, and the reverse.
    connections: BTreeMap<ClientId, u64>,
    clients: BTreeMap<u64, ClientId>,
}

impl UdpServer {
    /// Takes over a socket, which clients reach at `public_address`. Tokens must name that address.
    pub fn new(
        socket: UdpSocket,
        public_address: SocketAddr,
        key: &PrivateKey,
    ) -> io::Result<Self> {
        let netcode = NetcodeServer::new(ServerConfig {
            current_time: unix_time(),
            max_clients: MOST_CLIENTS,
            protocol_id: PROTOCOL_ID,
            public_addresses: vec![public_address],
            authentication: ServerAuthentication::Secure { private_key: key.0 },
        });
        let (nonces, used, connections, clients) = Default::default();
        Ok(Self { socket: Socket::new(socket)?, netcode, nonces, used, connections, clients })
    }

    /// Gives `server` what has arrived, up to 4,096 datagrams, and admits new clients to it. Call it
    /// once a tick.
    pub fn receive(&mut self, server: &mut Server, now: Duration) -> io::Result<()> {
        self.netcode.update(unix_time().saturating_sub(self.netcode.current_time()));
        self.nonces.advance(now);
        let expired = self.netcode.current_time().saturating_sub(Duration::from_secs(2));
        while self.used.first().is_some_and(|&(expiry, _)| expiry < expired) {
            self.used.pop_first();
        }
        self.keep_up(server);
        let Self { socket, netcode, nonces, used, connections, clients } = self;
        socket.receive(MOST_DATAGRAMS_AT_ONCE, |datagram, from, send| {
            let send = &mut |datagram: &[u8], to| {
                if nonces.allow(datagram, to) {
                    send(datagram, to);
                }
            };
            match netcode.process_packet(from, datagram) {
                ServerResult::Payload { client_id: connection, payload } => {
                    server.receive(clients[&connection], payload, now);
                }
                ServerResult::ClientConnected {
                    client_id: connection, user_data, payload, ..
                } => {
                    let (client, expiry) = read_sealed(&user_data);
                    if !used.insert((expiry, connection)) {
                        netcode.disconnect(connection);
                        return;
                    }
                    send(payload, from);
                    if let Some(replaced) = connections.insert(client, connection) {
                        clients.remove(&replaced);
                        pass_on(netcode.disconnect(replaced), send);
                    }
                    clients.insert(connection, client);
                    server.admit(client, now);
                }
                ServerResult::ClientDisconnected { client_id: connection, .. } => {
                    if let Some(client) = clients.remove(&connection) {
                        connections.remove(&client);
                        server.disconnect(client, "the client closed its transport");
                    }
                }
                other => pass_on(other, send),
            }
        })
    }

    /// Sends a packet from [`Server::send`]. One for a client that is not here is dropped.
    pub fn send(&mut self, client: ClientId, packet: &[u8]) {
        if let Some(&connection) = self.connections.get(&client)
            && let Ok((to, datagram)) = self.netcode.generate_payload_packet(connection, packet)
            && self.nonces.allow(datagram, to)
        {
            self.socket.send(datagram, to);
        }
    }

    /// Keeps connections alive until the server has finished saying goodbye, and then ends them.
    fn keep_up(&mut self, server: &Server) {
        let send = &mut |datagram: &[u8], to| {
            if self.nonces.allow(datagram, to) {
                self.socket.send(datagram, to);
            }
        };
        self.connections.retain(|&client, &mut connection| {
            let is_known = server.knows(client);
            if is_known {
                pass_on(self.netcode.update_client(connection), send);
            } else {
                self.clients.remove(&connection);
                pass_on(self.netcode.disconnect(connection), send);
            }
            is_known
        });
    }
}

/// Sends what netcode has to say for itself.
fn pass_on(result: ServerResult<'_, '_>, send: &mut dyn FnMut(&[u8], SocketAddr)) {
    if let ServerResult::PacketToSend { addr, payload }
    | ServerResult::ClientDisconnected { addr, payload: Some(payload), .. } = result
    {
        send(payload, addr);
    }
}

impl std::fmt::Debug for UdpServer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("UdpServer")
            .field("clients", &self.connections.keys())
            .finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use renetcode::{ClientAuthentication, NetcodeClient};

    use super::*;
    use crate::Simulation;
    use crate::jobs::{Crew, Inline};
    use crate::net::{Protocol, Settings};

    /// Netcode itself refuses a used token only from another address, so this keeps one socket.
    #[test]
    fn a_token_admits_once_even_from_the_same_address() {
        const STEP: Duration = Duration::from_millis(20);
        let [own, peer] = [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
        peer.set_nonblocking(true).unwrap();
        let (address, key) = (own.local_addr().unwrap(), PrivateKey::generate());
        let sim = Simulation::builder().executor(Crew::new(Inline)).build().unwrap();
        let mut server = Server::new(Protocol::new(sim.manifest(), 50.0), Settings::default());
        let mut udp = UdpServer::new(own, address, &key).unwrap();
        let [first, second] = [(); 2].map(|()| key.token(ClientId(7), address, STEP * 3000));
        let (mut now, mut buffer) = (Duration::ZERO, [0; 1500]);
        let admitted = [&first, &first, &second].map(|token| {
            let authentication = ClientAuthentication::Secure { connect_token: (*token.0).clone() };
            let mut client = NetcodeClient::new(now, authentication).unwrap();
            for _ in 0..50 {
                now += STEP;
                if let Some((datagram, to)) = client.update(STEP) {
                    peer.send_to(datagram, to).unwrap();
                }
                udp.receive(&mut server, now).unwrap();
                while let Ok(len) = peer.recv(&mut buffer) {
                    client.process_packet(&mut buffer[..len]);
                }
            }
            let is_admitted = !udp.connections.is_empty();
            peer.send_to(client.disconnect().unwrap().1, address).unwrap();
            udp.receive(&mut server, now).unwrap();
            is_admitted
        });
        assert_eq!(admitted, [true, false, true]);
    }
}
