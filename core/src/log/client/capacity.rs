//! How much a log may hold, and how its buffers are kept to that.

use std::fmt;
use std::ops::{Add, Sub};

/// An amount of room in a [`ClientLog`](crate::ClientLog).
///
/// A tick takes room for each record that it has, whether written or carried over, and one record
/// for each entity that it teleports or despawns. An empty tick takes one record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Capacity {
    /// The bytes of all records together.
    pub bytes: usize,
    /// The number of records.
    pub records: usize,
}

impl Capacity {
    #[inline]
    pub(super) fn holds(self, other: Self) -> bool {
        other.bytes <= self.bytes && other.records <= self.records
    }
}

/// Saturates.
impl Add for Capacity {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self {
            bytes: self.bytes.saturating_add(other.bytes),
            records: self.records.saturating_add(other.records),
        }
    }
}

/// Saturates.
impl Sub for Capacity {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self {
            bytes: self.bytes.saturating_sub(other.bytes),
            records: self.records.saturating_sub(other.records),
        }
    }
}

impl fmt::Display for Capacity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes in {} records", self.bytes, self.records)
    }
}

/// Keeps a reused buffer within twice its contents, so that memory follows the capacities.
pub fn trim<T>(buffer: &mut Vec<T>) {
    if buffer.capacity() / 2 > buffer.len() + 4 {
        buffer.shrink_to(buffer.len() + buffer.len() / 2);
    }
}

pub fn allocated_bytes<T>(buffer: &Vec<T>) -> usize {
    buffer.capacity() * size_of::<T>()
}
