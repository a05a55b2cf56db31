//! The index of one layer: a k-d tree whose leaves are tiles.
//!
//! The tree adapts to where entities crowd, and changes only when a tile outgrows its limits.

use std::sync::Arc;

use glam::Vec3;
use nextthink_core::engine::Counted;

use super::bounds::Bounds;
use super::components::Layer;
use super::points::{Point, Points};
use super::tile::{Tile, Visit};

const SPLIT_ABOVE: usize = 1024;
const MERGE_BELOW: usize = SPLIT_ABOVE / 4;

/// A fork, or with `LEAF` set, a tile.
#[derive(Clone, Copy)]
struct Link(u32);

const LEAF: u32 = 1 << 31;

impl Link {
    #[inline]
    fn tile(self) -> Option<usize> {
        (self.0 & LEAF != 0).then_some((self.0 & !LEAF) as usize)
    }
}

/// Coordinates below `split` go to the first child.
#[derive(Clone, Copy)]
struct Fork {
    split: f32,
    axis: u32,
    children: [Link; 2],
}

impl Fork {
    #[inline]
    fn offset(&self, point: &[f32; 4]) -> f32 {
        point[self.axis as usize % 4] - self.split
    }

    #[inline]
    fn side(&self, point: &[f32; 4]) -> usize {
        usize::from(point[self.axis as usize % 4] >= self.split)
    }
}

#[derive(Default)]
struct Shape {
    /// Children come before their parent.
    forks: Vec<Fork>,
    /// The part of space that belongs to each tile.
    regions: Vec<Bounds>,
}

#[derive(Clone)]
pub struct Tree {
    pub layer: Layer,
    root: Link,
    shape: Arc<Shape>,
    pub tiles: Vec<Counted<Tile>>,
}

impl Tree {
    pub fn new(layer: Layer) -> Self {
        let shape = Shape { forks: Vec::new(), regions: vec![Bounds::EVERYWHERE] };
        Self {
            layer,
            root: Link(LEAF),
            shape: shape.into(),
            tiles: vec![Counted::new(Tile::default())],
        }
    }

    pub fn is_empty(&self) -> bool {
        self.tiles.iter().all(|tile| tile.points().len() == 0)
    }

    /// Each tile, and the part of space that belongs to it.
    pub fn tiles_mut(&mut self) -> impl ExactSizeIterator<Item = (&mut Counted<Tile>, &Bounds)> {
        self.tiles.iter_mut().zip(&self.shape.regions)
    }

    /// The tile whose region has `point`.
    #[inline]
    pub fn tile_at(&self, point: Vec3) -> usize {
        let (point, mut link) = (padded(point), self.root);
        loop {
            if let Some(tile) = link.tile() {
                return tile;
            }
            let fork = &self.shape.forks[link.0 as usize];
            link = fork.children[fork.side(&point)];
        }
    }

    /// Calls `visit` with each point within `limit`. `home` is the tile at `center`.
    #[inline]
    pub fn search(&self, home: usize, center: Vec3, limit: &mut f32, visit: &mut impl Visit) {
        let reach = Bounds::around(center, *limit);
        if self.shape.regions[home].has_all_of(&reach) {
            self.tiles[home].search(center, &reach, limit, visit);
        } else {
            self.search_below(self.root, center, limit, visit);
        }
    }

    fn search_below(&self, link: Link, center: Vec3, limit: &mut f32, visit: &mut impl Visit) {
        if let Some(tile) = link.tile() {
            return self.tiles[tile].search(center, &Bounds::around(center, *limit), limit, visit);
        }
        let (fork, point) = (&self.shape.forks[link.0 as usize], padded(center));
        let (near, offset) = (fork.side(&point), fork.offset(&point));
        self.search_below(fork.children[near], center, limit, visit);
        if offset * offset <= *limit {
            self.search_below(fork.children[1 - near], center, limit, visit);
        }
    }

    /// Splits crowded tiles and merges sparse ones. `changed` lists the tiles that may need it.
    pub fn rebalance(&mut self, mut changed: impl Iterator<Item = usize>) {
        let size = |tile: usize| self.tiles[tile].points().len();
        if !changed.any(|tile| !(MERGE_BELOW..=SPLIT_ABOVE).contains(&size(tile))) {
            return;
        }
        let mut sizes = Vec::with_capacity(self.shape.forks.len());
        for fork in &self.shape.forks {
            sizes.push(fork.children.map(|it| size_of(it, self, &sizes)).iter().sum());
        }
        let is_unsettled = |(fork, &size): (&Fork, &usize)| {
            size < MERGE_BELOW || fork.children.iter().any(|&it| size_of(it, self, &sizes) == 0)
        };
        if self.tiles.iter().any(|tile| is_crowded(tile))
            || self.shape.forks.iter().zip(&sizes).any(is_unsettled)
        {
            // A deeper tree has grown lopsided, and is cheaper to rebuild than to keep searching.
            let most_depth = 2 * self.tiles.len().ilog2() + 8;
            let mut builder =
                Builder { old: self, sizes, shape: Shape::default(), tiles: Vec::new() };
            let root = if depth(self, self.root) > most_depth {
                builder.rebuild(self.root, Bounds::EVERYWHERE)
            } else {
                builder.copy(self.root, Bounds::EVERYWHERE)
            };
            *self =
                Self { layer: self.layer, root, shape: builder.shape.into(), tiles: builder.tiles };
        }
    }
}

