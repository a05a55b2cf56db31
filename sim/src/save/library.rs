//! How the library's own types are saved, where a derive would not do.

use glam::{IVec2, UVec2};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::space::{Terrain, TileGrid};
use crate::think::name::ThinkId;

nextthink_core::__plain_as! {
    ThinkId as u32: |ThinkId(hash)| hash, |hash| Some(ThinkId(hash));
}

/// A [`TileGrid`] with a character for each tile, row by row.
#[derive(Serialize, Deserialize)]
struct Drawing {
    size: UVec2,
    tiles: String,
}

impl Serialize for TileGrid {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let IVec2 { x: width, y: height } = self.size().as_ivec2();
        let tiles = (0..height).flat_map(|y| (0..width).map(move |x| IVec2::new(x, y)));
        let tiles = tiles.map(|tile| match self.terrain(tile) {
            Terrain::Open => '.',
            Terrain::Water => '~',
            Terrain::Wall => '#',
        });
        Drawing { size: self.size(), tiles: tiles.collect() }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for TileGrid {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Drawing { size, tiles } = Drawing::deserialize(deserializer)?;
        let tiles = tiles.bytes().map(|tile| match tile {
            b'.' => Ok(Terrain::Open),
            b'~' => Ok(Terrain::Water),
            b'#' => Ok(Terrain::Wall),
            _ => Err(D::Error::custom("a tile is of no known terrain")),
        });
        Self::new(size, tiles.collect::<Result<Vec<_>, _>>()?).map_err(D::Error::custom)
    }
}
