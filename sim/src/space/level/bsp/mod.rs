//! A compiled Quake map as a level.

mod entities;
mod error;
mod file;
mod hull;
mod records;
#[cfg(feature = "save")]
mod saving;
mod tree;
mod validate;
mod visibility;

use std::sync::Arc;

pub use entities::SpawnPoint;
pub use error::BspError;
use glam::Vec3;
pub use hull::Hull;
pub use records::Contents;

use super::{Cluster, ClusterSet, Impact, Level};
use crate::space::Shape;
use crate::{Resource, StateHash, StateHasher};
use file::{BspFile, Lump};
use records::{LeafRecord, WorldModel};
use tree::{End, Link, Node, Tree};
use visibility::Visibility;

/// The world of a Quake map, version 29 or BSP2, in Quake's units with z up. Clones share it.
///
/// Doors, lifts and other brush entities are not part of it. Sky and liquids do not stop a line.
/// A trace stops [`MARGIN`](Self::MARGIN) short of what it hits, and **sweeps only the three
/// [`Hull`]s**: see [`swept_as`](Self::swept_as) for any other shape.
///
/// ```no_run
/// use nextthink::prelude::*;
/// use nextthink::space::QuakeLevel;
///
/// let level = QuakeLevel::from_bytes(&std::fs::read("e1m1.bsp")?)?;
/// let start = level.spawn_points()[0].position;
/// let mut world = World::new();
/// world.insert_resource(level);
///
/// let sim = Simulation::builder().world(world).build()?;
/// let floor = sim.snapshot().trace(start, start - Vec3::Z * 1000.0).first();
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Resource, Clone)]
#[nextthink(name = "nextthink::QuakeLevel", serde)]
pub struct QuakeLevel {
    map: Arc<Map>,
}

struct Map {
    /// What a save holds, and what `hash` is of.
    #[cfg(feature = "save")]
    file: BspFile,
    hash: u64,
    world: WorldModel,
    /// Their trees end in leaves.
    nodes: Vec<Node>,
    /// Their trees end in contents.
    clip_nodes: Vec<Node>,
    leaves: Vec<LeafRecord>,
    visibility: Visibility,
    spawn_points: Vec<SpawnPoint>,
}

/// A convex part of a [`QuakeLevel`], by its place in the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Leaf(pub u32);

impl Leaf {
    /// The leaf that all solid shares.
    pub const SOLID: Self = Self(0);

    /// Leaf `k + 1` is cluster `k`. The solid leaf has none.
    #[inline]
    pub fn cluster(self) -> Option<Cluster> {
        self.0.checked_sub(1).map(Cluster)
    }
}

impl QuakeLevel {
    /// How far from a surface a trace stops, as in Quake, so that rounding does not make the next
    /// one start in solid.
    pub const MARGIN: f32 = tree::MARGIN;

    /// Reads and checks the contents of a `.bsp` file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, BspError> {
        let file = BspFile::read(bytes)?;
        let planes = records::planes(&file)?;
        let leaves = records::leaves(&file)?;
        let nodes = records::nodes(&file, &planes, leaves.len())?;
        let clip_nodes = records::clip_nodes(&file, &planes)?;
        let world = records::world_model(&file, nodes.len(), clip_nodes.len(), leaves.len())?;

