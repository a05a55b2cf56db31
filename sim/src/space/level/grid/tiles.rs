//! The terrain of a grid, in rows that are copied when they change.

use std::sync::Arc;

use glam::{IVec2, UVec2};

use crate::{StateHash, StateHasher};

/// What fills one tile of a [`TileGrid`](super::TileGrid).
#[derive(StateHash, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
pub enum Terrain {
    /// Ground, to walk on and see across.
    Open,
    /// Blocks walking, but not sight or traces.
    Water,
    /// Blocks everything.
    Wall,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Tiles {
    pub size: UVec2,
    rows: Arc<[Arc<[Terrain]>]>,
}

impl Tiles {
    pub fn new(size: UVec2, tiles: &[Terrain]) -> Self {
        Self { size, rows: tiles.chunks(size.x as usize).map(Arc::from).collect() }
    }

    /// `None` outside the grid.
    #[inline]
    pub fn get(&self, tile: IVec2) -> Option<Terrain> {
        // Negative numbers wrap to far outside.
        self.rows.get(tile.y as usize)?.get(tile.x as usize).copied()
    }

    #[inline]
    pub fn is_wall(&self, tile: IVec2) -> bool {
        self.get(tile).is_none_or(|terrain| terrain == Terrain::Wall)
    }

    /// `tile` is in the grid.
    pub fn set(&mut self, tile: IVec2, terrain: Terrain) {
        Arc::make_mut(&mut Arc::make_mut(&mut self.rows)[tile.y as usize])[tile.x as usize] =
            terrain;
    }
}

impl StateHash for Tiles {
    fn hash_state(&self, hasher: &mut StateHasher) {
        hasher.add(&(self.size, self.size.element_product() as usize));
        self.rows.iter().flat_map(|row| row.iter()).for_each(|terrain| hasher.add(terrain));
    }
}
