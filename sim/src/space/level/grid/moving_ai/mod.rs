//! Reads the grid maps of the Moving AI Lab's pathfinding benchmarks.

mod error;
#[cfg(test)]
mod tests;

use glam::UVec2;

pub use self::error::MovingAiError;
use self::error::{Cause, Excerpt};
use super::{Terrain, TileGrid};

const HEADER_LINES: usize = 4;

impl TileGrid {
    /// Reads a `.map` file of the Moving AI Lab's pathfinding benchmarks, which must have some open
    /// ground.
    ///
    /// Four header lines (`type octile`, `height H`, `width W`, `map`) are followed by H rows of W
    /// cells, from y = 0. `.`, `G` and `S` are open, `W` is water, and `T`, `@` and `O` are wall. Line
    /// ends, a byte-order mark, trailing spaces, blank lines at the end and the header's letter case
    /// make no difference.
    pub fn from_moving_ai(bytes: &[u8]) -> Result<Self, MovingAiError> {
        parse(bytes)
    }
}

fn parse(bytes: &[u8]) -> Result<TileGrid, MovingAiError> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let mut lines = text.trim_end().lines().map(str::trim_end);
    let size = parse_header(std::array::from_fn(|_| lines.next()))?;
    let (width, height) = (size.x as usize, size.y as usize);

    // It grows with the rows that are there, whatever the header claims.
    let mut tiles = Vec::new();
    let first_row = HEADER_LINES + 1;
    for y in 0..height {
        let row = lines.next().ok_or(Cause::MissingRows { found: y, height });
        row.and_then(|row| parse_row(row, width, &mut tiles))
            .map_err(|cause| cause.at(first_row + y))?;
    }
    if let Some(blank_lines) = lines.position(|line| !line.is_empty()) {
        return Err(Cause::ExtraRow { height }.at(first_row + height + blank_lines));
    }
    if !tiles.contains(&Terrain::Open) {
        return Err(Cause::NoOpenGround.at(first_row));
    }
    Ok(TileGrid::new(size, tiles).expect("the sides and every row have been checked"))
}

fn parse_header(
    [kind, height, width, map]: [Option<&str>; HEADER_LINES],
) -> Result<UVec2, MovingAiError> {
    parse_words(kind, "type octile").map_err(|cause| cause.at(1))?;
    let height = parse_side(height, "height").map_err(|cause| cause.at(2))?;
    let width = parse_side(width, "width").map_err(|cause| cause.at(3))?;
    parse_words(map, "map").map_err(|cause| cause.at(4))?;
    Ok(UVec2::new(width, height))
}

fn parse_words(line: Option<&str>, expected: &'static str) -> Result<(), Cause> {
    let words = line.unwrap_or_default().split_whitespace().map(str::to_ascii_lowercase);
    if words.eq(expected.split(' ')) {
        Ok(())
    } else {
        Err(Cause::Header { expected, found: Excerpt::of(line) })
    }
}

fn parse_side(line: Option<&str>, name: &'static str) -> Result<u32, Cause> {
    line.and_then(|line| line.trim_start().split_once(char::is_whitespace))
        .filter(|(word, _)| word.eq_ignore_ascii_case(name))
        .and_then(|(_, number)| number.trim_start().parse().ok())
        .filter(|side| (1..=TileGrid::MAX_SIDE).contains(side))
        .ok_or_else(|| Cause::Side { name, found: Excerpt::of(line) })
}

fn parse_row(row: &str, width: usize, tiles: &mut Vec<Terrain>) -> Result<(), Cause> {
    for (column, cell) in (1..).zip(row.chars()) {
        tiles.push(match cell {
            '.' | 'G' | 'S' => Terrain::Open,
            'W' => Terrain::Water,
            'T' | '@' | 'O' => Terrain::Wall,
            _ => return Err(Cause::Cell { cell, column }),
        });
    }
    // Every known cell is one byte.
    if row.len() == width { Ok(()) } else { Err(Cause::RowLength { found: row.len(), width }) }
}
