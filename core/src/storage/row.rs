//! Positions within storage.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

const ROW_BITS: u32 = 12;

/// The most entities in a chunk, which is the unit of copying and of parallel work.
pub const CHUNK_ROWS: usize = 1 << ROW_BITS;

/// An index into the columns of a chunk.
pub type Row = u16;

/// A chunk's position in its world, which is also the order in which results are merged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ChunkId(u32);

impl ChunkId {
    /// The last id is left out, so that [`Place::NOWHERE`] is in no chunk.
    const LIMIT: usize = (1 << (32 - ROW_BITS)) - 1;

    /// The id at `index`.
    #[inline]
    pub fn new(index: usize) -> Self {
        assert!(index < Self::LIMIT, "a world holds at most {} chunks", Self::LIMIT);
        Self(index as u32)
    }

    /// The id at `index`, if a world can have one.
    pub fn checked(index: usize) -> Option<Self> {
        (index < Self::LIMIT).then_some(Self(index as u32))
    }

    /// The position among the world's chunks.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Where an entity is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place(pub(super) u32);

impl Place {
    /// A place in no chunk.
    pub const NOWHERE: Self = Self(u32::MAX);

    /// A row of a chunk.
    #[inline]
    pub fn new(chunk: ChunkId, row: usize) -> Self {
        debug_assert!(row < CHUNK_ROWS);
        Self(chunk.0 << ROW_BITS | row as u32)
    }

    /// The chunk.
    #[inline]
    pub fn chunk(self) -> ChunkId {
        ChunkId(self.0 >> ROW_BITS)
    }

    /// The row in the chunk.
    #[inline]
    pub fn row(self) -> usize {
        self.0 as usize % CHUNK_ROWS
    }
}

/// The rows of a chunk that an operation concerns.
#[derive(Clone, Copy, Debug)]
pub enum Rows<'a> {
    /// Every row.
    All,
    /// These rows.
    Only(&'a [Row]),
}

impl Rows<'_> {
    /// Takes the rows before `end` from a list that ascends. Of `All`, both parts are `All`.
    #[must_use]
    pub fn split_off_before(&mut self, end: usize) -> Self {
        let Self::Only(rows) = self else { return Self::All };
        let before;
        (before, *rows) = rows.split_at(rows.partition_point(|&row| usize::from(row) < end));
        Self::Only(before)
    }
}

impl Rows<'static> {
    /// Consecutive rows.
    #[inline]
    pub fn run(rows: std::ops::Range<usize>) -> Self {
        static EVERY_ROW: [Row; CHUNK_ROWS] = {
            let (mut rows, mut row) = ([0; _], 0);
            while row < CHUNK_ROWS {
                rows[row] = row as Row;
                row += 1;
            }
            rows
        };
        Self::Only(&EVERY_ROW[rows])
    }
}

/// A set of rows of one chunk.
#[derive(Clone, Debug)]
pub struct RowSet {
    /// Bit `i` is set if `words[i]` is not zero.
    summary: u64,
    words: [u64; CHUNK_ROWS / 64],
}

impl Default for RowSet {
    fn default() -> Self {
        Self { summary: 0, words: [0; _] }
    }
}

impl RowSet {
    pub(crate) fn full() -> Self {
        Self { summary: u64::MAX >> (64 - CHUNK_ROWS / 64), words: [u64::MAX; _] }
    }

    /// Adds a row.
    #[inline]
    pub fn insert(&mut self, row: usize) {
        let word = row % CHUNK_ROWS / 64;
        self.words[word] |= 1 << (row % 64);
        self.summary |= 1 << word;
    }

    #[inline]
    pub(crate) fn set(&mut self, row: usize, present: bool) {
        self.set_unsummarised(row, present);
        let index = row % CHUNK_ROWS / 64;
        self.summary = self.summary & !(1 << index) | u64::from(self.words[index] != 0) << index;
    }

    /// Leaves the set unusable until `summarise`.
    #[inline]
    pub(crate) fn set_unsummarised(&mut self, row: usize, present: bool) {
        let word = &mut self.words[row % CHUNK_ROWS / 64];
        *word = *word & !(1 << (row % 64)) | u64::from(present) << (row % 64);
    }

