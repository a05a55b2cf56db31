//! A level of square tiles: where one can stand, walk and see.

mod beams;
mod memo;
#[cfg(feature = "moving-ai")]
mod moving_ai;
mod sectors;
mod sight;
mod sweep;
mod tiles;

use glam::{I64Vec2, IVec2, UVec2, Vec3};

#[cfg(feature = "moving-ai")]
pub use self::moving_ai::MovingAiError;
use self::sectors::Sectors;
use self::sight::Sight;
pub use self::tiles::Terrain;
use self::tiles::Tiles;
use super::{Cluster, ClusterSet, Impact, Level};
use crate::Resource;
use crate::space::shape::Shape;

/// Lines are traced in whole numbers with this many bits below the point, so nothing is rounded on
/// the way. With [`TileGrid::MAX_SIDE`], a coordinate fits an `i64` and a product an `i128`.
const FRACTION_BITS: u32 = 48;

/// Why a [`TileGrid`] could not be made or changed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GridError {
    /// A side is zero or too long.
    #[error("a grid has 1 to {} tiles a side, not {} x {}", TileGrid::MAX_SIDE, .0.x, .0.y)]
    Size(UVec2),
    /// The tiles do not fill the grid exactly.
    #[error("a grid of {} x {} needs {} tiles, not {found}", size.x, size.y, size.element_product())]
    TileCount {
        /// The width and height.
        size: UVec2,
        /// How many tiles were given.
        found: usize,
    },
    /// There is no such tile to change.
    #[error("the tile {0} is outside the grid")]
    Outside(IVec2),
}

/// A level in the x/y plane, one unit a tile. Clones share the tiles.
///
/// Tile (x, y) holds the points from x and y up to, but not including, x + 1 and y + 1, at any z.
/// Everything outside the grid is wall, and so is a point that is not finite.
///
/// ```
/// use nextthink::glam::UVec2;
/// use nextthink::prelude::*;
/// use nextthink::space::Terrain::{Open, Wall, Water};
/// use nextthink::space::TileGrid;
///
/// let level = TileGrid::new(UVec2::new(5, 1), [Open, Water, Open, Wall, Open])?;
/// let [shore, island, cellar] = [0.5, 2.5, 4.5].map(|x| Vec3::new(x, 0.5, 0.0));
/// assert!(level.line_of_sight(shore, island) && !level.can_walk(shore, island));
/// assert!(level.is_walkable(cellar) && !level.line_of_sight(island, cellar));
///
/// // Searches and traces then consult it, and thinks reach it with `cx.resource::<TileGrid>()`.
/// World::new().insert_resource(level);
/// # Ok::<(), nextthink::space::GridError>(())
/// ```
#[derive(Resource, Clone)]
#[nextthink(name = "nextthink::TileGrid", serde)]
pub struct TileGrid {
    tiles: Tiles,
    sight: Sight,
}

impl TileGrid {
    /// The greatest width or height.
    pub const MAX_SIDE: u32 = 1 << 14;

    /// A grid of `size.x` by `size.y` tiles, given row by row from y = 0.
    pub fn new(size: UVec2, tiles: impl AsRef<[Terrain]>) -> Result<Self, GridError> {
        if size.min_element() == 0 || size.max_element() > Self::MAX_SIDE {
            return Err(GridError::Size(size));
        }
        let tiles = tiles.as_ref();
        if tiles.len() != size.element_product() as usize {
            return Err(GridError::TileCount { size, found: tiles.len() });
        }
        let tiles = Tiles::new(size, tiles);
        Ok(Self { sight: Sight::new(&tiles), tiles })
    }

    /// The width and height, in tiles.
    pub fn size(&self) -> UVec2 {
        self.tiles.size
    }

    /// What fills a tile.
    #[inline]
    pub fn terrain(&self, tile: IVec2) -> Terrain {
        self.tiles.get(tile).unwrap_or(Terrain::Wall)
    }

    /// Changes a tile, as for a door, from the host or an exclusive step. Earlier snapshots keep the
    /// old one. It copies one row of tiles, and forgets only the visible sets that could change.
    pub fn set_terrain(&mut self, tile: IVec2, terrain: Terrain) -> Result<(), GridError> {
        let old = self.tiles.get(tile).ok_or(GridError::Outside(tile))?;
        if old != terrain {
            self.tiles.set(tile, terrain);
        }
        if (old == Terrain::Wall) != (terrain == Terrain::Wall) {
            self.sight.forget_around(&self.tiles, tile);
        }
        Ok(())
    }

    /// The tile that holds `point`; `None` if that is outside the grid or not finite.
    #[inline]
    pub fn tile_at(&self, point: Vec3) -> Option<IVec2> {
        let flat = point.truncate();
        let is_inside = flat.min_element() >= 0.0 && flat.cmplt(self.tiles.size.as_vec2()).all();
        (is_inside && point.is_finite()).then(|| flat.as_ivec2())
    }

