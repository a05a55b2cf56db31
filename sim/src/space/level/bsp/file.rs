//! The container: a version, and fifteen runs of bytes called lumps.

use std::sync::Arc;

use super::error::Flaw;
use crate::StateHasher;

const LUMP_NAMES: [&str; 15] = [
    "entities",
    "planes",
    "textures",
    "vertices",
    "visibility",
    "nodes",
    "texture info",
    "faces",
    "lighting",
    "clip nodes",
    "leaves",
    "leaf faces",
    "edges",
    "face edges",
    "models",
];
/// The version, and then an offset and a length for each lump.
const HEADER_BYTES: usize = 4 + 8 * LUMP_NAMES.len();

/// The lumps that a server needs, by their place in the header.
#[derive(Clone, Copy)]
pub enum Lump {
    Entities = 0,
    Planes = 1,
    Visibility = 4,
    Nodes = 5,
    ClipNodes = 9,
    Leaves = 10,
    Models = 14,
}

impl Lump {
    const ALL: [Self; 7] = {
        use Lump::*;
        [Entities, Planes, Visibility, Nodes, ClipNodes, Leaves, Models]
    };

    pub fn name(self) -> &'static str {
        LUMP_NAMES[self as usize]
    }
}

#[derive(Clone, Copy)]
pub enum Version {
    /// Links between nodes have 16 bits.
    V29,
    /// They have 32.
    Bsp2,
}

impl Version {
    fn magic(self) -> [u8; 4] {
        match self {
            Self::V29 => 29u32.to_le_bytes(),
            Self::Bsp2 => *b"BSP2",
        }
    }
}

/// A map without what is only drawn: those lumps are empty.
pub struct BspFile {
    pub version: Version,
    lumps: [Arc<[u8]>; LUMP_NAMES.len()],
}

impl BspFile {
    /// Bytes outside the lumps, such as a BSPX trailer, are ignored.
    pub fn read(bytes: &[u8]) -> Result<Self, Flaw> {
        let size = bytes.len();
        let magic = *bytes.first_chunk().ok_or(Flaw::NoHeader(size))?;
        let version = [Version::V29, Version::Bsp2].into_iter().find(|it| it.magic() == magic);
        let version = version.ok_or(Flaw::Version(magic))?;
        let (words, _) = bytes.get(4..HEADER_BYTES).ok_or(Flaw::NoHeader(size))?.as_chunks();

        let mut runs = [&bytes[..0]; LUMP_NAMES.len()];
        for ((run, lump), entry) in runs.iter_mut().zip(LUMP_NAMES).zip(words.chunks(2)) {
            let [offset, length] = [entry[0], entry[1]].map(i32::from_le_bytes);
            let find = || bytes.get(offset.try_into().ok()?..)?.get(..length.try_into().ok()?);
            // An empty lump may be anywhere.
            if length != 0 {
                *run = find().ok_or(Flaw::LumpOutside { lump, offset, length, size })?;
            }
        }
        let mut file = Self { version, lumps: Default::default() };
        for lump in Lump::ALL {
            file.lumps[lump as usize] = runs[lump as usize].into();
        }
        // Lumps may overlap, and so add up to more than a header can address.
        let kept = file.lumps.iter().map(|lump| lump.len() as u64).sum();
        Flaw::unless_at_most("bytes that a server needs", kept, 1 << 30)?;
        Ok(file)
    }

    pub fn lump(&self, lump: Lump) -> &Arc<[u8]> {
        &self.lumps[lump as usize]
    }

    pub fn hash(&self) -> u64 {
        let mut hasher = StateHasher::default();
        hasher.add_bytes(&self.version.magic());
        self.lumps.iter().for_each(|lump| hasher.add_bytes(lump));
        hasher.finish().expect("bytes have a hash")
    }

    /// A file that reads back as this one.
    #[cfg(feature = "save")]
    pub fn to_bytes(&self) -> Vec<u8> {
        let (mut bytes, mut offset) = (self.version.magic().to_vec(), HEADER_BYTES);
        for lump in &self.lumps {
            bytes.extend([offset, lump.len()].into_iter().flat_map(|it| (it as u32).to_le_bytes()));
            offset += lump.len();
        }
        self.lumps.iter().for_each(|lump| bytes.extend_from_slice(lump));
        bytes
    }
}
