//! The index of one group: a k-d tree whose leaves are tiles.
//!
//! Splits decide which tile a point joins. Points may then drift across them, so searches go by
//! how far the points on each side really reach.

use std::sync::Arc;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x4};
use glam::Vec3;
use nextthink_core::engine::{ChunkId, Counted};

use super::bounds::{Area, Bounds};
use super::cells::{Cells, padded};
use super::components::Layer;
use super::glance::{Aim, Glance};
use super::shape::{Reach, Size};
use super::tile::{Tile, Visit};

/// A fork or a leaf.
#[derive(Clone, Copy)]
pub struct Link(u32);

impl Link {
    const LEAF: u32 = 1 << 31;

    pub fn to_leaf(index: usize) -> Self {
        Self(Self::LEAF | index as u32)
    }

    pub fn to_fork(index: usize) -> Self {
        Self(index as u32)
    }

    #[inline]
    pub fn node(self) -> Node {
        let index = (self.0 & !Self::LEAF) as usize;
        if self.0 & Self::LEAF == 0 { Node::Fork(index) } else { Node::Leaf(index) }
    }
}

pub enum Node {
    Fork(usize),
    Leaf(usize),
}

/// Coordinates below `split` join the first child.
#[derive(Clone, Copy)]
pub struct Fork {
    pub split: f32,
    pub axis: u8,
    pub children: [Link; 2],
    /// The highest coordinate of the first child, and the lowest of the second.
    pub edges: [f32; 2],
}

#[derive(Clone)]
pub struct Leaf {
    pub tile: Counted<Tile>,
    /// No other tile has a point inside this.
    clearing: [[f32; 4]; 2],
    /// Where the points are.
    pub bounds: Bounds,
    /// Where new points come from.
    pub region: Bounds,
    pub len: usize,
    /// A chunk that has some of the entities.
    pub near: ChunkId,
}

impl Leaf {
    pub fn new(tile: Counted<Tile>, bounds: Bounds, region: Bounds) -> Self {
        let mut leaf = Self {
            tile,
            clearing: Default::default(),
            bounds,
            region,
            len: 0,
            near: ChunkId::default(),
        };
        leaf.describe(bounds);
        leaf
    }

    /// The tree rules leaves out along one axis at a time, which lets most through from afar.
    #[inline(always)]
    pub fn may_have(&self, area: &Area, limit: f32) -> bool {
        let [nearest, furthest] = self.bounds.squared_distances_from(area.center);
        (nearest <= limit) & (furthest >= area.floor) & self.bounds.meets(&area.within)
    }

    #[inline(always)]
    fn search<S: Simd>(&self, simd: S, area: &Area, limit: &mut f32, visit: Visit<'_>) {
        if self.may_have(area, *limit) {
            self.tile.search(simd, area, limit, visit);
        }
    }

    /// Notes what the tile now holds.
    pub fn describe(&mut self, bounds: Bounds) {
        let places = &self.tile.points().places;
        let mut samples =
            [1, 2, 3, 4, 5].map(|sixth| places.get(places.len() * sixth / 6).map(|it| it.chunk()));
        samples.sort_unstable();
        (self.bounds, self.len, self.near) = (bounds, places.len(), samples[2].unwrap_or_default());
    }
}

/// A first guess at the leaf for each spot, which saves walking down the tree.
#[derive(Default)]
struct Shortcuts {
    cells: Cells,
    leaves: Vec<u16>,
}

/// The entities that share a tree.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Group {
    pub layer: Layer,
    pub size: Size,
}

impl Group {
    #[inline]
    pub fn of(layer: Layer, reach: Reach) -> Self {
        Self { layer, size: reach.size() }
    }
}

#[derive(Clone)]
pub struct Tree {
    pub group: Group,
    /// Whether no other tree has its layer.
    pub is_alone: bool,
    /// The greatest that any of its entities' shapes has had.
    pub reach: f32,
    /// Where the points are.
    pub bounds: Bounds,
    pub level: Level,
    pub root: Link,
    /// Children come before their parent.
    pub forks: Vec<Fork>,
    pub leaves: Vec<Leaf>,
    shortcuts: Arc<Shortcuts>,
}

impl Tree {
    pub fn empty(group: Group) -> Self {
        let leaf = Leaf::new(Counted::new(Tile::default()), Bounds::EMPTY, Bounds::EVERYWHERE);
        Self::new((group, 0.0), Link::to_leaf(0), Vec::new(), vec![leaf])
    }

