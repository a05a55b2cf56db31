//! Why a map is refused.

/// Why a [`QuakeLevel`](super::QuakeLevel) could not be read. Its text names the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(transparent)]
pub struct BspError(#[from] Flaw);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error("the map is truncated: it has {0} bytes, and the header alone takes 124")]
    NoHeader(usize),
    #[error("this is not a Quake map of version 29 or BSP2: it starts with \"{}\"", .0.escape_ascii())]
    Version([u8; 4]),
    #[error(
        "the {lump} lump, of {length} bytes at offset {offset}, is outside the file's {size} \
         bytes: the map is truncated or its header is damaged"
    )]
    LumpOutside { lump: &'static str, offset: i32, length: i32, size: usize },
    #[error("the {lump} lump has {length} bytes, which is not a multiple of its records' {record}")]
    PartRecord { lump: &'static str, length: usize, record: usize },
    #[error("the {0} lump is empty, so the map has no world")]
    NoWorld(&'static str),
    #[error("the map has {found} {what}; the limit is {most}")]
    TooMany { what: &'static str, found: u64, most: u64 },
    #[error("{0} {1} has a number that is NaN or infinite")]
    NotFinite(&'static str, usize),
    #[error("the normal of plane {0} is not of unit length")]
    NotUnit(usize),
    #[error("{owner} {number} refers to {target} {index}, but the map has only {count}")]
    Dangling { owner: &'static str, number: usize, target: &'static str, index: i64, count: usize },
    #[error("{0} {1} has the contents {2}, which mean nothing")]
    Contents(&'static str, usize, i32),
    #[error("leaf 0 is not solid")]
    OpenLeafZero,
    #[error("the world claims {found} leaves with vis rows, but the map has only {count} for that")]
    VisLeaves { found: i32, count: usize },
    #[error("hull {hull} has a cycle: its node {node} is below itself")]
    Cycle { hull: u8, node: usize },
    #[error("hull {hull} is more than {most} nodes deep")]
    TooDeep { hull: u8, most: usize },
    #[error("hull {hull} shares subtrees so often that it unfolds to more than {most} nodes")]
    Unfolds { hull: u8, most: u64 },
    #[error("the vis row of leaf {leaf}, at offset {offset}, {what}")]
    VisRow { leaf: usize, offset: u32, what: &'static str },
    #[error("line {line} of the entities lump: {what}")]
    Entities { line: usize, what: &'static str },
}

impl Flaw {
    pub fn unless_at_most(what: &'static str, found: u64, most: u64) -> Result<(), Self> {
        if found <= most { Ok(()) } else { Err(Self::TooMany { what, found, most }) }
    }
}
