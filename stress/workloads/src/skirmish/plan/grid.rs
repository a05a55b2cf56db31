//! The floor plan of a tile map, with its first row at the top as in the file.

use nextthink::glam::Vec2;
use nextthink::space::{Terrain, TileGrid};

use super::canvas::{BACKGROUND, Canvas, FLOOR, WATER};

/// In tiles.
pub const SOLDIER_WIDTH: f32 = 0.8;
const MOST_PIXELS_A_SIDE: f32 = 2048.0;
const MOST_PIXELS_A_TILE: f32 = 16.0;

pub fn draw(level: &TileGrid) -> Canvas {
    let size = level.size().as_vec2();
    let fit = (MOST_PIXELS_A_SIDE / size.max_element()).min(MOST_PIXELS_A_TILE);
    // A whole number keeps all tiles the same size.
    let mut canvas = Canvas::new(Vec2::ZERO, size, if fit < 1.0 { fit } else { fit.floor() });
    canvas.fill(canvas.points().map(|point| match level.terrain(point.as_ivec2()) {
        Terrain::Open => FLOOR,
        Terrain::Water => WATER,
        Terrain::Wall => BACKGROUND,
    }));
    canvas
}
