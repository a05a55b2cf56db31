//! The visible and hearable sets.
//!
//! A row has a bit for each cluster. In the lump, a zero byte is followed by how many zero bytes it
//! stands for. Many leaves may share a row. A large map would take gigabytes unpacked, so its rows
//! are made when first needed. Threads that race may each do so; none waits.

use std::sync::Arc;

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;
use once_cell::race::OnceBox;

use super::error::Flaw;
use crate::space::{Cluster, ClusterSet};

/// Making one hearable set may read the whole lump.
const MOST_PACKED_BYTES: u64 = 1 << 28;
const MOST_UNPACKED_BYTES: u64 = 1 << 34;
/// Loading makes all rows if that cannot read more bytes and bits than this.
const MOST_WORK_AT_LOAD: u64 = 1 << 28;

pub struct Visibility {
    lump: Arc<[u8]>,
    /// For each cluster that the lump has a bit for, its place in `rows`.
    row_of: Vec<Option<u32>>,
    rows: Vec<Row>,
    /// Those beyond `row_of` are in every set, since nothing says that they are hidden.
    clusters: usize,
}

struct Row {
    offset: u32,
    pvs: OnceBox<Box<[u8]>>,
    /// `None` for everything.
    phs: OnceBox<Option<Box<[u8]>>>,
}

impl Visibility {
    /// `offsets` has an item for each bit of a row. The world's tree uses `clusters`, and the file
    /// has `leaves`.
    pub fn new(
        lump: Arc<[u8]>,
        offsets: impl ExactSizeIterator<Item = Option<u32>>,
        clusters: usize,
        leaves: usize,
    ) -> Result<Self, Flaw> {
        let packed = lump.len() as u64;
        Flaw::unless_at_most("bytes of vis rows to make a PHS from", packed, MOST_PACKED_BYTES)?;
        let (width, clusters) = (offsets.len().div_ceil(8), clusters.max(offsets.len()));
        // Rows that are longer than they need be, by padding or by other models' leaves, do no harm.
        let widest = leaves.next_multiple_of(64) / 8;
        // Compilers write rows one after another. Ones that overlap could take quadratic time.
        let mut unread = lump.len() * 2 + (1 << 20);

        let (mut rows, mut row_of, mut known) = (Vec::new(), Vec::new(), HashMap::new());
        for (leaf, offset) in (1..).zip(offsets) {
            row_of.push(match offset.filter(|_| packed > 0).map(|offset| known.entry(offset)) {
                None => None,
                Some(Entry::Occupied(row)) => Some(*row.get()),
                Some(Entry::Vacant(row)) => {
                    let offset = *row.key();
                    unread = packed_length(&lump, offset, width, widest)
                        .and_then(|length| unread.checked_sub(length).ok_or("overlaps many others"))
                        .map_err(|what| Flaw::VisRow { leaf, offset, what })?;
                    rows.push(Row { offset, pvs: OnceBox::new(), phs: OnceBox::new() });
                    Some(*row.insert(rows.len() as u32 - 1))
                }
            });
        }
        let unpacked = 2 * rows.len() as u64 * clusters.div_ceil(8) as u64;
        Flaw::unless_at_most("bytes of PVS and PHS when unpacked", unpacked, MOST_UNPACKED_BYTES)?;

        let work = rows.len() as u64 * (packed + clusters as u64);
        let visibility = Self { lump, row_of, rows, clusters };
        if work <= MOST_WORK_AT_LOAD {
            visibility.unpack_all();
        }
        Ok(visibility)
    }

    #[inline]
    pub fn pvs(&self, from: Cluster) -> ClusterSet<'_> {
        self.row(from).map_or(ClusterSet::All, |row| ClusterSet::Bits(self.visible(row)))
    }

    #[inline]
    pub fn phs(&self, from: Cluster) -> ClusterSet<'_> {
        self.row(from).and_then(|row| self.hearable(row)).map_or(ClusterSet::All, ClusterSet::Bits)
    }

    pub fn unpack_all(&self) {
        self.rows.iter().for_each(|row| _ = self.hearable(row));
    }

    #[inline]
    fn row(&self, Cluster(cluster): Cluster) -> Option<&Row> {
        Some(&self.rows[(*self.row_of.get(cluster as usize)?)? as usize])
    }

    #[inline]
    fn visible<'a>(&self, row: &'a Row) -> &'a [u8] {
        row.pvs.get_or_init(|| Box::new(self.union([row])))
    }

    #[inline]
    fn hearable<'a>(&self, row: &'a Row) -> Option<&'a [u8]> {
        row.phs.get_or_init(|| Box::new(self.widen(row))).as_deref()
    }

    /// All that is visible from `row` or from what it sees. `None` if any of that has no row.
    fn widen(&self, row: &Row) -> Option<Box<[u8]>> {
        let mut is_seen = vec![false; self.rows.len()];
        for (&byte, rows) in self.visible(row).iter().zip(self.row_of.chunks(8)) {
            if byte != 0 {
                for (_, &seen) in rows.iter().enumerate().filter(|(bit, _)| byte >> bit & 1 == 1) {
                    is_seen[seen? as usize] = true;
                }
            }
        }
        let seen =
            self.rows.iter().zip(is_seen).filter_map(|(row, is_seen)| is_seen.then_some(row));
        Some(self.union(seen.chain([row])))
    }

    fn union<'a>(&self, rows: impl IntoIterator<Item = &'a Row>) -> Box<[u8]> {
        let (mut bits, width) = (vec![0; self.clusters.div_ceil(8)], self.row_of.len().div_ceil(8));
        for row in rows {
            let (mut read, mut written) = (row.offset as usize, 0);
            while written < width {
                let byte = self.lump[read];
                bits[written] |= byte;
                written += if byte == 0 { self.lump[read + 1].into() } else { 1 };
                read += if byte == 0 { 2 } else { 1 };
            }
        }
        (self.row_of.len()..self.clusters).for_each(|it| bits[it / 8] |= 1 << (it % 8));
        bits.into()
    }
}

/// How many bytes of the lump hold the row at `offset`, or what is wrong with it.
fn packed_length(
    lump: &[u8],
    offset: u32,
    width: usize,
    widest: usize,
) -> Result<usize, &'static str> {
    let whole = lump.get(offset as usize..).ok_or("is outside the visibility lump")?;
    let (mut rest, mut written) = (whole, 0);
    while written < width {
        (written, rest) = match rest {
            [] | [0] => return Err("overruns the visibility lump"),
            [0, 0, ..] => return Err("has a run of no length"),
            [0, run, rest @ ..] => (written + usize::from(*run), rest),
            [_, rest @ ..] => (written + 1, rest),
        };
    }
    if written <= widest { Ok(whole.len() - rest.len()) } else { Err("overruns the last leaf") }
}
