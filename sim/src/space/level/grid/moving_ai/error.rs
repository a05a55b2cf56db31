//! What can be wrong with a map file.

use std::fmt;

use super::super::TileGrid;

/// Why a Moving AI map could not be read.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct MovingAiError {
    /// Counted from 1.
    line: usize,
    cause: Cause,
}

#[derive(Debug, thiserror::Error)]
pub enum Cause {
    #[error("expected `{expected}` in the header, found {found}")]
    Header { expected: &'static str, found: Excerpt },
    #[error("expected `{name}` and a number from 1 to {}, found {found}", TileGrid::MAX_SIDE)]
    Side { name: &'static str, found: Excerpt },
    #[error("the row has {found} cells, but the header says width {width}")]
    RowLength { found: usize, width: usize },
    #[error("the file ends after {found} of the {height} rows that the header promises")]
    MissingRows { found: usize, height: usize },
    #[error("there is more after the last row; the header says height {height}")]
    ExtraRow { height: usize },
    #[error("unknown cell {cell:?} in column {column}; expected one of . G S W T @ O")]
    Cell { cell: char, column: usize },
    #[error("no row has any open ground (. G or S)")]
    NoOpenGround,
}

impl Cause {
    pub fn at(self, line: usize) -> MovingAiError {
        MovingAiError { line, cause: self }
    }
}

/// The start of a line, fit to print even from a binary file.
#[derive(Debug)]
pub struct Excerpt(Option<String>);

impl Excerpt {
    const MOST_CHARS: usize = 32;

    pub fn of(line: Option<&str>) -> Self {
        Self(line.map(|line| match line.char_indices().nth(Self::MOST_CHARS) {
            Some((end, _)) => format!("{}...", &line[..end]),
            None => line.to_owned(),
        }))
    }
}

impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Some(text) => write!(f, "{text:?}"),
            None => f.write_str("the end of the file"),
        }
    }
}
