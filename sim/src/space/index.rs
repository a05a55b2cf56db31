//! The spatial index of one snapshot.

use std::collections::BTreeMap;
use std::sync::Arc;

use nextthink_core::engine::Place;
use nextthink_core::{Disabled, Log, Tick};

use super::balance::built;
use super::components::{Layer, LayerSet, Position};
use super::points::{Point, filed};
use super::shape::Reach;
use super::tree::{Group, Tree};

/// A tree for each group that has entities. Unchanged tiles are shared between snapshots.
///
/// Its layout depends on its history, so searches give their results in an order of their own.
#[derive(Clone)]
pub struct Index {
    pub(super) trees: Arc<[Tree]>,
    /// The number of points.
    pub(super) len: usize,
    /// Where each layer's first tree is, if it has one.
    positions: [u16; 256],
}

impl Default for Index {
    fn default() -> Self {
        Self::new(Vec::new())
    }
}

impl Index {
    /// `trees` ascend by group.
    pub(super) fn new(mut trees: Vec<Tree>) -> Self {
        let (mut positions, mut position) = ([0; _], 0);
        for layer in trees.chunk_by_mut(|a, b| a.group.layer == b.group.layer) {
            positions[usize::from(layer[0].group.layer.0)] = position;
            position += layer.len() as u16;
            let is_alone = layer.len() == 1;
            for tree in layer {
                tree.is_alone = is_alone;
                tree.refit();
            }
        }
        let len = trees.iter().flat_map(|tree| &tree.leaves).map(|leaf| leaf.len).sum();
        Self { trees: trees.into(), len, positions }
    }

    /// The index of a tick in the log. Its points have no places, so it cannot be kept up.
    pub(super) fn from_log(log: &Log, tick: Tick) -> Self {
        let mut groups: BTreeMap<Group, Vec<Point>> = BTreeMap::new();
        let mut layers = Vec::new();
        log.series::<Layer>()
            .sample_all(tick.into(), &mut layers)
            .expect("the tick and layers are logged");
        layers.retain(|&(entity, _)| log.locate::<Disabled>(tick, entity).is_none());
        for (entity, layer) in layers {
            let Some(Position(position)) = log.locate(tick, entity) else { continue };
            let (reach, position) = (Reach::of(log.locate(tick, entity)), position.map(filed));
            let point = Point { entity, place: Place::NOWHERE, position, reach };
            groups.entry(Group::of(layer, reach)).or_default().push(point);
        }
        Self::new(groups.into_iter().map(|(group, mut points)| built(group, &mut points)).collect())
    }

    #[inline]
    pub(super) fn tree(&self, group: Group) -> Option<&Tree> {
        self.trees_on(group.layer).find(|tree| tree.group == group)
    }

    #[inline(always)]
    pub(super) fn trees_on(&self, layers: impl LayerSet) -> impl Iterator<Item = &Tree> {
        let only = layers.only();
        let first = only.map_or(0, |layer| self.positions[usize::from(layer.0)]);
        let trees = self.trees[first.into()..].iter();
        let trees =
            trees.take_while(move |tree| only.is_none_or(|layer| tree.group.layer == layer));
        trees.filter(move |tree| layers.has(tree.group.layer))
    }
}