    pub fn new(
        (group, reach): (Group, f32),
        root: Link,
        forks: Vec<Fork>,
        leaves: Vec<Leaf>,
    ) -> Self {
        let (level, bounds) = (Level::new(), Bounds::EVERYWHERE);
        let shortcuts = dispatch!(level, simd => Shortcuts::new(simd, &leaves)).into();
        Self { group, is_alone: false, reach, bounds, level, root, forks, leaves, shortcuts }
    }

    /// Brings the forks' edges and the leaves' clearings up to date with the leaves' bounds.
    pub fn refit(&mut self) {
        self.bounds = self.fit_edges(self.root);
        self.fit_clearings(self.root, Bounds::EVERYWHERE);
    }

    fn fit_edges(&mut self, link: Link) -> Bounds {
        match link.node() {
            Node::Leaf(leaf) => self.leaves[leaf].bounds,
            Node::Fork(fork) => {
                let [low, high] = self.forks[fork].children.map(|child| self.fit_edges(child));
                let axis = usize::from(self.forks[fork].axis);
                self.forks[fork].edges = [low.max[axis], high.min[axis]];
                low.union(high)
            }
        }
    }

    fn fit_clearings(&mut self, link: Link, clearing: Bounds) {
        match link.node() {
            Node::Leaf(leaf) => {
                let [min, max] =
                    [clearing.min.extend(f32::NEG_INFINITY), clearing.max.extend(f32::INFINITY)];
                self.leaves[leaf].clearing = [min.to_array(), max.to_array()];
            }
            Node::Fork(fork) => {
                let Fork { axis, children, edges, .. } = self.forks[fork];
                let parts = clearing.cut(axis.into(), edges[1], edges[0]);
                (0..2).for_each(|side| self.fit_clearings(children[side], parts[side]));
            }
        }
    }

    /// The leaf that a point at `spot` joins.
    #[inline]
    pub fn leaf_for(&self, spot: Vec3) -> usize {
        let (spot, mut link) = (padded(spot), self.root);
        loop {
            match link.node() {
                Node::Leaf(leaf) => return leaf,
                Node::Fork(fork) => {
                    let Fork { split, axis, children, .. } = &self.forks[fork];
                    link = children[usize::from(spot[usize::from(axis % 4)] >= *split)];
                }
            }
        }
    }

    /// Calls `visit` with each leaf that can have a point within `limit`, the nearer ones first.
    #[inline(always)]
    pub fn leaves_within(
        &self,
        center: Vec3,
        limit: &mut f32,
        mut visit: impl FnMut(usize, &mut f32),
    ) {
        let center = padded(center);
        // Each far side, and the least that its points' squared distance can be.
        let mut later: smallvec::SmallVec<[(Link, f32); 32]> = smallvec::SmallVec::new();
        let mut next = Some((self.root, 0.0));
        while let Some((link, least)) = next.take().or_else(|| later.pop()) {
            match link.node() {
                _ if least > *limit => {}
                Node::Leaf(leaf) => visit(leaf, limit),
                Node::Fork(fork) => {
                    let Fork { split, axis, children, edges } = &self.forks[fork];
                    let at = center[usize::from(axis % 4)];
                    let gaps = [at - edges[0], edges[1] - at]
                        .map(|gap| if gap > 0.0 { gap * gap } else { 0.0 });
                    let near = usize::from(at >= *split);
                    if gaps[1 - near] <= *limit {
                        later.push((children[1 - near], gaps[1 - near]));
                    }
                    next = Some((children[near], gaps[near]));
                }
            }
        }
    }

