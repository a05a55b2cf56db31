//! The spatial index of one snapshot.

use std::sync::Arc;

use super::components::Layer;
use super::tree::Tree;

/// A tree for each layer that has entities. Unchanged tiles are shared between snapshots.
///
/// Its layout depends on its history, so searches give their results in an order of their own.
#[derive(Clone, Default)]
pub struct Index {
    pub(super) trees: Arc<Vec<Tree>>,
}

impl Index {
    pub(super) fn tree(&self, layer: Layer) -> Option<&Tree> {
        self.trees.binary_search_by_key(&layer, |tree| tree.layer).ok().map(|at| &self.trees[at])
    }
}
