//! Brings the index from one state of the world to the next.
//!
//! | step | what happens | by |
//! |---|---|---|
//! | survey | changed chunks say which tiles are stale and who is new | chunk |
//! | refresh | a stale tile reads its entities' positions again, and lists those that left it | tile |
//! | admit | tiles take in those who are new to them | tile |

use nextthink_core::engine::{ChunkId, Counted, Frozen, Spares, clear_for_reuse};
use nextthink_core::{Lookup, WorldState};
use nextthink_jobs::PerWorker;

use super::bounds::Bounds;
use super::components::{Layer, Layers, Position};
use super::index::Index;
use super::points::{Point, Points};
use super::survey::{Indexed, Staleness, Survey};
use super::tile::Tile;
use super::tree::Tree;
use crate::meter::{BatchKind, Meter};

/// Sorting a tile again costs about as much as inserting this many points.
const MOST_INSERTS: usize = 16;

#[derive(Default)]
struct TileWork {
    staleness: Staleness,
    has_changed: bool,
    arrivals: Vec<Point>,
    emigrants: Vec<Point>,
    spares: Spares<Tile>,
}

#[derive(Default)]
struct Bench {
    points: Points,
    cells: Vec<u32>,
}

/// Buffers that one update leaves for the next.
#[derive(Default)]
pub struct Indexer {
    changed: Vec<ChunkId>,
    surveys: Vec<Survey>,
    /// By tree, then by tile.
    work: Vec<Vec<TileWork>>,
    benches: Option<PerWorker<Bench>>,
}

impl Indexer {
    /// The index of `after`, given that of `before`.
    pub fn update(
        &mut self,
        index: &Index,
        before: &WorldState,
        after: &Frozen,
        meter: &mut Meter,
    ) -> Index {
        if after.component_id::<Layer>().is_none() {
            return Index::default();
        }
        let Self { changed, surveys, work, benches } = self;
        let is_indexed_alike = |id| Indexed::of(before, id).is_same_as(&Indexed::of(after, id));
        changed.clear();
        changed.extend(after.chunks_changed_from(before).filter(|&id| !is_indexed_alike(id)));
        if changed.is_empty() {
            return index.clone();
        }
        surveys.resize_with(changed.len(), Survey::default);
        meter.run(
            BatchKind::Survey,
            changed.iter().zip(&mut *surveys),
            |(&chunk, survey), _, _| {
                survey.take(index, before, after, chunk);
            },
        );

        let mut trees = Vec::clone(&index.trees);
        assign_work(&mut trees, work, surveys);
        let benches = &*benches.get_or_insert_with(|| PerWorker::new(&meter.crew, Bench::default));
        let (positions, layers) = (after.lookup::<Position>(), after.lookup::<Layer>());
        let stale = tiles(&mut trees, work).filter(|job| job.work.staleness != Staleness::None);
        meter.run(BatchKind::Refresh, stale, |tile, job, _| {
            benches.with(job.worker(), |bench| tile.refresh(positions, layers, bench));
        });

        for (tree, work) in trees.iter().zip(&mut *work) {
            for tile in 0..work.len() {
                while let Some(point) = work[tile].emigrants.pop() {
                    work[tree.tile_at(point.position)].arrivals.push(point);
                }
            }
        }
        let entered = tiles(&mut trees, work).filter(|job| !job.work.arrivals.is_empty());
        meter.run(BatchKind::Admit, entered, |tile, job, _| {
            benches.with(job.worker(), |bench| tile.admit(bench));
        });

        for (tree, work) in trees.iter_mut().zip(work) {
            tree.rebalance((0..work.len()).filter(|&tile| work[tile].has_changed));
            work.iter_mut().for_each(|tile| tile.has_changed = false);
        }
        trees.retain(|tree| !tree.is_empty());
        Index { trees: trees.into() }
    }
}