    /// Returns the number of rows.
    pub(crate) fn summarise(&mut self) -> usize {
        self.summary = mask_of(&self.words, |&word| word != 0);
        self.words.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// A bit for `row` and for each row after it up to the next multiple of 64.
    #[inline]
    pub(crate) fn bits_from(&self, row: usize) -> u64 {
        self.words[row % CHUNK_ROWS / 64] >> (row % 64)
    }

    /// Whether the set has `row`.
    #[inline]
    pub fn contains(&self, row: usize) -> bool {
        self.words[row % CHUNK_ROWS / 64] >> (row % 64) & 1 == 1
    }

    /// Whether the set has no rows.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.summary == 0
    }

    /// Adds the rows of `other`.
    pub fn merge(&mut self, other: &Self) {
        if !other.is_empty() {
            self.summary |= other.summary;
            self.words.iter_mut().zip(&other.words).for_each(|(word, other)| *word |= other);
        }
    }

    /// Removes every row.
    #[inline]
    pub fn clear(&mut self) {
        if !self.is_empty() {
            *self = Self::default();
        }
    }

    /// Appends the rows to `list`, in ascending order.
    pub fn list_into(&self, list: &mut Vec<Row>) {
        if self.is_empty() {
            return;
        }
        let mut len = list.len();
        let counts = self.words.map(|word| word.count_ones() as usize);
        list.resize(len + counts.iter().sum::<usize>() + 8, 0);
        for index in ones(self.summary) {
            // Eight at a time, even past the last, since the number of rows cannot be predicted.
            let mut word = self.words[index];
            for rows in list[len..len + counts[index].next_multiple_of(8)].as_chunks_mut::<8>().0 {
                for row in rows {
                    *row = (index as u32 * 64 + word.trailing_zeros()) as Row;
                    word &= word.wrapping_sub(1);
                }
            }
            len += counts[index];
        }
        list.truncate(len);
    }

    /// Replaces `list` with the rows, in ascending order, and removes them.
    pub fn drain_into(&mut self, list: &mut Vec<Row>) {
        list.clear();
        self.list_into(list);
        self.clear();
    }

    /// The lowest row that is at least `from`.
    #[inline]
    pub(crate) fn first_from(&self, from: usize) -> Option<usize> {
        let index = from / 64;
        let here = self.words.get(index)? >> (from % 64);
        if here != 0 {
            return Some(from + here.trailing_zeros() as usize);
        }
        let index = ones(self.summary & !1 << index).next()?;
        Some(index * 64 + self.words[index].trailing_zeros() as usize)
    }

    /// The row that has `rank` rows before it.
    pub(crate) fn nth(&self, mut rank: usize) -> Option<usize> {
        for index in ones(self.summary) {
            let mut bits = ones(self.words[index]);
            if rank < bits.len() {
                return bits.nth(rank).map(|bit| index * 64 + bit);
            }
            rank -= bits.len();
        }
        None
    }
}

/// The positions of the set bits, lowest first.
#[inline]
pub fn ones(mut bits: u64) -> impl ExactSizeIterator<Item = usize> {
    (0..bits.count_ones()).map(move |_| {
        let position = bits.trailing_zeros() as usize;
        bits &= bits - 1;
        position
    })
}

/// Bit `i` is set if `items[i]` passes `test`. There are at most 64.
#[inline(always)]
pub fn mask_of<T>(items: &[T], test: impl Fn(&T) -> bool) -> u64 {
    let (mut flags, flag) = ([0u8; 64], |item| u8::from(test(item)).wrapping_neg());
    // A loop of fixed length vectorises without a remainder.
    match items.first_chunk::<64>() {
        Some(items) => (0..64).for_each(|index| flags[index] = flag(&items[index])),
        None => flags.iter_mut().zip(items).for_each(|(it, item)| *it = flag(item)),
    }
    // Every processor of a target has its baseline instructions, so this choice costs nothing.
    dispatch!(Level::baseline(), simd => u8x64::load_array(simd, flags).simd_gt(127).to_bitmask())
}
