//! Finds the rows of a chunk whose scheduled think, or routines, are due.
//!
//! This is a cache of one column, kept up to date from the column's journal: each
//! deadline as a 16-bit delay after `base`, and a lower bound for each block of rows.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i16x32};
use nextthink_core::Tick;
use nextthink_core::engine::{CHUNK_ROWS, ChunkMut, Mark, Row, Rows, ones, prefetch};

use crate::routine::Routines;
use crate::think::NextThink;
use crate::think::name::ThinkId;

const BLOCK: usize = 64;
const BLOCKS: usize = CHUNK_ROWS / BLOCK;
/// Stands for every delay that does not fit, and for rows past the end.
const FAR: i16 = i16::MAX;

/// Rarely are more rows of a block due in one tick.
const AT_ONCE: usize = 4;

/// A component that says when its entity must be woken.
pub trait Alarm: 'static {
    fn deadline(&self) -> Tick;
    fn think(&self) -> ThinkId;
}

impl Alarm for NextThink {
    #[inline(always)]
    fn deadline(&self) -> Tick {
        Self::deadline(*self)
    }

    #[inline(always)]
    fn think(&self) -> ThinkId {
        Self::think(*self)
    }
}

impl Alarm for Routines {
    #[inline(always)]
    fn deadline(&self) -> Tick {
        self.deadline()
    }

    #[inline(always)]
    fn think(&self) -> ThinkId {
        ThinkId(0)
    }
}

pub struct Deadlines {
    base: Tick,
    /// At most the least of `minima`.
    earliest: i16,
    mark: Option<Mark>,
    /// The think of some deadline, and whether any other has been seen since the last full read.
    usual: Option<ThinkId>,
    is_mixed: bool,
    len: usize,
    minima: [i16; BLOCKS],
    delays: Vec<[i16; BLOCK]>,
}

impl Default for Deadlines {
    fn default() -> Self {
        let (base, minima) = (Tick(0), [FAR; _]);
        Self {
            base,
            earliest: FAR,
            mark: None,
            usual: None,
            is_mixed: false,
            len: 0,
            minima,
            delays: Vec::new(),
        }
    }
}

impl Deadlines {
    /// True as of the last `catch_up`.
    pub fn none_due_before(&self) -> Tick {
        self.base + u64::from(self.earliest.cast_unsigned())
    }

    pub fn catch_up<A: Alarm>(&mut self, chunk: &ChunkMut<'_>, now: Tick) {
        let (Some(column), Some((written, mark))) =
            (chunk.column::<A>(), chunk.written_since::<A>(self.mark))
        else {
            return;
        };
        if column.len() != self.len {
            self.delays.as_flattened_mut()[column.len().min(self.len)..self.len].fill(FAR);
            self.delays.resize(column.len().div_ceil(BLOCK), [FAR; _]);
            self.minima[self.delays.len()..].fill(FAR);
            self.len = column.len();
        }
        match written {
            Rows::Only(rows) if self.base <= now && delay(self.base, now) < FAR => {
                self.read(column, rows.iter().map(|&row| row.into()));
            }
            _ => {
                (self.base, self.earliest, self.minima) = (now, FAR, [FAR; _]);
                (self.usual, self.is_mixed) = (None, false);
                self.read(column, 0..column.len());
            }
        }
        self.mark = Some(mark);
    }

    #[inline]
    fn read(&mut self, column: &[impl Alarm], rows: impl Iterator<Item = usize>) {
        let (base, mut earliest) = (self.base, self.earliest);
        let delays = &mut self.delays.as_flattened_mut()[..column.len()];
        for row in rows.filter(|&row| row < column.len()) {
            let (delay, least) =
                (delay(base, column[row].deadline()), &mut self.minima[row / BLOCK % BLOCKS]);
            if delay < FAR {
                self.is_mixed |=
                    *self.usual.get_or_insert(column[row].think()) != column[row].think();
            }
            (delays[row], *least, earliest) = (delay, delay.min(*least), delay.min(earliest));
        }
        self.earliest = earliest;
    }

    /// The think of every due row, if that is known without reading them.
    pub fn only_think(&self) -> Option<ThinkId> {
        self.usual.filter(|_| !self.is_mixed)
    }

    /// Lists the due rows in order. They are then left out of the bounds until they are written.
    pub fn take_due(&mut self, now: Tick, due: &mut Vec<Row>) {
        let now = delay(self.base, now);
        if now >= self.earliest {
            dispatch!(Level::new(), simd => self.scan(simd, now, due));
        }
    }

    #[inline(always)]
    fn scan<S: Simd>(&mut self, simd: S, now: i16, due: &mut Vec<Row>) {
        let blocks = split(simd, &self.minima, now).0;
        for block in ones(blocks) {
            prefetch(&self.delays[block][0]);
            prefetch(&self.delays[block][BLOCK - 1]);
        }
        let mut len = due.len();
        due.resize(len + blocks.count_ones() as usize * AT_ONCE, 0);
        for block in ones(blocks) {
            let mut rows;
            (rows, self.minima[block]) = split(simd, &self.delays[block], now);
            let count = rows.count_ones() as usize;
            if count > AT_ONCE {
                due.resize(due.len() + count, 0);
            }
            // Writing a fixed number, even past the last, spares a branch that cannot be predicted.
            for slots in
                due[len..len + count.max(1).next_multiple_of(AT_ONCE)].as_chunks_mut::<AT_ONCE>().0
            {
                for slot in slots {
                    *slot = (block * BLOCK) as Row + rows.trailing_zeros() as Row;
                    rows &= rows.wrapping_sub(1);
                }
            }
            len += count;
        }
        due.truncate(len);
        self.earliest = split(simd, &self.minima, now).1;
    }
}

#[inline]
fn delay(base: Tick, tick: Tick) -> i16 {
    tick.0.saturating_sub(base.0).min(FAR as u64) as i16
}

/// A bit for each delay that is at most `limit`, and the least of the others.
#[inline(always)]
fn split<S: Simd>(simd: S, delays: &[i16; 64], limit: i16) -> (u64, i16) {
    let (low, high) =
        (i16x32::from_slice(simd, &delays[..32]), i16x32::from_slice(simd, &delays[32..]));
    let (far, low_due, high_due) =
        (i16x32::splat(simd, FAR), low.simd_le(limit), high.simd_le(limit));
    let least = low_due.select(far, low).min(high_due.select(far, high)).reduce_min();
    (low_due.to_bitmask() | high_due.to_bitmask() << 32, least)
}
