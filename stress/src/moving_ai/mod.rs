//! Reads the grid maps of the Moving AI Lab's pathfinding benchmarks.
//!
//! Four header lines (`type octile`, `height H`, `width W`, `map`) are followed by H rows of W
//! cells. The first row is y = 0. Line ends, a byte-order mark, trailing spaces, blank lines at the
//! end and the header's letter case make no difference.

mod error;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use nextthink::glam::UVec2;
use nextthink::space::{Terrain, TileGrid};

pub use error::MapError;
use error::{Cause, Excerpt, Flaw};

const HEADER_LINES: usize = 4;
/// The largest map, with room for its line ends and header.
const MOST_BYTES: u64 = (TileGrid::MAX_SIDE as u64 + 16).pow(2);

/// Reads a map, which is sure to have some open ground.
pub fn load(path: &Path) -> Result<TileGrid, MapError> {
    let bytes = read(path).map_err(|cause| MapError::Unreadable { path: path.into(), cause })?;
    parse(&bytes).map_err(|flaw| MapError::Malformed { path: path.into(), flaw })
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let length = File::open(path)?.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
    if length as u64 > MOST_BYTES { Err(ErrorKind::FileTooLarge.into()) } else { Ok(bytes) }
}

fn parse(bytes: &[u8]) -> Result<TileGrid, Flaw> {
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

fn parse_header([kind, height, width, map]: [Option<&str>; HEADER_LINES]) -> Result<UVec2, Flaw> {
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
