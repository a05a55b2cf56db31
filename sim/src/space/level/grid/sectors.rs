//! Squares of tiles, which are the clusters of a grid.

use glam::{IVec2, UVec2};

use super::super::Cluster;

/// The most along each axis, so that a column of them fits a word.
pub const MOST_ACROSS: usize = 64;
const LEAST_SIDE: u32 = 4;

#[derive(Clone, Copy)]
pub struct Sectors {
    /// In tiles.
    pub side: i32,
}

impl Sectors {
    pub fn of(size: UVec2) -> Self {
        Self { side: size.max_element().div_ceil(MOST_ACROSS as u32).max(LEAST_SIDE) as i32 }
    }

    /// The clusters that have a tile from `min` to `max`, which are in the grid.
    #[inline]
    pub fn covering(self, min: IVec2, max: IVec2) -> impl Iterator<Item = Cluster> + Clone {
        let (min, max) = (min / self.side, max / self.side);
        (min.y..=max.y).flat_map(move |y| {
            (min.x..=max.x).map(move |x| Cluster((y * MOST_ACROSS as i32 + x) as u32))
        })
    }
}

/// A word for each row of sectors, with a bit for each in it.
#[derive(Clone, Copy)]
pub struct SectorSet(pub [u64; MOST_ACROSS]);

impl SectorSet {
    pub const EMPTY: Self = Self([0; _]);

    pub fn only(Cluster(number): Cluster) -> Self {
        let mut set = Self::EMPTY;
        set.0[number as usize / MOST_ACROSS] = 1 << (number as usize % MOST_ACROSS);
        set
    }

    pub fn from_bytes(bytes: &SectorBytes) -> Self {
        Self(std::array::from_fn(|row| u64::from_le_bytes(bytes.as_chunks().0[row])))
    }

    pub fn to_bytes(self) -> SectorBytes {
        bytemuck::cast(self.0.map(u64::to_le))
    }

    pub fn transposed(&self) -> Self {
        Self(std::array::from_fn(|x| {
            (0..MOST_ACROSS).fold(0, |word, y| word | (self.0[y] >> x & 1) << y)
        }))
    }

    pub fn union(&self, other: &Self) -> Self {
        Self(std::array::from_fn(|row| self.0[row] | other.0[row]))
    }
}

/// As a [`ClusterSet`](super::super::ClusterSet) has it.
pub type SectorBytes = [u8; MOST_ACROSS * MOST_ACROSS / 8];
