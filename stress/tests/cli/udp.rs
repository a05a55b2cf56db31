//! The transport itself, over loopback and in simulated time.

use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use nextthink::Simulation;
use nextthink::jobs::{Crew, Inline};
use nextthink::net::udp::{BadToken, PrivateKey, Token, UdpClient, UdpServer};
use nextthink::net::{Client, ClientId, ClientState, Disconnect, Protocol, Server, Settings};

const PLAYER: ClientId = ClientId(7);
const MINUTE: Duration = Duration::from_secs(60);

struct Rig {
    protocol: Protocol,
    key: PrivateKey,
    address: SocketAddr,
    server: Server,
    udp: UdpServer,
    clients: Vec<(Client, UdpClient)>,
    now: Duration,
}

impl Rig {
    fn new() -> Self {
        let sim = Simulation::builder().executor(Crew::new(Inline)).build().unwrap();
        let (protocol, key) = (Protocol::new(sim.manifest(), 50.0), PrivateKey::generate());
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        let address = socket.local_addr().unwrap();
        let udp = UdpServer::new(socket, address, &key).unwrap();
        let server = Server::new(protocol.clone(), Settings::default());
        Self { protocol, key, address, server, udp, clients: Vec::new(), now: Duration::ZERO }
    }

    fn token(&self) -> Token {
        self.key.token(PLAYER, self.address, MINUTE)
    }

    fn join(&mut self, token: Token) {
        let udp = UdpClient::connect(token, self.now).unwrap();
        self.clients.push((Client::new(self.protocol.clone(), self.now), udp));
    }

    fn run(&mut self, seconds: u32) {
        let crew = Crew::new(Inline);
        for _ in 0..seconds * 50 {
            self.now += Duration::from_millis(20);
            for (client, udp) in &mut self.clients {
                udp.receive(client, self.now).unwrap();
                client.update(self.now).for_each(|packet| udp.send(packet));
            }
            self.udp.receive(&mut self.server, self.now).unwrap();
            self.server.send(self.now, &crew).for_each(|(to, packet)| self.udp.send(to, packet));
        }
    }

    fn state(&self, client: usize) -> &ClientState {
        self.clients[client].0.state()
    }
}

#[test]
fn a_token_of_another_key_or_that_has_expired_admits_nobody() {
    let mut rig = Rig::new();
    rig.join(PrivateKey::generate().token(PLAYER, rig.address, MINUTE));
    rig.join(rig.key.token(PLAYER, rig.address, Duration::ZERO));
    rig.run(3);
    assert!(!rig.server.knows(PLAYER));
    rig.run(8);
    assert!((0..2).all(|it| matches!(rig.state(it), ClientState::Disconnected(_))));
    assert_eq!(rig.server.poll_event(), None);
}

#[test]
fn a_token_travels_as_bytes() {
    let mut rig = Rig::new();
    let bytes = rig.token().to_bytes();
    assert_eq!(Token::from_bytes(&bytes[..bytes.len() - 1]).err(), Some(BadToken));
    rig.join(Token::from_bytes(&bytes).unwrap());
    rig.run(2);
    assert_eq!(*rig.state(0), ClientState::Connected);
}

#[test]
fn a_dropped_client_is_told_why_and_can_come_back() {
    let mut rig = Rig::new();
    rig.join(rig.token());
    rig.run(2);
    rig.server.disconnect(PLAYER, "be nice");
    rig.run(2);
    assert_eq!(*rig.state(0), ClientState::Disconnected(Disconnect::Closed("be nice".into())));
    assert!(!rig.server.knows(PLAYER));

    rig.clients[0].1 = UdpClient::connect(rig.token(), rig.now).unwrap();
    rig.clients[0].0.reconnect(rig.now);
    rig.run(2);
    assert_eq!(*rig.state(0), ClientState::Connected);
}

#[test]
fn a_new_connection_replaces_the_old_at_once() {
    let mut rig = Rig::new();
    for _ in 0..2 {
        rig.join(rig.token());
        rig.run(2);
    }
    assert!(matches!(rig.state(0), ClientState::Disconnected(_)));
    assert_eq!(*rig.state(1), ClientState::Connected);
}

#[test]
fn junk_is_ignored() {
    let mut rig = Rig::new();
    let stranger = UdpSocket::bind("127.0.0.1:0").unwrap();
    // The client takes this socket for its server, and so reveals its address.
    rig.join(rig.key.token(PLAYER, stranger.local_addr().unwrap(), MINUTE));
    rig.join(rig.token());
    rig.run(2);
    stranger.set_read_timeout(Some(MINUTE)).unwrap();
    let (_, client) = stranger.recv_from(&mut [0; 1200]).unwrap();
    for len in [0, 1, 18, 24, 25, 1200, 1201] {
        for prefix in 0..=u8::MAX {
            let mut junk = vec![0xff; len];
            junk.iter_mut().take(1).for_each(|first| *first = prefix);
            [client, rig.address].iter().for_each(|to| _ = stranger.send_to(&junk, to).unwrap());
            let (client, udp) = &mut rig.clients[0];
            udp.receive(client, rig.now).unwrap();
            rig.udp.receive(&mut rig.server, rig.now).unwrap();
        }
    }
    rig.run(1);
    assert_eq!([rig.state(0), rig.state(1)], [&ClientState::Connecting, &ClientState::Connected]);
}
