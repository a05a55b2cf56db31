//! Where on a map the fight takes place, and the way there.

use std::sync::Arc;

use nextthink::glam::{IVec2, UVec2, Vec2};
use nextthink::prelude::*;
use nextthink::space::{Terrain, TileGrid};
use serde::{Deserialize, Serialize};

/// One step to a tile that shares an edge, or none.
#[derive(StateHash, Serialize, Deserialize, Clone, Copy)]
struct Way([i8; 2]);

impl Way {
    const STAY: Self = Self([0, 0]);
    const MOVES: [Self; 4] = [Self([1, 0]), Self([0, 1]), Self([-1, 0]), Self([0, -1])];

    fn offset(self) -> IVec2 {
        IVec2::from_array(self.0.map(i32::from))
    }
}

/// The largest connected stretch of open ground, with a rally point near the middle of the map.
#[derive(Resource, Clone)]
pub struct Field {
    size: UVec2,
    /// The tiles where soldiers start: those with the shortest walk to the rally point.
    posts: Arc<[IVec2]>,
    /// For each tile of the field, the first step to the rally point.
    ways: Arc<[Option<Way>]>,
}

impl Field {
    /// # Panics
    ///
    /// If the level has no open ground.
    pub fn survey(level: &TileGrid, most_posts: usize) -> Self {
        let size = level.size();
        let mut ways = vec![None; size.element_product() as usize];
        let tiles = (0..size.y).flat_map(|y| (0..size.x).map(move |x| UVec2::new(x, y).as_ivec2()));
        let largest = tiles.map(|tile| flood(level, tile, &mut ways)).max_by_key(Vec::len);
        let middle = size.as_ivec2() / 2;
        let rally = largest.into_iter().flatten().min_by_key(|tile| tile.distance_squared(middle));

        ways.fill(None);
        let mut posts = flood(level, rally.expect("the level has open ground"), &mut ways);
        posts.truncate(most_posts);
        Self { size, posts: posts.into(), ways: ways.into() }
    }

    /// A place to start, chosen by three random numbers from 0 up to 1.
    pub fn post(&self, draws: Vec3) -> Vec3 {
        let tile = self.posts[(f64::from(draws.z) * self.posts.len() as f64) as usize];
        // The margin keeps rounding from tipping the point into the next tile.
        (tile.as_vec2() + 0.01 + draws.truncate() * 0.98).extend(0.0)
    }

    /// The middle of the next tile towards the rally point, from a point on the field.
    pub fn waypoint(&self, from: Vec3) -> Vec3 {
        let tile = from.truncate().as_ivec2();
        let way = self.ways[index(self.size, tile)].unwrap_or(Way::STAY);
        ((tile + way.offset()).as_vec2() + Vec2::splat(0.5)).extend(0.0)
    }
}

/// The open tiles without a way that connect to `start`, nearest first. Each gets its way back.
fn flood(level: &TileGrid, start: IVec2, ways: &mut [Option<Way>]) -> Vec<IVec2> {
    let mut claim = |tile, way| {
        let is_new =
            level.terrain(tile) == Terrain::Open && ways[index(level.size(), tile)].is_none();
        is_new.then(|| {
            ways[index(level.size(), tile)] = Some(way);
            tile
        })
    };
    let (mut reached, mut visited) = (Vec::from_iter(claim(start, Way::STAY)), 0);
    while let Some(&tile) = reached.get(visited) {
        reached.extend(Way::MOVES.into_iter().filter_map(|way| claim(tile - way.offset(), way)));
        visited += 1;
    }
    reached
}

fn index(size: UVec2, tile: IVec2) -> usize {
    tile.y as usize * size.x as usize + tile.x as usize
}