        let End(last_leaf) = validate::tree(&nodes, world.root, Hull::Point)?;
        for (root, hull) in world.clip_roots.into_iter().flatten().zip([Hull::Player, Hull::Large])
        {
            validate::tree(&clip_nodes, root, hull)?;
        }
        let rows = leaves[1..=world.vis_leaves].iter().map(|leaf| leaf.vis_offset);
        let lump = file.lump(Lump::Visibility).clone();
        let map = Map {
            visibility: Visibility::new(lump, rows, last_leaf as usize, leaves.len())?,
            spawn_points: entities::spawn_points(file.lump(Lump::Entities))?,
            hash: file.hash(),
            #[cfg(feature = "save")]
            file,
            world,
            nodes,
            clip_nodes,
            leaves,
        };
        Ok(Self { map: Arc::new(map) })
    }

    /// The lowest and highest corners of the world, as the map states them.
    pub fn bounds(&self) -> [Vec3; 2] {
        self.map.world.bounds
    }

    /// The entities whose class starts with `info_player_`, in the map's order.
    pub fn spawn_points(&self) -> &[SpawnPoint] {
        &self.map.spawn_points
    }

    /// The leaf that holds `point`. One on a surface is in the open, and one that is not finite is
    /// in solid.
    #[inline]
    pub fn leaf_at(&self, point: Vec3) -> Leaf {
        if !point.is_finite() {
            return Leaf::SOLID;
        }
        Leaf(self.leaf_tree().end_at(point, |end| self.is_solid_leaf(end)).0)
    }

    /// What fills the [leaf at](Self::leaf_at) `point`.
    #[inline]
    pub fn contents_at(&self, point: Vec3) -> Contents {
        self.map.leaves[self.leaf_at(point).0 as usize].contents
    }

    /// The box that a trace really moves through this level in place of `shape`.
    ///
    /// As in Quake, a shape under 3 units wide counts as a point, one up to 32 as [`Hull::Player`]
    /// and any wider as [`Hull::Large`], whatever its height. The hull's lowest corner is put at
    /// the shape's. In a map that was compiled without clip hulls, every shape is the point at its
    /// position.
    pub fn swept_as(&self, shape: &Shape) -> Shape {
        let (hull, _, offset) = self.stand_in(shape);
        let [min, max] = hull.shape().bounds().map(|corner| corner + offset);
        Shape::Box { min, max }
    }

    /// Makes every PVS and PHS row now, so that no query allocates. Loading does so unless the map
    /// is large; rows are otherwise made when first asked for.
    pub fn unpack_visibility(&self) {
        self.map.visibility.unpack_all();
    }

    /// The hull for `shape`, its tree, and where its origin is from the shape's position.
    #[inline]
    fn stand_in(&self, shape: &Shape) -> (Hull, Tree<'_>, Vec3) {
        let clip_tree = |root: Link| Tree { nodes: &self.map.clip_nodes, root };
        let (hull, offset) = Hull::nearest_to(shape);
        match (hull, self.map.world.clip_roots) {
            (_, None) => (Hull::Point, self.leaf_tree(), Vec3::ZERO),
            (Hull::Point, _) => (hull, self.leaf_tree(), offset),
            (Hull::Player, Some([root, _])) | (Hull::Large, Some([_, root])) => {
                (hull, clip_tree(root), offset)
            }
        }
    }

    #[inline]
    fn leaf_tree(&self) -> Tree<'_> {
        Tree { nodes: &self.map.nodes, root: self.map.world.root }
    }

    #[inline]
    fn is_solid_leaf(&self, End(leaf): End) -> bool {
        self.map.leaves[leaf as usize].contents == Contents::Solid
    }

    #[inline]
    fn cluster_of(&self, end: End) -> Option<Cluster> {
        Leaf(end.0).cluster().filter(|_| !self.is_solid_leaf(end))
    }
}

impl Level for QuakeLevel {
    fn cluster_at(&self, point: Vec3) -> Option<Cluster> {
        self.cluster_of(End(self.leaf_at(point).0))
    }

    fn any_cluster_in(&self, min: Vec3, max: Vec3, test: &mut dyn FnMut(Cluster) -> bool) -> bool {
        self.leaf_tree().any_end_in(min, max, |end| self.cluster_of(end).is_some_and(&mut *test))
    }

    fn pvs(&self, from: Cluster) -> ClusterSet<'_> {
        self.map.visibility.pvs(from)
    }

    fn phs(&self, from: Cluster) -> ClusterSet<'_> {
        self.map.visibility.phs(from)
    }

    fn trace(&self, start: Vec3, end: Vec3, shape: &Shape) -> Option<Impact> {
        let (hull, tree, offset) = self.stand_in(shape);
        let line = [start, end].map(|point| point.as_dvec3() + offset.as_dvec3());
        match hull {
            _ if !(line[0].is_finite() && line[1].is_finite()) => None,
            Hull::Point => tree.trace(line, |end| self.is_solid_leaf(end)),
            Hull::Player | Hull::Large => tree.trace(line, records::is_solid_clip),
        }
    }
}

impl StateHash for Map {
    fn hash_state(&self, hasher: &mut StateHasher) {
        hasher.add(&self.hash);
    }
}

impl std::fmt::Debug for QuakeLevel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "QuakeLevel({} leaves, {:016x})", self.map.leaves.len(), self.map.hash)
    }
}
