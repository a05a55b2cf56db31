//! Keeps a nonce from being seen twice under one key.
//!
//! `renetcode` 2.0 numbers a server's handshake datagrams from one counter and each connection's from
//! another. Both start at 0, and both use the client's key. So a datagram of a connection is dropped,
//! like any that is lost, if a handshake with that address has had its number.

use std::net::SocketAddr;
use std::time::Duration;

use hashbrown::HashMap;

/// The kinds of datagram that deny or challenge a request.
const HANDSHAKE: [u8; 2] = [1, 2];
/// Over a minute of retries.
const MOST_HANDSHAKES: usize = 256;
/// An address that has been sent nothing for this long is forgotten, and must begin again.
const MEMORY: Duration = Duration::from_secs(600);

/// It has only addresses that have shown a valid token.
#[derive(Default)]
pub struct Nonces {
    /// When each was last sent to, and the numbers of its handshakes.
    spent: HashMap<SocketAddr, (Duration, Vec<u64>)>,
    now: Duration,
}

impl Nonces {
    pub fn advance(&mut self, now: Duration) {
        if std::mem::replace(&mut self.now, now).as_secs() != now.as_secs() {
            self.spent.retain(|_, (last, _)| now.saturating_sub(*last) < MEMORY);
        }
    }

    /// Whether one of the server's own datagrams may be sent.
    pub fn allow(&mut self, datagram: &[u8], to: SocketAddr) -> bool {
        let (kind, digits) = (datagram[0] & 0xF, &datagram[1..][..usize::from(datagram[0] >> 4)]);
        let number = digits.iter().rfold(0, |number, &digit| number << 8 | u64::from(digit));
        if HANDSHAKE.contains(&kind) {
            // Datagram 0 of a connection completes it. The client asks again, and gets number 1.
            if number == 0 {
                return false;
            }
            let (last, numbers) = self.spent.entry(to).or_default();
            let has_room = numbers.len() < MOST_HANDSHAKES;
            if has_room {
                numbers.push(number);
                *last = self.now;
            }
            return has_room;
        }
        self.spent.get_mut(&to).is_some_and(|(last, numbers)| {
            *last = self.now;
            !numbers.contains(&number)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_connection_skips_the_numbers_of_its_own_handshake() {
        let [first, second] = [1, 2].map(|port| SocketAddr::from(([127, 0, 0, 1], port)));
        let mut nonces = Nonces::default();
        assert!(!nonces.allow(&[0x02], first));
        assert!(nonces.allow(&[0x12, 1], first) && nonces.allow(&[0x22, 1, 1], second));
        let mut allowed =
            |to| [&[0x05][..], &[0x15, 1], &[0x25, 1, 1]].map(|it| nonces.allow(it, to));
        assert_eq!([allowed(first), allowed(second)], [[true, false, true], [true, true, false]]);
        nonces.advance(MEMORY);
        assert!(!nonces.allow(&[0x15, 2], first));
    }
}
