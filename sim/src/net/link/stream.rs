//! Messages that arrive once and in order. They are cut into numbered segments, so any size fits.
//!
//! ```text
//! segment = number:var bytes:run        the bytes of all segments = (length:u32 message)*
//! ```

use std::collections::VecDeque;
use std::time::Duration;

use smallvec::SmallVec;

use crate::net::bits::{BitReader, BitWriter, Malformed, Parsed};

const SEGMENT_BYTES: usize = 1024;
/// At least the bits of a segment's flag, number and length.
const OVERHEAD_BITS: usize = 96;
/// How many segments can be under way. It bounds what the receiver holds.
const WINDOW: usize = 256;
const LENGTH_BYTES: usize = size_of::<u32>();

/// A place in a stream, in bytes.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub struct Mark(u64);

struct Segment {
    bytes: Vec<u8>,
    sent_at: Duration,
    is_confirmed: bool,
}

#[derive(Default)]
pub struct Outgoing {
    /// From the oldest that has not been confirmed, which has the number `first`.
    segments: VecDeque<Segment>,
    first: u64,
    uncut: VecDeque<u8>,
    written: Mark,
    delivered: Mark,
}

impl Outgoing {
    /// Returns the place after the message.
    pub fn push(&mut self, message: &[u8]) -> Mark {
        self.uncut.extend((message.len() as u32).to_le_bytes());
        self.uncut.extend(message);
        self.written.0 += (LENGTH_BYTES + message.len()) as u64;
        self.written
    }

    /// Whether the other side has read every message before `mark`.
    pub fn has_delivered(&self, mark: Mark) -> bool {
        mark <= self.delivered
    }

    /// In bytes.
    pub fn backlog(&self) -> usize {
        (self.written.0 - self.delivered.0) as usize
    }

    pub(super) fn has_due(&self, now: Duration, patience: Duration) -> bool {
        self.can_cut() || self.segments.iter().any(|it| it.is_due(now, patience))
    }

    fn can_cut(&self) -> bool {
        !self.uncut.is_empty() && self.segments.len() < WINDOW
    }

    /// Writes segments in `room` bits, until it has written `wanted`, and returns their numbers.
    pub(super) fn write(
        &mut self,
        out: &mut BitWriter,
        (room, wanted): (usize, usize),
        (now, patience, is_eager): (Duration, Duration, bool),
    ) -> SmallVec<[u64; 2]> {
        let (start, mut numbers) = (out.len(), SmallVec::new());
        let bytes_left = |out: &BitWriter| match out.len() - start {
            used if used < wanted => room.saturating_sub(used + OVERHEAD_BITS) / 8,
            _ => 0,
        };
        let mut offer = |out: &mut BitWriter, number, segment: &mut Segment, is_repeat: bool| {
            if segment.bytes.len() <= bytes_left(out) && !numbers.contains(&number) {
                out.flag(true);
                out.var(number);
                out.run(&segment.bytes);
                numbers.push(number);
                segment.sent_at = if is_repeat { segment.sent_at } else { now };
            }
        };
        for (number, segment) in (self.first..).zip(&mut self.segments) {
            if segment.is_due(now, patience) {
                offer(out, number, segment, false);
            }
        }
        let len = self.uncut.len().min(SEGMENT_BYTES).min(bytes_left(out));
        if len > 0 && self.can_cut() {
            let bytes = self.uncut.drain(..len).collect();
            let mut segment = Segment { bytes, sent_at: now, is_confirmed: false };
            offer(out, self.first + self.segments.len() as u64, &mut segment, false);
            self.segments.push_back(segment);
            if self.uncut.is_empty() {
                self.uncut.shrink_to(4 * SEGMENT_BYTES);
            }
        }
        for (number, segment) in (self.first..).zip(&mut self.segments).filter(|_| is_eager) {
            if !segment.is_confirmed {
                offer(out, number, segment, true);
            }
        }
        numbers
    }

    pub(super) fn confirm(&mut self, number: u64) {
        if let Some(index) = number.checked_sub(self.first) {
            self.segments[index as usize].is_confirmed = true;
        }
        while let Some(segment) = self.segments.pop_front_if(|it| it.is_confirmed) {
            self.first += 1;
            self.delivered.0 += segment.bytes.len() as u64;
        }
    }
}

impl Segment {
    fn is_due(&self, now: Duration, patience: Duration) -> bool {
        !self.is_confirmed && now.saturating_sub(self.sent_at) >= patience
    }
}

#[derive(Default)]
pub struct Incoming {
    /// From the first that is missing, which has the number `first`.
    early: VecDeque<Option<Vec<u8>>>,
    first: u64,
    joined: VecDeque<u8>,
}

impl Incoming {
    pub(super) fn read(&mut self, input: &mut BitReader<'_>) -> Parsed<()> {
        let (number, bytes) = (input.var()?, input.run()?);
        let Some(index) = number.checked_sub(self.first) else { return Ok(()) };
        if index >= WINDOW as u64 {
            return Err(Malformed("a segment is too far ahead"));
        }
        self.early.resize(self.early.len().max(index as usize + 1), None);
        self.early[index as usize] = Some(bytes);
        while let Some(Some(bytes)) = self.early.pop_front_if(|it| it.is_some()) {
            self.joined.extend(bytes);
            self.first += 1;
        }
        Ok(())
    }

    /// The next whole message, which may have up to `most` bytes.
    pub fn pop(&mut self, most: usize) -> Parsed<Option<Vec<u8>>> {
        if self.joined.len() < LENGTH_BYTES {
            self.joined.shrink_to(4 * SEGMENT_BYTES);
            return Ok(None);
        }
        let len = u32::from_le_bytes(std::array::from_fn(|index| self.joined[index])) as usize;
        if len > most {
            return Err(Malformed("a message is too large"));
        }
        let is_whole = self.joined.len() - LENGTH_BYTES >= len;
        Ok(is_whole.then(|| self.joined.drain(..LENGTH_BYTES + len).skip(LENGTH_BYTES).collect()))
    }
}