#[inline]
fn padded(point: Vec3) -> [f32; 4] {
    [point.x, point.y, point.z, 0.0]
}

/// Points that all lie in one spot cannot be split.
fn is_crowded(tile: &Tile) -> bool {
    let points = tile.points();
    points.len() > SPLIT_ABOVE
        && points.iter().any(|point| point.position != points.get(0).position)
}

fn size_of(link: Link, tree: &Tree, fork_sizes: &[usize]) -> usize {
    link.tile().map_or_else(|| fork_sizes[link.0 as usize], |tile| tree.tiles[tile].points().len())
}

fn depth(tree: &Tree, link: Link) -> u32 {
    let children = || tree.shape.forks[link.0 as usize].children;
    link.tile()
        .map_or_else(|| 1 + depth(tree, children()[0]).max(depth(tree, children()[1])), |_| 0)
}

/// Makes a new tree, sharing the tiles of the old one that need no change.
struct Builder<'a> {
    old: &'a Tree,
    sizes: Vec<usize>,
    shape: Shape,
    tiles: Vec<Counted<Tile>>,
}

impl Builder<'_> {
    fn copy(&mut self, link: Link, region: Bounds) -> Link {
        let (old, size) = (self.old, |link| size_of(link, self.old, &self.sizes));
        match link.tile() {
            Some(tile) if !is_crowded(&old.tiles[tile]) => {
                self.add_tile(old.tiles[tile].clone(), region)
            }
            None if size(link) >= MERGE_BELOW => {
                let Fork { split, axis, children } = old.shape.forks[link.0 as usize];
                match children.map(size) {
                    [0, _] => self.copy(children[1], region),
                    [_, 0] => self.copy(children[0], region),
                    _ => self.add_fork(split, axis as usize, region, |it, side, region| {
                        it.copy(children[side], region)
                    }),
                }
            }
            _ => self.rebuild(link, region),
        }
    }

    fn rebuild(&mut self, link: Link, region: Bounds) -> Link {
        let (mut points, mut links) = (Vec::new(), vec![link]);
        while let Some(link) = links.pop() {
            match link.tile() {
                Some(tile) => points.extend(self.old.tiles[tile].points().iter()),
                None => links.extend(self.old.shape.forks[link.0 as usize].children),
            }
        }
        self.build(&mut points, region)
    }

    fn build(&mut self, points: &mut [Point], region: Bounds) -> Link {
        if points.len() > SPLIT_ABOVE * 3 / 4
            && let Some((axis, split, count)) = bisect(points)
        {
            let halves: [_; 2] = points.split_at_mut(count).into();
            return self
                .add_fork(split, axis, region, |it, side, region| it.build(halves[side], region));
        }
        let (mut staged, mut tile) = (Points::default(), Tile::default());
        staged.extend(points.iter().copied());
        let bounds = staged.file();
        tile.fill(&staged, &bounds, &mut Vec::new());
        self.add_tile(Counted::new(tile), region)
    }

    fn add_tile(&mut self, tile: Counted<Tile>, region: Bounds) -> Link {
        self.tiles.push(tile);
        self.shape.regions.push(region);
        Link(LEAF | (self.tiles.len() - 1) as u32)
    }

    fn add_fork(
        &mut self,
        split: f32,
        axis: usize,
        region: Bounds,
        mut child: impl FnMut(&mut Self, usize, Bounds) -> Link,
    ) -> Link {
        let (mut below, mut above) = (region, region);
        (below.max[axis], above.min[axis]) = (split, split);
        let children = [child(self, 0, below), child(self, 1, above)];
        self.shape.forks.push(Fork { split, axis: axis as u32, children });
        Link(self.shape.forks.len() as u32 - 1)
    }
}

/// Cuts the points near the median of their widest axis, and moves the lower part to the front.
/// Returns the axis, the split and the size of that part, unless they all lie in one spot.
fn bisect(points: &mut [Point]) -> Option<(usize, f32, usize)> {
    let positions = || points.iter().map(|point| point.position);
    let (min, max) =
        (positions().fold(Vec3::MAX, Vec3::min), positions().fold(Vec3::MIN, Vec3::max));
    let axis = (max - min).max_position();
    if min[axis] == max[axis] {
        return None;
    }
    let by_axis = |a: &Point, b: &Point| a.position[axis].total_cmp(&b.position[axis]);
    let median = points.select_nth_unstable_by(points.len() / 2, by_axis).1.position[axis];
    let split = if median > min[axis] { median } else { median.next_up() };
    let mut count = 0;
    for index in 0..points.len() {
        if points[index].position[axis] < split {
            points.swap(count, index);
            count += 1;
        }
    }
    Some((axis, split, count))
}
