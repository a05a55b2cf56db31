//! Finds the rows of a chunk whose scheduled think is due.
//!
//! This is a cache of the `NextThink` column, kept up to date from the column's journal: each
//! deadline as a 16-bit delay after `base`, and a lower bound for each block of rows.

use nextthink_core::Tick;
use nextthink_core::engine::{CHUNK_ROWS, ChunkMut, Mark, Row, Rows, ones};
use wide::{i16x16, i16x32};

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
    /// False only if nothing is due. It does none of the work of catching up.
    #[inline]
    pub fn may_be_due(&self, chunk: &ChunkMut<'_>, now: Tick) -> bool {
        let mark = chunk.written_since::<NextThink>(None).map(|(_, mark)| mark);
        mark != self.mark || now < self.base || self.delay(now) >= self.earliest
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
        if now < self.earliest {
            return;
        }
        for block in ones(at_most(&self.minima, now)) {
            let delays = &self.delays[block];
            due.extend(ones(at_most(delays, now)).map(|row| (block * BLOCK + row) as Row));
            self.minima[block] = least_above(delays, now);
        }
        self.earliest = least_above(&self.minima, now);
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

/// Bit `i` is set if `delays[i] <= limit`.
#[inline]
fn at_most(delays: &[i16; 64], limit: i16) -> u64 {
    let halves: &[[i16; 32]; 2] = bytemuck::cast_ref(delays);
    let later = halves
        .map(|half| u64::from(i16x32::from_array(half).simd_gt(i16x32::splat(limit)).to_bitmask()));
    !(later[0] | later[1] << 32)
}

#[inline]
fn least_above(delays: &[i16; 64], limit: i16) -> i16 {
    let (far, limit) = (i16x16::splat(FAR), i16x16::splat(limit));
    let groups = delays.as_chunks().0.iter().map(|&group| i16x16::from_array(group));
    groups.fold(far, |least, group| least.min(group.simd_gt(limit).select(group, far))).reduce_min()
}
