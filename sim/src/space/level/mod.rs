//! The geometry that entities move through, and what can be seen and heard from where.

#[cfg(feature = "bsp")]
pub(super) mod bsp;
mod grid;

use glam::Vec3;
#[cfg(feature = "moving-ai")]
pub use grid::MovingAiError;
pub use grid::{GridError, Terrain, TileGrid};
use nextthink_core::{Resource, WorldState};

use super::shape::Shape;

/// A level's geometry and visibility, which searches and traces consult. Implement it on a resource
/// to bring an engine's own, and name that with [`Builder::level`](crate::Builder::level).
///
/// Answers must depend on the arguments and `self` alone. The library passes only finite points and
/// sound shapes.
pub trait Level: Send + Sync {
    /// The cluster that holds `point`. `None` in solid, from where everything counts as visible.
    fn cluster_at(&self, point: Vec3) -> Option<Cluster>;

    /// Whether `test` passes for any cluster that the box from `min` to `max` touches. The box may
    /// be a single point, or reach to infinity.
    fn any_cluster_in(&self, min: Vec3, max: Vec3, test: &mut dyn FnMut(Cluster) -> bool) -> bool;

    /// The potentially visible set: every cluster that can be seen from some point of `from`.
    fn pvs(&self, from: Cluster) -> ClusterSet<'_>;

    /// The potentially hearable set, which is usually all that is visible from the visible set.
    fn phs(&self, from: Cluster) -> ClusterSet<'_>;

    /// Where `shape` first runs into solid as its position goes from `start` to `end`.
    fn trace(&self, start: Vec3, end: Vec3, shape: &Shape) -> Option<Impact>;

    /// Whether nothing solid is on the line from `a` to `b`.
    fn line_of_sight(&self, a: Vec3, b: Vec3) -> bool {
        self.trace(a, b, &Shape::POINT).is_none()
    }
}

/// A part of a level that has one visible set, such as a leaf of a BSP tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cluster(pub u32);

/// A set of a level's clusters.
#[derive(Clone, Copy, Debug)]
pub enum ClusterSet<'a> {
    /// Every cluster, and whatever is in none.
    All,
    /// Cluster `k` is bit `k % 8` of byte `k / 8`. Those past the end are left out.
    Bits(&'a [u8]),
}

impl ClusterSet<'_> {
    /// Whether the set has `cluster`.
    #[inline]
    pub fn contains(&self, Cluster(number): Cluster) -> bool {
        match self {
            Self::All => true,
            Self::Bits(bits) => {
                bits.get(number as usize / 8).is_some_and(|byte| byte >> (number % 8) & 1 == 1)
            }
        }
    }
}

/// How a trace meets a level.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Impact {
    /// It begins in solid.
    Inside,
    /// It enters solid on its way.
    Enters {
        /// How far along, from 0 to 1.
        fraction: f32,
        /// Of unit length, and out of the solid.
        normal: Vec3,
    },
}

/// The level of a world that has none: nothing is solid, and all is one cluster.
#[derive(Clone, Copy, Debug)]
pub struct OpenSpace;

impl Level for OpenSpace {
    fn cluster_at(&self, _: Vec3) -> Option<Cluster> {
        Some(Cluster(0))
    }

    fn any_cluster_in(&self, _: Vec3, _: Vec3, test: &mut dyn FnMut(Cluster) -> bool) -> bool {
        test(Cluster(0))
    }

    fn pvs(&self, _: Cluster) -> ClusterSet<'_> {
        ClusterSet::All
    }

    fn phs(&self, _: Cluster) -> ClusterSet<'_> {
        ClusterSet::All
    }

    fn trace(&self, _: Vec3, _: Vec3, _: &Shape) -> Option<Impact> {
        None
    }
}

/// Says which resource is the level. It belongs to the program, so it is not state.
#[derive(Clone, Copy)]
pub struct LevelFinder(fn(&WorldState) -> Option<&dyn Level>);

impl LevelFinder {
    pub fn of<L: Level + Resource>() -> Self {
        Self(resource::<L>)
    }

    /// The host's own level, or else one of the library's.
    #[inline]
    pub fn find(self, world: &WorldState) -> &dyn Level {
        self.0(world).or_else(|| built_in(world)).unwrap_or(&OpenSpace)
    }
}

impl Default for LevelFinder {
    fn default() -> Self {
        Self(|_| None)
    }
}

fn built_in(world: &WorldState) -> Option<&dyn Level> {
    #[cfg(feature = "bsp")]
    if let Some(level) = resource::<bsp::QuakeLevel>(world) {
        return Some(level);
    }
    resource::<TileGrid>(world)
}

fn resource<L: Level + Resource>(world: &WorldState) -> Option<&dyn Level> {
    Some(world.resource::<L>()?)
}
