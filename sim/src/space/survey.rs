//! Compares two versions of a chunk, to learn what the index must do about it.

use glam::Vec3;
use nextthink_core::engine::{CHUNK_ROWS, ChunkId, clear_for_reuse};
use nextthink_core::{Entity, WorldState};

use super::components::{Layer, Layers, Position};
use super::index::Index;
use super::points::{Point, filed};

/// Rows are compared a block at a time, and one by one only where the block differs.
const BLOCK: usize = 32;

/// How much of a tile must be read again from the world.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Staleness {
    #[default]
    None,
    Positions,
    PositionsAndLayers,
}

#[derive(Default)]
pub struct Survey {
    pub stale_tiles: Vec<(Layer, usize, Staleness)>,
    /// Layers with so many movers that finding their tiles would cost more than it saves.
    pub stale_layers: Layers,
    /// Each with its tile, which is 0 in a layer that has no tree yet.
    pub joined: Vec<(Layer, usize, Point)>,
}

/// The columns that the index depends on. Empty if the chunk is not indexed.
#[derive(Clone, Copy, Default)]
pub struct Indexed<'a> {
    entities: &'a [Entity],
    layers: &'a [Layer],
    positions: &'a [Position],
}

impl<'a> Indexed<'a> {
    pub fn of(world: &'a WorldState, chunk: ChunkId) -> Self {
        let columns = world.chunk(chunk).and_then(|chunk| {
            Some(Self {
                layers: chunk.column()?,
                positions: chunk.column()?,
                entities: chunk.entities(),
            })
        });
        columns.unwrap_or_default()
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.entities.is_empty() && other.entities.is_empty()
            || self.has_same_members_as(other) && std::ptr::eq(self.positions, other.positions)
    }

    fn has_same_members_as(&self, other: &Self) -> bool {
        std::ptr::eq(self.entities, other.entities) && std::ptr::eq(self.layers, other.layers)
    }
}

impl Survey {
    pub fn take(&mut self, index: &Index, before: &WorldState, after: &WorldState, chunk: ChunkId) {
        clear_for_reuse(&mut self.stale_tiles);
        clear_for_reuse(&mut self.joined);
        self.stale_layers = Layers::default();
        let (old, new) = (Indexed::of(before, chunk), Indexed::of(after, chunk));
        let tile_at =
            |layer, at: Vec3| index.tree(layer).map_or(0, |tree| tree.tile_at(at.map(filed)));
        let common = old.entities.len().min(new.entities.len());

        if !old.has_same_members_as(&new) {
            let differs = |rows: std::ops::Range<usize>| {
                let entities = old.entities[rows.clone()].iter().zip(&new.entities[rows.clone()]);
                let layers = old.layers[rows.clone()].iter().zip(&new.layers[rows]);
                entities.fold(false, |any, (a, b)| any | (a != b))
                    | layers.fold(false, |any, (a, b)| any | (a != b))
            };
            let replaced = rows_where(common, differs);
            for row in replaced.chain(common..old.entities.len().max(new.entities.len())) {
                if let Some(&entity) = old.entities.get(row) {
                    let layer = old.layers[row];
                    let has_left = after.contains(entity) && layer_of(after, entity) != Some(layer);
                    let staleness =
                        if has_left { Staleness::PositionsAndLayers } else { Staleness::Positions };
                    self.stale_tiles.push((layer, tile_at(layer, old.positions[row].0), staleness));
                }
                if let Some(&entity) = new.entities.get(row)
                    && layer_of(before, entity) != Some(new.layers[row])
                {
                    let (layer, position) = (new.layers[row], new.positions[row].0.map(filed));
                    self.joined.push((layer, tile_at(layer, position), Point { entity, position }));
                }
            }
        }

        if !std::ptr::eq(old.positions, new.positions) {
            let [from, to]: [&[[u32; 3]]; 2] =
                [old.positions, new.positions].map(bytemuck::cast_slice);
            let moved = || rows_where(common, |rows| from[rows.clone()] != to[rows]);
            let tile_count: usize = index.trees.iter().map(|tree| tree.tiles.len()).sum();
            if moved().nth(tile_count.min(CHUNK_ROWS / 4)).is_some() {
                self.stale_layers = layers_among(old.layers);
            } else {
                self.stale_tiles.extend(moved().map(|row| {
                    let layer = old.layers[row];
                    (layer, tile_at(layer, old.positions[row].0), Staleness::Positions)
                }));
            }
        }
    }
}

/// The rows below `len` for which `differs` holds. It must hold for a run if it does for any row.
fn rows_where(
    len: usize,
    differs: impl Fn(std::ops::Range<usize>) -> bool + Copy,
) -> impl Iterator<Item = usize> {
    let blocks = (0..len).step_by(BLOCK).map(move |start| start..len.min(start + BLOCK));
    blocks
        .filter(move |block| differs(block.clone()))
        .flatten()
        .filter(move |&row| differs(row..row + 1))
}

/// The layer under which an entity is indexed.
fn layer_of(world: &WorldState, entity: Entity) -> Option<Layer> {
    world.get::<Position>(entity).and(world.get(entity).copied())
}

fn layers_among(layers: &[Layer]) -> Layers {
    let numbers = || layers.iter().map(|layer| layer.0);
    let range = numbers().fold(u8::MAX, u8::min)..=numbers().fold(0, u8::max);
    let present = range.map(Layer).filter(|layer| layers.contains(layer));
    present.fold(Layers::default(), |set, layer| set | layer)
}
