//! Brings the index from one state of the world to the next.
//!
//! Changed chunks are surveyed for which tiles are stale and who is new, and those tiles are then
//! refreshed. Both steps run in parallel.

use nextthink_core::World;
use nextthink_core::engine::{ChunkId, Frozen};
use nextthink_jobs::PerWorker;

use super::balance::rebalanced;
use super::components::{Layer, Layers};
use super::index::Index;
use super::refresh::{Bench, TileJob, TileWork};
use super::survey::{MOST_VACATED, Survey};
use super::tree::Tree;
use crate::meter::{BatchKind, Meter};
use crate::snapshot::Snapshot;

/// Buffers that one update leaves for the next.
#[derive(Default)]
pub struct Indexer {
    surveys: Vec<Survey>,
    /// By tree, then by leaf.
    work: Vec<Vec<TileWork>>,
    benches: Option<PerWorker<Bench>>,
}

impl Indexer {
    /// Frees the old versions of tiles that have not changed since the last call.
    pub fn release_idle(&mut self) {
        self.work.iter_mut().flatten().for_each(TileWork::release_if_idle);
    }

    /// Prepares to go on from any earlier index.
    pub fn rewind(&mut self) {
        self.work.iter_mut().flatten().for_each(|tile| tile.is_rewound = true);
    }

    /// The index of `after`, which is `world` frozen, and differs from `before` in `changed`.
    pub fn update(
        &mut self,
        before: &Snapshot,
        (world, after): (&World, &Frozen),
        changed: &[ChunkId],
        meter: &mut Meter,
    ) -> Index {
        let index = &before.extra().index;
        if after.component_id::<Layer>().is_none() {
            return if index.trees.is_empty() { index.clone() } else { Index::default() };
        }
        let Self { surveys, work, benches } = self;
        surveys.resize_with(changed.len(), Survey::default);
        // Finding one entity's tile costs about as much as refreshing this many points.
        const POINTS_PER_MARK: usize = 64;
        let most_marks = (index.len / POINTS_PER_MARK / changed.len().max(1)).max(MOST_VACATED);
        let chunks = changed.iter().zip(&mut *surveys);
        meter.run(
            BatchKind::Survey,
            chunks,
            |(id, _)| Some(**id),
            |(&id, survey), _, _| {
                survey.take(before, world, id, most_marks);
            },
        );
        if surveys.iter().all(Survey::is_empty) {
            return index.clone();
        }

        let mut trees = index.trees.to_vec();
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
        }
        Index::new(trees)
    }
}

/// Tells each tile what the surveys found, adding trees for new groups.
fn assign_work(trees: &mut Vec<Tree>, work: &mut Vec<Vec<TileWork>>, surveys: &[Survey]) {
    let find = |trees: &[Tree], group| trees.binary_search_by_key(&group, |tree| tree.group);
    for &(group, _, point) in surveys.iter().flat_map(|survey| &survey.joined) {
        let at = find(trees, group)
            .inspect_err(|&at| trees.insert(at, Tree::empty(group)))
            .unwrap_or_else(|at| at);
        trees[at].reach = trees[at].reach.max(point.reach.0);
    }
    work.resize_with(trees.len(), Vec::new);
    let layers =
        |of: fn(&Survey) -> Layers| surveys.iter().fold(Layers::default(), |set, it| set | of(it));
    let (moved, shuffled) = (layers(|it| it.moved_layers), layers(|it| it.shuffled_layers));
    for (tree, work) in trees.iter().zip(&mut *work) {
        work.resize_with(tree.leaves.len(), TileWork::default);
        if (moved | shuffled).contains(tree.group.layer) {
            let is_shuffled = shuffled.contains(tree.group.layer);
            work.iter_mut()
                .for_each(|tile| (tile.is_stale, tile.is_shuffled) = (true, is_shuffled));
        }
    }
    let tree_of = |group| find(trees, group).expect("every group in use has a tree");
    for survey in surveys {
        for &(group, leaf, vacated) in &survey.stale_tiles {
            let tile = &mut work[tree_of(group)][leaf];
            tile.is_stale = true;
            tile.vacated.extend(vacated);
        }
        for &(group, leaf, point) in &survey.joined {
            work[tree_of(group)][leaf].arrivals.push(point);
        }
    }
}

/// Neighbouring tiles come together, whatever their layer, since they read the same chunks.
fn jobs<'a>(
    trees: &'a mut [Tree],
    work: &'a mut [Vec<TileWork>],
) -> impl Iterator<Item = TileJob<'a>> {
    let mut jobs = Vec::with_capacity(work.iter().map(Vec::len).sum());
    for (tree, work) in trees.iter_mut().zip(work) {
        let (layer, level) = (tree.group.layer, tree.level);
        let needed = tree.leaves.iter_mut().zip(work).filter(|(_, work)| work.is_needed());
        jobs.extend(needed.map(|(leaf, work)| TileJob { layer, level, leaf, work }));
    }
    jobs.sort_unstable_by_key(|job| job.leaf.near);
    jobs.into_iter()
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
