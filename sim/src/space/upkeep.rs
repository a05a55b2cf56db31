//! Brings the index from one state of the world to the next.
//!
//! Changed chunks are surveyed for which tiles are stale and who is new, and those tiles are then
//! refreshed. Both steps run in parallel.

use nextthink_core::WorldState;
use nextthink_core::engine::{ChunkId, Frozen};
use nextthink_jobs::PerWorker;

use super::balance::rebalanced;
use super::components::{Layer, Layers};
use super::index::Index;
use super::refresh::{Bench, TileJob, TileWork};
use super::survey::{Staleness, Survey};
use super::tree::Tree;
use crate::meter::{BatchKind, Meter};

/// Buffers that one update leaves for the next.
#[derive(Default)]
pub struct Indexer {
    surveys: Vec<Survey>,
    /// By tree, then by leaf.
    work: Vec<Vec<TileWork>>,
    benches: Option<PerWorker<Bench>>,
}

impl Indexer {
    /// The index of `after`, given that of `before`, from which it differs in `changed`.
    pub fn update(
        &mut self,
        index: &Index,
        before: &WorldState,
        after: &Frozen,
        changed: &[ChunkId],
        meter: &mut Meter,
    ) -> Index {
        if after.component_id::<Layer>().is_none() {
            return Index::default();
        }
        let Self { surveys, work, benches } = self;
        surveys.resize_with(changed.len(), Survey::default);
        let chunks = changed.iter().zip(&mut *surveys);
        meter.run(
            BatchKind::Survey,
            chunks,
            |(id, _)| Some(**id),
            |(&id, survey), _, _| {
                survey.take(index, before, after, id);
            },
        );
        if surveys.iter().all(Survey::is_empty) {
            return index.clone();
        }

        let mut trees = Vec::clone(&index.trees);
        assign_work(&mut trees, work, surveys);
        let benches = &*benches.get_or_insert_with(|| PerWorker::new(&meter.crew, Bench::default));
        loop {
            meter.run(
                BatchKind::Refresh,
                jobs(&mut trees, work),
                |it| Some(it.leaf.near),
                |tile, job, _| {
                    benches.with(job.worker(), |bench| tile.run(after, bench));
                },
            );
            // A tile that was sorted has no emigrants left, so this ends.
            if !resettle_emigrants(&trees, work) {
                break;
            }
        }

        trees.retain(|tree| tree.leaves.iter().any(|leaf| leaf.len > 0));
        for tree in &mut trees {
            if let Some(better) = rebalanced(tree) {
                *tree = better;
            }
            tree.refit();
        }
        Index { trees: trees.into() }
    }
}

/// Tells each tile what the surveys found, adding trees for new layers.
fn assign_work(trees: &mut Vec<Tree>, work: &mut Vec<Vec<TileWork>>, surveys: &[Survey]) {
    let find = |trees: &[Tree], layer| trees.binary_search_by_key(&layer, |tree| tree.layer);
    for &(layer, ..) in surveys.iter().flat_map(|survey| &survey.joined) {
        if let Err(at) = find(trees, layer) {
            trees.insert(at, Tree::empty(layer));
        }
    }
    work.resize_with(trees.len(), Vec::new);
    let stale_layers = surveys.iter().fold(Layers::default(), |set, it| set | it.stale_layers);
    for (tree, work) in trees.iter().zip(&mut *work) {
        work.resize_with(tree.leaves.len(), TileWork::default);
        if stale_layers.contains(tree.layer) {
            work.iter_mut().for_each(|tile| tile.staleness = Staleness::Positions);
        }
    }
    let tree_of = |layer| find(trees, layer).expect("every layer in use has a tree");
    for survey in surveys {
        for &(layer, leaf, staleness) in &survey.stale_tiles {
            let known = &mut work[tree_of(layer)][leaf].staleness;
            *known = staleness.max(*known);
        }
        for &(layer, leaf, point) in &survey.joined {
            work[tree_of(layer)][leaf].arrivals.push(point);
        }
    }
}

fn jobs<'a>(
    trees: &'a mut [Tree],
    work: &'a mut [Vec<TileWork>],
) -> impl Iterator<Item = TileJob<'a>> {
    trees.iter_mut().zip(work).flat_map(|(tree, work)| {
        let (layer, level) = (tree.layer, tree.level);
        let needed = tree.leaves.iter_mut().zip(work).filter(|(_, work)| work.is_needed());
        needed.map(move |(leaf, work)| TileJob { layer, level, leaf, work })
    })
}

/// Returns whether there were any.
fn resettle_emigrants(trees: &[Tree], work: &mut [Vec<TileWork>]) -> bool {
    let mut any = false;
    for (tree, work) in trees.iter().zip(work) {
        for leaf in 0..work.len() {
            while let Some(point) = work[leaf].emigrants.pop() {
                work[tree.leaf_for(point.position)].arrivals.push(point);
                any = true;
            }
        }
    }
    any
}