    /// Whether `point` is on open ground.
    #[inline]
    pub fn is_walkable(&self, point: Vec3) -> bool {
        self.tile_at(point).is_some_and(|tile| self.terrain(tile) == Terrain::Open)
    }

    /// Whether no wall is on the straight line from `a` to `b`, ends included.
    ///
    /// A line that changes row and column at once, exactly at a corner, is stopped by any of the
    /// four tiles there: nothing slips between walls that meet diagonally. The answer is the same
    /// in both directions and on every platform. It is exact, except that a coordinate below 2^-25
    /// is first rounded down to a multiple of 2^-48.
    pub fn line_of_sight(&self, a: Vec3, b: Vec3) -> bool {
        self.is_line_all(a, b, |terrain| terrain != Terrain::Wall)
    }

    /// Whether the straight line from `a` to `b` is all open ground, by the rules of
    /// [`line_of_sight`](Self::line_of_sight). Ask before each step: to test only where a step
    /// ends lets it cut corners and jump thin walls.
    pub fn can_walk(&self, a: Vec3, b: Vec3) -> bool {
        self.is_line_all(a, b, |terrain| terrain == Terrain::Open)
    }

    fn is_line_all(&self, a: Vec3, b: Vec3, accepts: impl Fn(Terrain) -> bool) -> bool {
        let (Some(mut tile), Some(last)) = (self.tile_at(a), self.tile_at(b)) else { return false };
        let is_clear = |tile| accepts(self.terrain(tile));
        let step = (last - tile).signum();
        let (across, along) = (step.with_y(0), step.with_x(0));

        // The line meets the next column at the fraction gap.x / span.x of its length, and the next
        // row at gap.y / span.y. `lead` is their difference, multiplied out.
        let (start, span) = (fixed(a), (fixed(b) - fixed(a)).abs());
        let gap = (((tile + step.max(IVec2::ZERO)).as_i64vec2() << FRACTION_BITS) - start).abs();
        let [span_x, span_y] = span.to_array().map(i128::from);
        let mut lead = i128::from(gap.x) * span_y - i128::from(gap.y) * span_x;

        // Each turn comes at least a tile closer to `last`, and never passes its row or column.
        while is_clear(tile) {
            if tile == last {
                return true;
            }
            let changes_column = tile.x != last.x && (lead <= 0 || tile.y == last.y);
            let changes_row = tile.y != last.y && (lead >= 0 || tile.x == last.x);
            if changes_column && changes_row && !(is_clear(tile + across) && is_clear(tile + along))
            {
                return false;
            }
            if changes_column {
                (tile, lead) = (tile + across, lead + (span_y << FRACTION_BITS));
            }
            if changes_row {
                (tile, lead) = (tile + along, lead - (span_x << FRACTION_BITS));
            }
        }
        false
    }
}

/// Its clusters are square sectors, at most 64 along each side of the grid and at least 4 tiles
/// wide. A visible set has every sector to which there is a line of sight, and some beside them.
impl Level for TileGrid {
    fn cluster_at(&self, point: Vec3) -> Option<Cluster> {
        let tile = self.tile_at(point).filter(|&tile| !self.tiles.is_wall(tile))?;
        Sectors::of(self.size()).covering(tile, tile).next()
    }

    fn any_cluster_in(&self, min: Vec3, max: Vec3, test: &mut dyn FnMut(Cluster) -> bool) -> bool {
        let [min, max] = [min, max].map(|corner| corner.truncate().floor().as_ivec2());
        let (min, max) = (min.max(IVec2::ZERO), max.min(self.size().as_ivec2() - 1));
        min.cmple(max).all() && Sectors::of(self.size()).covering(min, max).any(test)
    }

    fn pvs(&self, from: Cluster) -> ClusterSet<'_> {
        self.sight.visible(&self.tiles, from).map_or(ClusterSet::All, |it| ClusterSet::Bits(it))
    }

    fn phs(&self, from: Cluster) -> ClusterSet<'_> {
        self.sight.hearable(&self.tiles, from).map_or(ClusterSet::All, |it| ClusterSet::Bits(it))
    }

    fn trace(&self, start: Vec3, end: Vec3, shape: &Shape) -> Option<Impact> {
        sweep::trace(&self.tiles, start, end, shape)
    }

    fn line_of_sight(&self, a: Vec3, b: Vec3) -> bool {
        TileGrid::line_of_sight(self, a, b)
    }
}

impl PartialEq for TileGrid {
    fn eq(&self, other: &Self) -> bool {
        self.tiles == other.tiles
    }
}

impl Eq for TileGrid {}

fn fixed(point: Vec3) -> I64Vec2 {
    (point.truncate() * (1u64 << FRACTION_BITS) as f32).as_i64vec2()
}

impl std::fmt::Debug for TileGrid {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "TileGrid({} x {})", self.tiles.size.x, self.tiles.size.y)
    }
}

#[cfg(test)]
mod tests;
