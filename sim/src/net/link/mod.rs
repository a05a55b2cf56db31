//! Numbers packets, acknowledges them, and carries a reliable stream in them. Both sides have one.
//!
//! ```text
//! packet  = session:var (0:var goodbye:run | number:var newest_heard:var heard:bits (1 segment)* 0 body)
//! ```

mod heard;
mod stream;

use std::collections::VecDeque;
use std::time::Duration;

use heard::Heard;
use smallvec::SmallVec;
use stream::Incoming;
pub use stream::{Mark, Outgoing};

use super::bits::{BitReader, BitWriter, Malformed, Parsed};
use super::control::{decode, encode};
use super::terms::Disconnect;

/// No packet is longer. With a transport's own header and tag, it still fits in 1,200 bytes.
pub const MOST_PACKET_BYTES: usize = 1170;
pub const MOST_PACKET_BITS: usize = 8 * MOST_PACKET_BYTES;
/// An acknowledgement of an older packet is ignored.
const MOST_UNACKNOWLEDGED: usize = 1024;

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Server,
    Client,
}

impl Side {
    /// How many of the other side's packets each of its own acknowledges, in words of 32.
    fn heard_words(self) -> usize {
        match self {
            Self::Server => 1,
            Self::Client => heard::WORDS,
        }
    }
}

struct Sent<R> {
    at: Duration,
    segments: SmallVec<[u64; 2]>,
    receipt: R,
}

/// `R` is what the owner wants back when a packet is acknowledged.
pub struct Link<R> {
    side: Side,
    pub session: u64,
    heard: Heard,
    /// The packets before `next_number`.
    sent: VecDeque<Option<Sent<R>>>,
    next_number: u64,
    round_trip: Option<Duration>,
    /// When a packet was last acknowledged.
    pub confirmed_at: Duration,
    pub outgoing: Outgoing,
    pub incoming: Incoming,
}

/// The start of a packet.
pub enum Opening {
    Goodbye(Disconnect),
    Data { number: u64, newest_heard: u64 },
}

/// Also gives the packet's session.
pub fn open(input: &mut BitReader<'_>, len: usize) -> Parsed<(u64, Opening)> {
    if len > MOST_PACKET_BYTES {
        return Err(Malformed("a packet is too large"));
    }
    match (input.var()?, input.var()?) {
        (session, 0) => Ok((session, Opening::Goodbye(decode(&input.run()?)?))),
        (session, number) => Ok((session, Opening::Data { number, newest_heard: input.var()? })),
    }
}

/// Packets that are ready, end to end.
#[derive(Default)]
pub struct Packets {
    pub out: BitWriter,
    ends: Vec<usize>,
}

impl Packets {
    /// The bits that the packet being written still has.
    #[inline]
    pub fn room(&self) -> usize {
        (8 * self.ends.last().unwrap_or(&0) + MOST_PACKET_BITS).saturating_sub(self.out.len())
    }

    pub fn end(&mut self) {
        self.out.pad();
        self.ends.push(self.out.len() / 8);
    }

    pub fn goodbye(&mut self, session: u64, reason: &Disconnect) {
        let mut reason = reason.clone();
        if let Disconnect::Refused(text) | Disconnect::Closed(text) | Disconnect::Malformed(text) =
            &mut reason
        {
            text.truncate(text.floor_char_boundary(1000));
        }
        self.out.var(session);
        self.out.var(0);
        self.out.run(&encode(&reason));
        self.end();
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        starts.zip(&self.ends).map(|(start, &end)| &self.out.bytes()[start..end])
    }

    pub fn clear(&mut self) {
        self.out.clear();
        self.ends.clear();
    }
}

impl<R: Default> Link<R> {
    pub fn new(side: Side, session: u64, now: Duration) -> Self {
        let (heard, sent, outgoing, incoming) = Default::default();
        let (next_number, round_trip, confirmed_at) = (1, None, now);
        Self {
            side,
            session,
            heard,
            sent,
            next_number,
            round_trip,
            confirmed_at,
            outgoing,
            incoming,
        }
    }

    /// Includes the time for which the other side holds an acknowledgement.
    pub fn round_trip(&self) -> Option<Duration> {
        self.round_trip
    }

    pub fn has_heard(&self) -> bool {
        self.heard.is_any()
    }

    /// Whether the stream has anything to send, or to send again.
    pub fn has_due(&self, now: Duration) -> bool {
        self.outgoing.has_due(now, self.patience())
    }

    fn patience(&self) -> Duration {
        self.round_trip
            .map_or(Duration::from_millis(200), |it| it * 5 / 4 + Duration::from_millis(30))
    }

    /// Writes a packet up to its body, with up to about `stream_bits` of the stream.
    pub fn begin(&mut self, packets: &mut Packets, now: Duration, stream_bits: usize) {
        let out = &mut packets.out;
        out.var(self.session);
        out.var(self.next_number);
        self.heard.write(self.side.heard_words(), out);
        // Inputs are few and urgent, so each packet repeats all that may have been lost.
        let (is_eager, room) = (self.side == Side::Client, packets.room() - 8);
        let timing = (now, self.patience(), is_eager);
        let segments = self.outgoing.write(&mut packets.out, (room, stream_bits), timing);
        packets.out.flag(false);
        if self.sent.len() == MOST_UNACKNOWLEDGED {
            self.sent.pop_front();
        }
        self.sent.push_back(Some(Sent { at: now, segments, receipt: R::default() }));
        self.next_number += 1;
    }

    /// That of the packet being written.
    pub fn receipt(&mut self) -> &mut R {
        &mut self.sent.back_mut().and_then(Option::as_mut).expect("a packet has begun").receipt
    }

    /// Reads a packet up to its body. Returns false if it is a repeat, or too late to tell.
    pub fn read(
        &mut self,
        (number, newest_heard): (u64, u64),
        input: &mut BitReader<'_>,
        now: Duration,
        mut confirm: impl FnMut(R),
    ) -> Parsed<bool> {
        if newest_heard >= self.next_number {
            return Err(Malformed("a packet is acknowledged that was never sent"));
        }
        if !self.heard.add(number) {
            return Ok(false);
        }
        let other = if self.side == Side::Server { Side::Client } else { Side::Server };
        let oldest = self.next_number - self.sent.len() as u64;
        heard::read(newest_heard, oldest, other.heard_words(), input, |number| {
            let Some(sent) = self.sent[(number - oldest) as usize].take() else { return };
            if number == newest_heard {
                let sample = now.saturating_sub(sent.at);
                self.round_trip = Some(self.round_trip.map_or(sample, |it| (it * 7 + sample) / 8));
            }
            self.confirmed_at = now;
            sent.segments.into_iter().for_each(|segment| self.outgoing.confirm(segment));
            confirm(sent.receipt);
        })?;
        // The other side no longer tells of packets this far back.
        let forgotten = newest_heard.saturating_sub(32 * other.heard_words() as u64);
        self.sent.drain(..forgotten.saturating_sub(oldest) as usize);
        while self.sent.pop_front_if(|it| it.is_none()).is_some() {}
        while input.flag()? {
            self.incoming.read(input)?;
        }
        Ok(true)
    }
}
