//! Puts one sight's records into packets.

use std::time::Duration;

use super::draft::{Draft, Record, SHORT_BITS};
use super::roster::{Roster, SeatId};
use crate::net::bits::BitWriter;
use crate::net::body::{
    END, EXTRA, Heading, Round, SECTION, SECTION_END, TAG_BITS, gap_bits, write_gap,
};
use crate::net::control::SightId;
use crate::net::field::Stamp;
use crate::net::link::{Link, MOST_PACKET_BITS, Packets};

/// The most that a packet needs beside one record or extra: its numbers, and one section's heading.
pub const OVERHEAD_BITS: usize = 8 * 96;
/// What ends a section and a body.
const CLOSING_BITS: usize = 8;

/// What a packet tells the client of.
#[derive(Default)]
pub struct Receipt {
    pub of: Option<(SightId, Round, Stamp)>,
    pub seats: Vec<SeatId>,
}

/// A client's link, and the packets of its turn.
pub struct Outlet<'a> {
    pub link: &'a mut Link<Receipt>,
    pub packets: &'a mut Packets,
    pub now: Duration,
}

impl Outlet<'_> {
    /// A packet without a body, and with up to about `bits` of the stream.
    pub fn send_stream(&mut self, bits: usize) {
        self.link.begin(self.packets, self.now, bits);
        self.packets.out.flag(false);
        self.packets.end();
    }
}

pub struct Packer<'a, 'o> {
    outlet: &'a mut Outlet<'o>,
    heading: Heading,
    stamp: Stamp,
    seats: Vec<SeatId>,
}

/// Whether a record must go through the stream instead.
pub fn is_large(record: &Record, roster: &Roster) -> bool {
    const MOST_BITS_PER_COMPONENT: usize = 34;
    let components = roster.groups[record.seat.group as usize].class.key.components.len();
    record.bits as usize + OVERHEAD_BITS + MOST_BITS_PER_COMPONENT * components > MOST_PACKET_BITS
}

/// A body with just one record.
pub fn large_body(
    heading: Heading,
    record: &Record,
    (draft, roster): (&Draft, &Roster),
) -> Vec<u8> {
    let mut out = BitWriter::default();
    heading.write(&mut out);
    open_section(record.seat.group, roster, &mut out);
    write_gap(record.seat.index + 1, &mut out);
    draft.write(record, &mut out);
    out.put(SECTION_END.0, SECTION_END.1);
    out.put(END, TAG_BITS);
    out.flag(false);
    out.bytes().to_vec()
}

fn open_section(number: u32, roster: &Roster, out: &mut BitWriter) {
    let group = &roster.groups[number as usize];
    out.put(SECTION, TAG_BITS);
    out.gamma(number + 1);
    group.class.key.write(out);
    out.put(group.scope as u64, 2);
}

impl<'a, 'o> Packer<'a, 'o> {
    pub fn new(outlet: &'a mut Outlet<'o>, heading: Heading, stamp: Stamp) -> Self {
        let mut packer = Self { outlet, heading, stamp, seats: Vec::new() };
        packer.open();
        packer
    }

    fn open(&mut self) {
        let Outlet { link, packets, now } = self.outlet;
        link.begin(packets, *now, 0);
        self.heading.write(&mut packets.out);
    }

    fn close(&mut self, is_last: bool) {
        let Outlet { link, packets, .. } = self.outlet;
        packets.out.put(END, TAG_BITS);
        packets.out.flag(is_last);
        packets.end();
        let of = Some((self.heading.sight, self.heading.round, self.stamp));
        *link.receipt() = Receipt { of, seats: std::mem::take(&mut self.seats) };
    }

    fn make_room(&mut self, bits: usize) -> &mut Packets {
        if self.outlet.packets.room() < bits + CLOSING_BITS {
            self.close(false);
            self.heading.part += 1;
            self.open();
        }
        self.outlet.packets
    }

    /// A message that may be lost, and that leaves room for the overhead.
    pub fn add_extra(&mut self, message: &[u8]) {
        let out = &mut self.make_room(8 * (message.len() + 3)).out;
        out.put(EXTRA, TAG_BITS);
        out.run(message);
    }

    pub fn add_records(&mut self, mut records: &[Record], draft: &Draft, roster: &Roster) {
        let mut section = BitWriter::default();
        while let Some(first) = records.first() {
            section.clear();
            open_section(first.seat.group, roster, &mut section);
            let packets = self
                .make_room(section.len() + gap_bits(first.seat.index + 1) + first.bits as usize);
            packets.out.copy(section.bytes(), section.len());

            let (mut room, mut next, mut count) = (packets.room() - CLOSING_BITS, 0, 0);
            let out = &mut packets.out;
            for record @ &Record { seat, word, bits, .. } in records {
                if seat.group != first.seat.group || seat.index < next {
                    break;
                }
                let gap = seat.index - next + 1;
                let Some(left) = room.checked_sub(gap_bits(gap) + bits as usize) else { break };
                if gap == 1 && bits <= SHORT_BITS {
                    out.put(word << 1 | 1, bits + 1);
                } else {
                    write_gap(gap, out);
                    draft.write(record, out);
                }
                (room, next, count) = (left, seat.index + 1, count + 1);
            }
            out.put(SECTION_END.0, SECTION_END.1);
            self.seats.extend(records[..count].iter().map(|record| record.seat));
            records = &records[count..];
        }
    }

    pub fn finish(mut self) {
        self.close(true);
    }
}
