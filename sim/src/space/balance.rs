//! Splits a tree's crowded tiles and merges its sparse ones, so that it follows the entities.

use fearless_simd::dispatch;
use glam::Vec3;
use nextthink_core::engine::Counted;

use super::bounds::Bounds;
use super::points::Point;
use super::tile::Tile;
use super::tree::{Fork, Group, Leaf, Link, Node, Tree};

const SPLIT_ABOVE: usize = 3072;
const BUILD_UP_TO: usize = SPLIT_ABOVE * 3 / 4;
const MERGE_BELOW: usize = SPLIT_ABOVE / 4;

/// A tree that shares the tiles of `tree` that need no change, or `None` if none does.
pub fn rebalanced(tree: &Tree) -> Option<Tree> {
    let size = |link: Link| {
        if let Node::Leaf(leaf) = link.node() { tree.leaves[leaf].len } else { MERGE_BELOW }
    };
    let is_sparse = |fork: &Fork| {
        let [low, high] = fork.children.map(size);
        low == 0 || high == 0 || low + high < MERGE_BELOW
    };
    if !tree.leaves.iter().any(is_crowded) && !tree.forks.iter().any(is_sparse) {
        return None;
    }

    let mut builder =
        Builder { old: tree, sizes: Vec::new(), forks: Vec::new(), leaves: Vec::new() };
    for fork in &tree.forks {
        builder.sizes.push(builder.size(fork.children[0]) + builder.size(fork.children[1]));
    }
    // A deeper tree has grown lopsided, and is cheaper to rebuild than to keep searching.
    let root = if depth(tree, tree.root) > 2 * tree.leaves.len().ilog2() + 8 {
        builder.rebuild(tree.root, Bounds::EVERYWHERE)
    } else {
        builder.copy(tree.root, Bounds::EVERYWHERE)
    };
    Some(Tree::new((tree.group, tree.reach), root, builder.forks, builder.leaves))
}

pub fn built(group: Group, points: &mut [Point]) -> Tree {
    let reach = points.iter().map(|point| point.reach.0).fold(0.0, f32::max);
    let old = &Tree::empty(group);
    let mut builder = Builder { old, sizes: Vec::new(), forks: Vec::new(), leaves: Vec::new() };
    let root = builder.build(points, Bounds::EVERYWHERE);
    Tree::new((group, reach), root, builder.forks, builder.leaves)
}

/// Points that all lie in one spot cannot be split.
fn is_crowded(leaf: &Leaf) -> bool {
    leaf.len > SPLIT_ABOVE && leaf.bounds.min != leaf.bounds.max
}

fn depth(tree: &Tree, link: Link) -> u32 {
    let Node::Fork(fork) = link.node() else { return 0 };
    let [low, high] = tree.forks[fork].children;
    1 + depth(tree, low).max(depth(tree, high))
}

struct Builder<'a> {
    old: &'a Tree,
    /// The points below each old fork.
    sizes: Vec<usize>,
    forks: Vec<Fork>,
    leaves: Vec<Leaf>,
}

impl Builder<'_> {
    fn size(&self, link: Link) -> usize {
        match link.node() {
            Node::Fork(fork) => self.sizes[fork],
            Node::Leaf(leaf) => self.old.leaves[leaf].len,
        }
    }

    fn copy(&mut self, link: Link, region: Bounds) -> Link {
        let old = self.old;
        match link.node() {
            Node::Leaf(leaf) if !is_crowded(&old.leaves[leaf]) => self.add_leaf(Leaf::new(
                old.leaves[leaf].tile.clone(),
                old.leaves[leaf].bounds,
                region,
            )),
            Node::Fork(fork) if self.size(link) >= MERGE_BELOW => {
                let Fork { split, axis, children, .. } = old.forks[fork];
                match children.map(|child| self.size(child)) {
                    [0, _] => self.copy(children[1], region),
                    [_, 0] => self.copy(children[0], region),
                    _ => self.add_fork(split, axis.into(), region, |it, side, part| {
                        it.copy(children[side], part)
                    }),
                }
            }
            _ => self.rebuild(link, region),
        }
    }

    fn rebuild(&mut self, link: Link, region: Bounds) -> Link {
        let (mut points, mut links) = (Vec::with_capacity(self.size(link)), vec![link]);
        while let Some(link) = links.pop() {
            match link.node() {
                Node::Leaf(leaf) => points.extend(self.old.leaves[leaf].tile.points().iter()),
                Node::Fork(fork) => links.extend(self.old.forks[fork].children),
            }
        }
        self.build(&mut points, region)
    }

    fn build(&mut self, points: &mut [Point], region: Bounds) -> Link {
        if points.len() > BUILD_UP_TO
            && let Some((axis, split, count)) = bisect(points)
        {
            let halves: [_; 2] = points.split_at_mut(count).into();
            return self
                .add_fork(split, axis, region, |it, side, part| it.build(halves[side], part));
        }
        let mut tile = Tile::default();
        let bounds = dispatch!(self.old.level, simd => tile.sort(simd, points, &mut Vec::new()));
        self.add_leaf(Leaf::new(Counted::new(tile), bounds, region))
    }

    fn add_leaf(&mut self, leaf: Leaf) -> Link {
        self.leaves.push(leaf);
        Link::to_leaf(self.leaves.len() - 1)
    }

    fn add_fork(
        &mut self,
        split: f32,
        axis: usize,
        region: Bounds,
        mut child: impl FnMut(&mut Self, usize, Bounds) -> Link,
    ) -> Link {
        let [below, above] = region.cut(axis, split, split);
        let children = [child(self, 0, below), child(self, 1, above)];
        self.forks.push(Fork { split, axis: axis as u8, children, edges: [split; 2] });
        Link::to_fork(self.forks.len() - 1)
    }
}

/// Cuts the points near the median of a wide axis, and moves the lower part to the front.
/// Returns the axis, the split and the size of that part, unless they all lie in one spot.
fn bisect(points: &mut [Point]) -> Option<(usize, f32, usize)> {
    let positions = || points.iter().map(|point| point.position);
    let (min, max) =
        (positions().fold(Vec3::MAX, Vec3::min), positions().fold(Vec3::MIN, Vec3::max));
    // Later axes win a near tie, as they do in the order of rows.
    let axis = ((max - min) * Vec3::new(1.0, 1.1, 1.2)).max_position();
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