    /// Calls `visit` with each point within `limit`.
    pub fn search(&self, area: &Area, limit: &mut f32, visit: Visit<'_>) {
        dispatch!(self.level, simd => self.leaves_within(area.center, limit, #[inline(always)] |leaf, limit| {
            self.leaves[leaf].search(simd, area, limit, visit);
        }));
    }

    #[inline]
    pub fn search_leaf(&self, leaf: usize, area: &Area, limit: &mut f32, visit: Visit<'_>) {
        dispatch!(self.level, simd => self.leaves[leaf].search(simd, area, limit, visit));
    }

    /// A radius that holds a few dozen points there, or 0 if there is no telling.
    pub fn cell_side_near(&self, spot: Vec3) -> f32 {
        self.leaves[self.leaf_for(spot)].tile.cells().0.side
    }

    /// Tries to find the nearest point within `limit` without a search.
    #[inline(never)]
    pub fn glance(&self, center: Vec3, limit: f32) -> Glance<'_> {
        dispatch!(self.level, simd => self.aim(simd, center).glance(simd, limit, None))
    }

    /// Likewise for the nearest whose squared distance is over `beyond`.
    #[inline(never)]
    pub fn glance_beyond(&self, center: Vec3, limit: f32, beyond: f32) -> Glance<'_> {
        dispatch!(self.level, simd => self.aim(simd, center).glance(simd, limit, Some(beyond)))
    }

    /// Picks the cells in which to look for the point nearest to `center`.
    #[inline(always)]
    pub fn aim<S: Simd>(&self, simd: S, center: Vec3) -> Aim<'_> {
        let (Shortcuts { cells, leaves }, spot) =
            (&*self.shortcuts, f32x4::load_array(simd, padded(center)));
        let mut leaf = &self.leaves[leaves[cells.cell_of(simd, center)] as usize];
        if leaf.clear_within(simd, spot).simd_le(0.0).any_true() {
            leaf = &self.leaves[self.leaf_for(center)];
        }
        let (block, covered) = leaf.tile.block_around(simd, spot);
        let covered = covered.min(leaf.clear_within(simd, spot) * 0.999).max(0.0).reduce_min();
        Aim { tile: &leaf.tile, block, center: spot.to_array(), covered: covered * covered }
    }
}

/// How many searches [`glance_at_each`] takes at once.
pub const TOGETHER: usize = 32;

/// [`Tree::glance`] for each tree, center and limit. Going step by step over all of them lets their
/// cache misses overlap.
#[inline(never)]
pub fn glance_at_each<'a>(
    searches: &[Option<(&'a Tree, Vec3, f32)>],
    glances: &mut [Option<Glance<'a>>; TOGETHER],
) {
    let mut aims = [None; TOGETHER];
    dispatch!(Level::new(), simd => {
        for (aim, search) in aims.iter_mut().zip(searches) {
            if let Some((tree, center, limit)) = *search {
                *aim = Some((tree.aim(simd, center), limit));
            }
        }
        for (aim, _) in aims.iter().flatten() {
            aim.tile.prefetch(aim.block);
        }
        for (glance, aim) in glances.iter_mut().zip(&aims) {
            *glance = None;
            if let Some((aim, limit)) = aim {
                *glance = Some(aim.glance(simd, *limit, None));
            }
        }
    });
}

impl Leaf {
    /// How far from `spot` other tiles' points begin along each axis. Not positive among them.
    #[inline(always)]
    fn clear_within<S: Simd>(&self, simd: S, spot: f32x4<S>) -> f32x4<S> {
        (spot - f32x4::load_array(simd, self.clearing[0]))
            .min(f32x4::load_array(simd, self.clearing[1]) - spot)
    }
}

impl Shortcuts {
    const CELLS_PER_LEAF: usize = 128;

    #[inline(always)]
    fn new<S: Simd>(simd: S, all: &[Leaf]) -> Self {
        let bounds = all.iter().fold(Bounds::EMPTY, |bounds, leaf| bounds.union(leaf.bounds));
        let cells = Cells::fit(&bounds, (all.len() - 1) * Self::CELLS_PER_LEAF);
        let mut leaves = vec![0; cells.count()];
        for (index, Leaf { region, .. }) in (0..=u16::MAX).zip(all).skip(1) {
            // The cells whose middle is in the region.
            let half = cells.side * 0.5;
            let [low, high] = [region.min + half, region.max - half]
                .map(|it| padded(it.clamp(Vec3::MIN, Vec3::MAX)));
            let low = cells.lines_of(simd, f32x4::load_array(simd, low));
            let high = cells.lines_of(simd, f32x4::load_array(simd, high)).max(low);
            for (y, z) in (low[1]..=high[1]).flat_map(|y| (low[2]..=high[2]).map(move |z| (y, z))) {
                leaves[cells.cell(low[0], y, z)..=cells.cell(high[0], y, z)].fill(index);
            }
        }
        Self { cells, leaves }
    }
}
