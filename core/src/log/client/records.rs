//! A list of byte strings, end to end in one buffer.

use std::ops::Range;

use super::capacity::{allocated_bytes, trim};

#[derive(Default)]
pub struct Records {
    bytes: Vec<u8>,
    count: usize,
    /// The length of every record, while `ends` is empty.
    stride: usize,
    /// Where each record ends, once their lengths differ.
    ends: Vec<usize>,
}

impl Records {
    pub fn byte_count(&self) -> usize {
        self.bytes.len()
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> &[u8] {
        if self.ends.is_empty() {
            &self.bytes[row * self.stride..][..self.stride]
        } else {
            &self.bytes[self.start(row)..self.ends[row]]
        }
    }

    /// The records of `rows`, if all are of one length and that is not zero.
    #[inline]
    pub fn uniform(&self, rows: Range<usize>) -> Option<std::slice::ChunksExact<'_, u8>> {
        let is_uniform = self.ends.is_empty() && self.stride > 0;
        is_uniform.then(|| {
            self.bytes[rows.start * self.stride..rows.end * self.stride].chunks_exact(self.stride)
        })
    }

    /// Adds a record of zeros.
    #[inline(always)]
    pub fn push(&mut self, len: usize) -> &mut [u8] {
        let start = self.bytes.len();
        if len != self.stride || !self.ends.is_empty() {
            self.note_length(len);
        }
        self.count += 1;
        self.bytes.extend(std::iter::repeat_n(0, len));
        &mut self.bytes[start..][..len]
    }

    #[inline]
    pub fn extend_from(&mut self, source: &Self, rows: Range<usize>) {
        if rows.is_empty() {
            return;
        }
        if self.count == 0 {
            self.stride = source.stride;
        }
        if self.ends.is_empty() && source.ends.is_empty() && self.stride == source.stride {
            self.count += rows.len();
            self.bytes.extend(&source.bytes[rows.start * self.stride..rows.end * self.stride]);
        } else {
            rows.map(|row| source.get(row)).for_each(|it| self.push(it.len()).copy_from_slice(it));
        }
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.ends.clear();
        self.count = 0;
    }

    pub fn trim(&mut self) {
        trim(&mut self.bytes);
        trim(&mut self.ends);
    }

    pub fn allocated_bytes(&self) -> usize {
        allocated_bytes(&self.bytes) + allocated_bytes(&self.ends)
    }

    #[inline]
    fn start(&self, row: usize) -> usize {
        row.checked_sub(1).map_or(0, |before| self.ends[before])
    }

    fn note_length(&mut self, len: usize) {
        if self.count == 0 {
            self.stride = len;
            return;
        }
        if self.ends.is_empty() {
            self.ends.extend((1..=self.count).map(|count| count * self.stride));
        }
        self.ends.push(self.bytes.len() + len);
    }
}
