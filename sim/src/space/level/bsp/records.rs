//! Decodes the lumps that are tables, and checks every index in them.
//!
//! ```text
//!            29    BSP2   the fields that are read, from the start of the record
//! plane      20    20     normal:3*f32 distance:f32
//! node       24    44     plane:i32 front:link back:link     a link below 0 is the leaf -1 - link
//! clip node   8    12     plane:i32 front:link back:link     a link below 0 is contents
//! leaf       28    44     contents:i32 vis_offset:i32
//! model      64    64     min:3*f32 max:3*f32 origin:3*f32 roots:4*i32 vis_leaves:i32
//! ```

use glam::Vec3;

use super::error::Flaw;
use super::file::{BspFile, Lump, Version};
use super::tree::{End, Link, Node, Plane};

/// Five times the largest released map that we know of.
const MOST_LEAVES: u64 = 1 << 22;
const SOLID: i32 = -2;
/// In a clip node, the links from here to -1 are contents.
const LOWEST_CONTENTS: i32 = -16;

/// What fills a part of a Quake map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Contents {
    /// Air, or something that only another engine knows.
    Empty,
    /// The only one that stops a line.
    Solid,
    /// Still or flowing.
    Water,
    /// A liquid that hurts.
    Slime,
    /// A liquid that hurts more.
    Lava,
    /// The inside of a sky brush.
    Sky,
}

impl Contents {
    fn from_code(code: i32) -> Option<Self> {
        Some(match code {
            0.. => return None,
            SOLID => Self::Solid,
            -3 | -14..=-9 => Self::Water,
            -4 => Self::Slime,
            -5 => Self::Lava,
            -6 => Self::Sky,
            _ => Self::Empty,
        })
    }
}

pub struct LeafRecord {
    pub contents: Contents,
    pub vis_offset: Option<u32>,
}

/// Model 0. The others are doors, lifts and the like.
pub struct WorldModel {
    pub bounds: [Vec3; 2],
    pub root: Link,
    /// Of hulls 1 and 2, unless the compiler left those out.
    pub clip_roots: Option<[Link; 2]>,
    /// The leaves from 1 to this have bits in the vis rows.
    pub vis_leaves: usize,
}

#[inline]
pub fn is_solid_clip(end: End) -> bool {
    Link(SOLID).end() == Some(end)
}

/// A record as little-endian words.
#[derive(Clone, Copy)]
struct Record<'a>(&'a [[u8; 4]]);

impl Record<'_> {
    fn int(self, word: usize) -> i32 {
        i32::from_le_bytes(self.0[word])
    }

    fn float(self, word: usize) -> f32 {
        f32::from_le_bytes(self.0[word])
    }

    fn vector(self, word: usize) -> Vec3 {
        Vec3::from_array(std::array::from_fn(|axis| self.float(word + axis)))
    }

    /// Large maps of version 29 use all 16 bits: a link is negative only if no node has its number.
    fn links(self, version: Version, nodes: usize) -> [Link; 2] {
        match version {
            Version::Bsp2 => [self.int(1), self.int(2)].map(Link),
            Version::V29 => [self.int(1) & 0xFFFF, self.int(1) >> 16 & 0xFFFF]
                .map(|link| Link(if (link as usize) < nodes { link } else { link - 0x1_0000 })),
        }
    }
}

fn table(file: &BspFile, lump: Lump, [v29, bsp2]: [usize; 2]) -> Result<Vec<Record<'_>>, Flaw> {
    let record = match file.version {
        Version::V29 => v29,
        Version::Bsp2 => bsp2,
    };
    let bytes = file.lump(lump);
    if !bytes.len().is_multiple_of(record) {
        return Err(Flaw::PartRecord { lump: lump.name(), length: bytes.len(), record });
    }
    Ok(bytes.chunks(record).map(|bytes| Record(bytes.as_chunks().0)).collect())
}

