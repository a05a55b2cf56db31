//! The spatial index of one snapshot.

use std::sync::Arc;

use super::components::Layer;
use super::tree::Tree;

/// A tree for each layer that has entities. Unchanged tiles are shared between snapshots.
///
/// Its layout depends on its history, so searches give their results in an order of their own.
#[derive(Clone)]
pub struct Index {
    pub(super) trees: Arc<[Tree]>,
    /// The number of points.
    pub(super) len: usize,
    /// Where each layer's tree is, if it has one.
    positions: [u8; 256],
}

impl Default for Index {
    fn default() -> Self {
        Self::new(Vec::new())
    }
}

impl Index {
    /// `trees` ascend by layer.
    pub(super) fn new(trees: Vec<Tree>) -> Self {
        let mut positions = [0; _];
        trees
            .iter()
            .enumerate()
            .for_each(|(at, tree)| positions[usize::from(tree.layer.0)] = at as u8);
        let len = trees.iter().flat_map(|tree| &tree.leaves).map(|leaf| leaf.len).sum();
        Self { trees: trees.into(), len, positions }
    }

    #[inline(always)]
    pub(super) fn tree(&self, layer: Layer) -> Option<&Tree> {
        self.trees
            .get(usize::from(self.positions[usize::from(layer.0)]))
            .filter(|tree| tree.layer == layer)
    }
}
