//! Finds the rows of a chunk whose scheduled think is due.
//!
//! This is a cache of the `NextThink` column, kept up to date from the column's journal: each
//! deadline as a 16-bit delay after `base`, and a lower bound for each block of rows.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i16x32};
use nextthink_core::Tick;
use nextthink_core::engine::{CHUNK_ROWS, ChunkMut, Mark, Row, Rows, ones};

use crate::think::NextThink;

const BLOCK: usize = 64;
const BLOCKS: usize = CHUNK_ROWS / BLOCK;
/// Stands for every delay that does not fit, and for rows past the end.
const FAR: i16 = i16::MAX;

pub struct Deadlines {
    base: Tick,
    /// At most the least of `minima`.
    earliest: i16,
    mark: Option<Mark>,
    len: usize,
    minima: [i16; BLOCKS],
    delays: Vec<[i16; BLOCK]>,
}

impl Default for Deadlines {
    fn default() -> Self {
        let (base, minima) = (Tick(0), [FAR; _]);
        Self { base, earliest: FAR, mark: None, len: 0, minima, delays: Vec::new() }
    }
}

impl Deadlines {
    /// True as of the last `catch_up`.
    pub fn none_due_before(&self) -> Tick {
        self.base + u64::from(self.earliest.cast_unsigned())
    }

    pub fn catch_up(&mut self, chunk: &ChunkMut<'_>, now: Tick) {
        let (Some(column), Some((written, mark))) =
            (chunk.column::<NextThink>(), chunk.written_since::<NextThink>(self.mark))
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
            Rows::Only(rows) if self.base <= now && self.delay(now) < FAR => {
                self.reread(column, rows)
            }
            _ => {
                (self.base, self.earliest, self.minima) = (now, FAR, [FAR; _]);
                column.iter().enumerate().for_each(|(row, next)| self.set(row, *next));
            }
        }
        self.mark = Some(mark);
    }

    /// Takes the deadlines of `rows` from the column again.
    pub fn reread(&mut self, column: &[NextThink], rows: &[Row]) {
        for row in rows.iter().map(|&row| usize::from(row)) {
            if let Some(next) = column.get(row) {
                self.set(row, *next);
            }
        }
    }

    /// Lists the due rows in order. They are then left out of the bounds until they are reread.
    pub fn take_due(&mut self, now: Tick, due: &mut Vec<Row>) {
        let now = self.delay(now);
        if now >= self.earliest {
            dispatch!(Level::new(), simd => self.scan(simd, now, due));
        }
    }

    #[inline(always)]
    fn scan<S: Simd>(&mut self, simd: S, now: i16, due: &mut Vec<Row>) {
        for block in ones(split(simd, &self.minima, now).0) {
            let rows;
            (rows, self.minima[block]) = split(simd, &self.delays[block], now);
            due.extend(ones(rows).map(|row| (block * BLOCK + row) as Row));
        }
        self.earliest = split(simd, &self.minima, now).1;
    }

    #[inline]
    fn set(&mut self, row: usize, next: NextThink) {
        let delay = self.delay(next.deadline());
        self.delays[row / BLOCK][row % BLOCK] = delay;
        self.minima[row / BLOCK] = self.minima[row / BLOCK].min(delay);
        self.earliest = self.earliest.min(delay);
    }

    #[inline]
    fn delay(&self, tick: Tick) -> i16 {
        tick.0.saturating_sub(self.base.0).min(FAR as u64) as i16
    }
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