/// The record that refers to another, for errors.
#[derive(Clone, Copy)]
struct Owner(&'static str, usize);

impl Owner {
    fn index(self, target: &'static str, index: i64, count: usize) -> Result<usize, Flaw> {
        let Self(owner, number) = self;
        let found = usize::try_from(index).ok().filter(|&index| index < count);
        found.ok_or(Flaw::Dangling { owner, number, target, index, count })
    }

    fn check_link(self, link: Link, nodes: usize, leaves: usize) -> Result<(), Flaw> {
        match link.end() {
            Some(End(leaf)) => self.index("leaf", leaf.into(), leaves),
            None => self.index("node", link.0.into(), nodes),
        }
        .map(drop)
    }

    fn check_clip_link(self, Link(link): Link, clip_nodes: usize) -> Result<(), Flaw> {
        match link {
            LOWEST_CONTENTS..0 => Ok(()),
            0.. => self.index("clip node", link.into(), clip_nodes).map(drop),
            _ => Err(Flaw::Contents(self.0, self.1, link)),
        }
    }
}

pub fn planes(file: &BspFile) -> Result<Vec<Plane>, Flaw> {
    let decode = |(number, record): (usize, Record<'_>)| {
        let (normal, distance) = (record.vector(0), record.float(3));
        let is_finite = normal.is_finite() && distance.is_finite();
        is_finite.then_some(Plane { normal, distance }).ok_or(Flaw::NotFinite("plane", number))
    };
    table(file, Lump::Planes, [20, 20])?.into_iter().enumerate().map(decode).collect()
}

pub fn leaves(file: &BspFile) -> Result<Vec<LeafRecord>, Flaw> {
    let records = table(file, Lump::Leaves, [28, 44])?;
    Flaw::unless_at_most("leaves", records.len() as u64, MOST_LEAVES)?;
    if records.first().ok_or(Flaw::NoWorld(Lump::Leaves.name()))?.int(0) != SOLID {
        return Err(Flaw::OpenLeafZero);
    }
    let decode = |(number, record): (usize, Record<'_>)| {
        let code = record.int(0);
        let contents = Contents::from_code(code).ok_or(Flaw::Contents("leaf", number, code))?;
        // Only -1 means "none". Any other negative offset ends up far outside the lump.
        let vis_offset = Some(record.int(1)).filter(|&it| it != -1).map(i32::cast_unsigned);
        Ok(LeafRecord { contents, vis_offset })
    };
    records.into_iter().enumerate().map(decode).collect()
}

pub fn nodes(file: &BspFile, planes: &[Plane], leaves: usize) -> Result<Vec<Node>, Flaw> {
    let records = table(file, Lump::Nodes, [24, 44])?;
    let check = |owner: Owner, link| owner.check_link(link, records.len(), leaves);
    decode_nodes(file.version, ("node", &records), planes, check)
}

pub fn clip_nodes(file: &BspFile, planes: &[Plane]) -> Result<Vec<Node>, Flaw> {
    let records = table(file, Lump::ClipNodes, [8, 12])?;
    let check = |owner: Owner, link| owner.check_clip_link(link, records.len());
    decode_nodes(file.version, ("clip node", &records), planes, check)
}

fn decode_nodes(
    version: Version,
    (kind, records): (&'static str, &[Record<'_>]),
    planes: &[Plane],
    check: impl Fn(Owner, Link) -> Result<(), Flaw>,
) -> Result<Vec<Node>, Flaw> {
    let decode = |(number, record): (usize, &Record<'_>)| {
        let (owner, links) = (Owner(kind, number), record.links(version, records.len()));
        let plane = owner.index("plane", record.int(0).into(), planes.len())?;
        if (planes[plane].normal.length_squared() - 1.0).abs() > 0.01 {
            return Err(Flaw::NotUnit(plane));
        }
        links.into_iter().try_for_each(|link| check(owner, link))?;
        Ok(Node { plane: planes[plane], links })
    };
    records.iter().enumerate().map(decode).collect()
}

pub fn world_model(
    file: &BspFile,
    nodes: usize,
    clip_nodes: usize,
    leaves: usize,
) -> Result<WorldModel, Flaw> {
    let records = table(file, Lump::Models, [64, 64])?;
    let record = records.first().ok_or(Flaw::NoWorld(Lump::Models.name()))?;
    let (owner, [min, max]) = (Owner("model", 0), [0, 3].map(|word| record.vector(word)));
    if !(min.is_finite() && max.is_finite()) {
        return Err(Flaw::NotFinite("model", 0));
    }
    let [root, clip_roots @ ..] = [9, 10, 11].map(|word| Link(record.int(word)));
    owner.check_link(root, nodes, leaves)?;
    let clip_roots = (clip_nodes > 0).then_some(clip_roots);
    clip_roots.iter().flatten().try_for_each(|&root| owner.check_clip_link(root, clip_nodes))?;
    let found = record.int(13);
    let vis_leaves = usize::try_from(found).ok().filter(|&count| count < leaves);
    let vis_leaves = vis_leaves.ok_or(Flaw::VisLeaves { found, count: leaves - 1 })?;
    Ok(WorldModel { bounds: [min.min(max), min.max(max)], root, clip_roots, vis_leaves })
}
