//! The records that one client could be sent in one round, encoded, and the choice among them.

use nextthink_core::Entity;

use super::roster::SeatId;
use crate::net::bits::{BitWriter, WIDEST};
use crate::net::body::{FULL, UPDATE, write_entity};
use crate::net::field::{Blob, Cell, Stamp, VALUE_BITS, VALUE_MASK};
use crate::net::schema::Wire;

/// The longest record that is kept in a word. It leaves room for the bit of a gap.
pub const SHORT_BITS: u32 = WIDEST - 1;

#[derive(Clone, Copy)]
pub struct Record {
    pub seat: SeatId,
    /// The bits if it is short, or else the byte at which it starts among the long ones.
    pub word: u64,
    pub bits: u32,
    /// Which of the client's worlds it is of.
    pub sight: u32,
}

/// It belongs to a worker.
#[derive(Default)]
pub struct Draft {
    pub records: Vec<Record>,
    long: BitWriter,
    pub sight: u32,
}

impl Draft {
    pub fn clear(&mut self) {
        self.records.clear();
        self.long.clear();
    }

    #[inline(always)]
    pub fn add_short(&mut self, seat: SeatId, (word, bits): (u64, u32)) {
        self.records.push(Record { seat, word, bits, sight: self.sight });
    }

    /// Adds the slots that have changed since `baseline`, and returns whether there are any.
    #[inline(always)]
    pub fn add_update(
        &mut self,
        seat: SeatId,
        wires: &[Wire],
        (cells, blobs): (&[Cell], &[Blob]),
        baseline: Stamp,
    ) -> bool {
        let (known, (mut word, mut bits)) = (baseline << VALUE_BITS | VALUE_MASK, UPDATE);
        for wire in wires {
            let cell = cells[wire.cell as usize];
            let changed = u64::from(cell > known).wrapping_neg();
            word |= (((cell & VALUE_MASK) << 1 | 1) & changed).wrapping_shl(bits);
            bits += 1 + (wire.bits & changed as u32);
        }
        let has_changed = bits > UPDATE.1 + wires.len() as u32;
        if has_changed && bits > SHORT_BITS {
            self.add_long(seat, |out| {
                out.put(UPDATE.0, UPDATE.1);
                for wire in wires {
                    let has_changed = cells[wire.cell as usize] > known;
                    out.flag(has_changed);
                    if has_changed {
                        wire.write((cells, blobs), out);
                    }
                }
            });
        } else if has_changed {
            self.add_short(seat, (word, bits));
        }
        has_changed
    }

    pub fn add_full(
        &mut self,
        seat: SeatId,
        entity: Entity,
        wires: &[Wire],
        row: (&[Cell], &[Blob]),
    ) {
        self.add_long(seat, |out| {
            out.put(FULL.0, FULL.1);
            write_entity(entity, out);
            wires.iter().for_each(|wire| wire.write(row, out));
        });
    }

    #[inline(never)]
    fn add_long(&mut self, seat: SeatId, write: impl FnOnce(&mut BitWriter)) {
        let start = self.long.len();
        write(&mut self.long);
        let bits = (self.long.len() - start) as u32;
        self.long.pad();
        let mut word = start as u64 / 8;
        if bits <= SHORT_BITS {
            word =
                self.long.bytes()[start / 8..].iter().rfold(0, |all, &it| all << 8 | u64::from(it));
        }
        self.add_short(seat, (word, bits));
    }

    #[inline]
    pub fn write(&self, record: &Record, out: &mut BitWriter) {
        if record.bits <= SHORT_BITS {
            out.put(record.word, record.bits);
        } else {
            out.copy(&self.long.bytes()[record.word as usize..], record.bits as usize);
        }
    }

    /// The bits of all records, without their gaps.
    pub fn bits(&self) -> usize {
        self.records.iter().map(|record| record.bits as usize).sum()
    }

    /// Keeps the records of highest `urgency` that fit in `room` bits, and at least one. Their
    /// indices are spread over `seats`.
    pub fn select(&mut self, room: usize, seats: usize, urgency: impl FnMut(&Record) -> f32) {
        // The gaps of `count` records take no more than this, since the logarithm is concave.
        let gaps = |count: usize| count * (2 * (seats / count.max(1)).max(1).ilog2() as usize + 4);
        if self.bits() + gaps(self.records.len()) <= room {
            return;
        }
        let mut ranked: Vec<(f32, usize)> = self.records.iter().map(urgency).zip(0..).collect();
        ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let (mut is_kept, mut used) = (vec![false; ranked.len()], 0);
        for (count, (_, position)) in (1..).zip(ranked) {
            used += self.records[position].bits as usize;
            if count > 1 && used + gaps(count) > room {
                break;
            }
            is_kept[position] = true;
        }
        let mut is_kept = is_kept.into_iter();
        self.records.retain(|_| is_kept.next() == Some(true));
    }
}
