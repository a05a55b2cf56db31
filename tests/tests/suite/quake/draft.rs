//! Writes map files.

use nextthink::prelude::*;
use nextthink::space::{BspError, QuakeLevel};

pub const EMPTY: i32 = -1;
pub const SOLID: i32 = -2;
pub const WATER: i32 = -3;
pub const SKY: i32 = -6;
pub const NO_ROW: i32 = -1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Version {
    V29,
    Bsp2,
}

pub const VERSIONS: [Version; 2] = [Version::V29, Version::Bsp2];

/// A plane's number, and the links to its front and back.
pub type Node = [i32; 3];

/// The link to a leaf.
pub fn leaf(number: i32) -> i32 {
    -1 - number
}

#[derive(Clone, Default)]
pub struct Draft {
    pub entities: Vec<u8>,
    pub planes: Vec<(Vec3, f32)>,
    pub nodes: Vec<Node>,
    pub clip_nodes: Vec<Node>,
    /// Contents, and the offset of a vis row.
    pub leaves: Vec<[i32; 2]>,
    pub vis: Vec<u8>,
    pub roots: [i32; 3],
    pub vis_leaves: i32,
}

impl Draft {
    /// A floor at z = 0 between walls at x = 0 and x = 400, with four leaves of 100 along x. Each
    /// sees itself and its neighbours. The second is water and the fourth sky.
    pub fn corridor() -> Self {
        let mut planes = vec![(Vec3::Z, 0.0)];
        planes.extend([0.0, 400.0, 200.0, 100.0, 300.0].map(|x| (Vec3::X, x)));
        let nodes = vec![
            [0, 1, leaf(0)],
            [1, 2, leaf(0)],
            [2, leaf(0), 3],
            [3, 5, 4],
            [4, leaf(2), leaf(1)],
            [5, leaf(4), leaf(3)],
        ];
        let mut clip_nodes = Vec::new();
        for side in [16.0, 32.0] {
            let (plane, node) = (planes.len() as i32, clip_nodes.len() as i32);
            planes.extend([(Vec3::Z, 24.0), (Vec3::X, side), (Vec3::X, 400.0 - side)]);
            clip_nodes.extend([
                [plane, node + 1, SOLID],
                [plane + 1, node + 2, SOLID],
                [plane + 2, SOLID, EMPTY],
            ]);
        }
        Self {
            entities: b"{\n\"classname\" \"info_player_start\"\n\"origin\" \"50 0 24\"\n}\n\0"
                .into(),
            planes,
            nodes,
            clip_nodes,
            leaves: vec![[SOLID, NO_ROW], [EMPTY, 0], [WATER, 1], [EMPTY, 2], [SKY, 3]],
            vis: vec![0b0011, 0b0111, 0b1110, 0b1100],
            roots: [0, 0, 3],
            vis_leaves: 4,
        }
    }

    /// Open leaves without rows, leaf `k + 1` from x = `k` to `k + 1`, in a balanced tree.
    pub fn slabs(count: i32) -> Self {
        let mut draft =
            Self { leaves: vec![[SOLID, NO_ROW]], vis_leaves: count, ..Self::default() };
        draft.leaves.extend((0..count).map(|_| [EMPTY, NO_ROW]));
        draft.roots[0] = draft.split(0, count);
        draft
    }

    fn split(&mut self, from: i32, to: i32) -> i32 {
        if to - from == 1 {
            return leaf(to);
        }
        let middle = from.midpoint(to);
        let [front, back] = [self.split(middle, to), self.split(from, middle)];
        self.planes.push((Vec3::X, middle as f32));
        self.nodes.push([self.planes.len() as i32 - 1, front, back]);
        self.nodes.len() as i32 - 1
    }

    /// Packs a row with these bits, and gives its offset.
    pub fn add_row(&mut self, clusters: impl IntoIterator<Item = usize>) -> i32 {
        let mut row = vec![0u8; (self.vis_leaves as usize).div_ceil(8)];
        clusters.into_iter().for_each(|it| row[it / 8] |= 1 << (it % 8));
        let offset = self.vis.len() as i32;
        for run in row.chunk_by(|&a, &b| a == 0 && b == 0).flat_map(|run| run.chunks(255)) {
            self.vis.push(run[0]);
            self.vis.extend((run[0] == 0).then_some(run.len() as u8));
        }
        offset
    }

    pub fn load(&self, version: Version) -> Result<QuakeLevel, BspError> {
        QuakeLevel::from_bytes(&self.bytes(version))
    }

    pub fn bytes(&self, version: Version) -> Vec<u8> {
        let (magic, link_size, [node_size, clip_size, leaf_size]) = match version {
            Version::V29 => (29i32.to_le_bytes(), 2, [24, 8, 28]),
            Version::Bsp2 => (*b"BSP2", 4, [44, 12, 44]),
        };
        let record = |words: &[i32], size: usize| {
            let bytes = words.iter().flat_map(|word| word.to_le_bytes());
            Vec::from_iter(bytes.chain(std::iter::repeat(0)).take(size))
        };
        let node = |&[plane, front, back]: &Node, size: usize| {
            [
                record(&[plane], 4),
                record(&[front], link_size),
                record(&[back], link_size),
                vec![0; size - 4 - 2 * link_size],
            ]
            .concat()
        };
        let word = |float: f32| float.to_bits().cast_signed();
        let plane = |&(normal, distance): &(Vec3, f32)| {
            record(&normal.extend(distance).to_array().map(word), 20)
        };
        let bounds = [0.0, -64.0, 0.0, 400.0, 64.0, 128.0, 0.0, 0.0, 0.0].map(word);

        let mut lumps: [Vec<u8>; 15] = Default::default();
        lumps[0] = self.entities.clone();
        lumps[1] = self.planes.iter().flat_map(plane).collect();
        lumps[4] = self.vis.clone();
        lumps[5] = self.nodes.iter().flat_map(|it| node(it, node_size)).collect();
        lumps[9] = self.clip_nodes.iter().flat_map(|it| node(it, clip_size)).collect();
        lumps[10] = self.leaves.iter().flat_map(|it| record(it, leaf_size)).collect();
        lumps[14] = record(&[&bounds[..], &self.roots, &[0, self.vis_leaves]].concat(), 64);
        // Last to first, since nothing says that lumps come in order.
        let mut file = record(&[i32::from_le_bytes(magic)], 124);
        for (number, lump) in lumps.iter().enumerate().rev() {
            let entry = record(&[file.len() as i32, lump.len() as i32], 8);
            file[4 + 8 * number..][..8].copy_from_slice(&entry);
            file.extend(lump);
        }
        file
    }
}

/// The corridor in both versions.
pub fn corridors() -> [QuakeLevel; 2] {
    VERSIONS.map(|version| Draft::corridor().load(version).unwrap())
}

pub fn at(x: f32, z: f32) -> Vec3 {
    Vec3::new(x, 0.0, z)
}
