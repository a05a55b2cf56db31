//! A socket that never blocks, and passes on only what may be a netcode datagram.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, UdpSocket};

use crate::net::MOST_PACKET_BYTES;

const MOST_DATAGRAM_BYTES: usize = 1200;
/// No connection gets as far as needing an eighth.
const MOST_SEQUENCE_BYTES: usize = 7;
const TAG_BYTES: usize = 16;
const _: () =
    assert!(1 + MOST_SEQUENCE_BYTES + MOST_PACKET_BYTES + TAG_BYTES <= MOST_DATAGRAM_BYTES);

pub struct Socket {
    socket: UdpSocket,
    /// Holds any datagram, since on Windows one that is cut short is an error.
    buffer: Box<[u8]>,
}

impl Socket {
    pub fn new(socket: UdpSocket) -> io::Result<Self> {
        socket.set_nonblocking(true)?;
        Ok(Self { socket, buffer: vec![0; 1 << 16].into() })
    }

    /// A datagram that the system will not take is lost, like any other.
    pub fn send(&self, datagram: &[u8], to: SocketAddr) {
        _ = self.socket.send_to(datagram, to);
    }

    /// Reads up to `most` datagrams. `handle` gets each, its sender, and a way to send.
    pub fn receive(
        &mut self,
        most: usize,
        mut handle: impl FnMut(&mut [u8], SocketAddr, &dyn Fn(&[u8], SocketAddr)),
    ) -> io::Result<()> {
        let send = |datagram: &[u8], to| _ = self.socket.send_to(datagram, to);
        for _ in 0..most {
            match self.socket.recv_from(&mut self.buffer) {
                Ok((len, from)) if is_plausible(&self.buffer[..len]) => {
                    handle(&mut self.buffer[..len], from, &send);
                }
                Ok(_) => {}
                Err(error) => match error.kind() {
                    ErrorKind::WouldBlock => break,
                    // Some systems report here that an earlier datagram found nobody.
                    ErrorKind::ConnectionReset | ErrorKind::ConnectionRefused => {}
                    ErrorKind::Interrupted => {}
                    _ => return Err(error),
                },
            }
        }
        Ok(())
    }
}

/// `renetcode` 2.0 trusts the length of the sequence number before it authenticates anything, and
/// panics if that is too great.
fn is_plausible(datagram: &[u8]) -> bool {
    datagram.first().map(|prefix| usize::from(prefix >> 4)).is_some_and(|sequence| {
        sequence <= MOST_SEQUENCE_BYTES
            && (1 + sequence + TAG_BYTES..=MOST_DATAGRAM_BYTES).contains(&datagram.len())
    })
}