/// Tells each tile what the surveys found, adding trees for new layers.
fn assign_work(trees: &mut Vec<Tree>, work: &mut Vec<Vec<TileWork>>, surveys: &[Survey]) {
    let find = |trees: &[Tree], layer| trees.binary_search_by_key(&layer, |tree| tree.layer);
    for &(layer, ..) in surveys.iter().flat_map(|survey| &survey.joined) {
        if let Err(at) = find(trees, layer) {
            trees.insert(at, Tree::new(layer));
        }
    }
    work.resize_with(trees.len(), Vec::new);
    let stale_layers = surveys.iter().fold(Layers::default(), |set, it| set | it.stale_layers);
    for (tree, work) in trees.iter().zip(&mut *work) {
        work.resize_with(tree.tiles.len(), TileWork::default);
        if stale_layers.contains(tree.layer) {
            work.iter_mut().for_each(|tile| tile.staleness = Staleness::Positions);
        }
    }
    let tree_of = |layer| find(trees, layer).expect("every layer in use has a tree");
    for survey in surveys {
        for &(layer, tile, staleness) in &survey.stale_tiles {
            let known = &mut work[tree_of(layer)][tile].staleness;
            *known = staleness.max(*known);
        }
        survey
            .joined
            .iter()
            .for_each(|&(layer, tile, point)| work[tree_of(layer)][tile].arrivals.push(point));
    }
}

struct TileJob<'a> {
    layer: Layer,
    region: &'a Bounds,
    tile: &'a mut Counted<Tile>,
    work: &'a mut TileWork,
}

fn tiles<'a>(
    trees: &'a mut [Tree],
    work: &'a mut [Vec<TileWork>],
) -> impl Iterator<Item = TileJob<'a>> + Send {
    trees.iter_mut().zip(work).flat_map(|(tree, work)| {
        let layer = tree.layer;
        tree.tiles_mut().zip(work).map(move |((tile, region), work)| TileJob {
            layer,
            region,
            tile,
            work,
        })
    })
}

impl TileJob<'_> {
    fn refresh(
        mut self,
        positions: Lookup<'_, Position>,
        layers: Lookup<'_, Layer>,
        bench: &mut Bench,
    ) {
        let points = &mut bench.points;
        points.entities.clone_from(&self.tile.points().entities);
        if std::mem::take(&mut self.work.staleness) == Staleness::PositionsAndLayers {
            points.entities.retain(|&entity| layers.get(entity) == Some(&self.layer));
        }
        read_positions(points, positions);
        points.extend(self.work.arrivals.iter().copied());
        clear_for_reuse(&mut self.work.arrivals);

        let mut bounds = points.file();
        if !self.region.has_all_of(&bounds) {
            for index in (0..points.len()).rev() {
                if !self.region.has(points.get(index).position) {
                    self.work.emigrants.push(points.get(index));
                    points.swap_remove(index);
                }
            }
            bounds = points.file();
        }
        self.overwrite().fill(points, &bounds, &mut bench.cells);
    }

    fn admit(mut self, bench: &mut Bench) {
        if let Some(tile) =
            Counted::get_mut(self.tile).filter(|_| self.work.arrivals.len() <= MOST_INSERTS)
        {
            self.work.arrivals.iter().for_each(|&point| tile.insert(point));
            self.work.has_changed = true;
        } else {
            let points = &mut bench.points;
            points.truncate(0);
            points.extend(self.tile.points().iter().chain(self.work.arrivals.iter().copied()));
            let bounds = points.file();
            self.overwrite().fill(points, &bounds, &mut bench.cells);
        }
        clear_for_reuse(&mut self.work.arrivals);
    }

    /// The tile, made unique without regard to its contents.
    fn overwrite(&mut self) -> &mut Tile {
        self.work.has_changed = true;
        if Counted::get_mut(self.tile).is_none() {
            let spare =
                self.work.spares.take().map_or_else(|| Counted::new(Tile::default()), |it| it.0);
            self.work.spares.retire(std::mem::replace(self.tile, spare), ());
        }
        Counted::get_mut(self.tile).expect("it was unique or has just been replaced")
    }
}

/// Fills in the position of each entity, and drops those that have none.
fn read_positions(points: &mut Points, positions: Lookup<'_, Position>) {
    let count = points.len();
    let [xs, ys, zs] = points.axes.each_mut().map(|axis| {
        axis.resize(count, 0.0);
        &mut axis[..count]
    });
    let (entities, mut kept) = (&mut points.entities[..count], 0);
    for index in 0..count {
        let entity = entities[index];
        if let Some(Position(position)) = positions.get(entity) {
            (entities[kept], xs[kept], ys[kept], zs[kept]) =
                (entity, position.x, position.y, position.z);
            kept += 1;
        }
    }
    points.truncate(kept);
}
