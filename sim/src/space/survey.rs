//! Compares two versions of a chunk, to learn what the index must do about it.

use std::ops::Range;

use nextthink_core::engine::{CHUNK_ROWS, ChunkId, Place, clear_for_reuse, ones};
use nextthink_core::{Entity, WorldState};

use super::components::{Layer, Layers, Position};
use super::index::Index;
use super::points::{Point, filed};
use crate::simd::vectorised;

/// With more rows replaced than this, a tile has all its entities checked.
pub const MOST_VACATED: usize = 48;

#[derive(Default)]
#[repr(align(128))]
pub struct Survey {
    /// Leaves in which something has moved or, given a place, where that may have lost its entity.
    pub stale_tiles: Vec<(Layer, usize, Option<Place>)>,
    /// Layers with so many movers that finding their tiles would cost more than it saves.
    pub moved_layers: Layers,
    /// The same, for rows that have been replaced.
    pub shuffled_layers: Layers,
    /// Each with its leaf, which is 0 in a layer that has no tree yet.
    pub joined: Vec<(Layer, usize, Point)>,
}

/// The columns that the index depends on. Empty if the chunk is not indexed.
#[derive(Clone, Copy, Default)]
struct Indexed<'a> {
    entities: &'a [Entity],
    layers: &'a [Layer],
    positions: &'a [Position],
}

impl<'a> Indexed<'a> {
    fn of(world: &'a WorldState, chunk: ChunkId) -> Self {
        let columns = world.chunk(chunk).and_then(|chunk| {
            Some(Self {
                layers: chunk.column()?,
                positions: chunk.column()?,
                entities: chunk.entities(),
            })
        });
        columns.unwrap_or_default()
    }
}

impl Survey {
    pub fn is_empty(&self) -> bool {
        self.stale_tiles.is_empty()
            && self.joined.is_empty()
            && self.moved_layers | self.shuffled_layers == Layers::default()
    }

    pub fn take(&mut self, index: &Index, before: &WorldState, after: &WorldState, chunk: ChunkId) {
        clear_for_reuse(&mut self.stale_tiles);
        clear_for_reuse(&mut self.joined);
        (self.moved_layers, self.shuffled_layers) = Default::default();
        let (old, new) = (Indexed::of(before, chunk), Indexed::of(after, chunk));
        let common = old.entities.len().min(new.entities.len());

        let leaves: usize = index.trees.iter().map(|tree| tree.leaves.len()).sum();
        let most_marks = leaves.clamp(MOST_VACATED, CHUNK_ROWS / 4);

        if common > 0 && !std::ptr::eq(old.positions, new.positions) {
            let [from, to]: [&[[u32; 3]]; 2] =
                [old.positions, new.positions].map(bytemuck::cast_slice);
            let moved = || rows_where(common, |rows| differences(&from[rows.clone()], &to[rows]));
            if moved().nth(most_marks).is_some() {
                self.moved_layers = layers_among(old.layers);
            } else {
                moved().for_each(|row| self.mark(index, &old, row, None));
            }
        }

        if std::ptr::eq(old.entities, new.entities) && std::ptr::eq(old.layers, new.layers) {
            return;
        }
        let replaced = rows_where(common, |rows| {
            let (entities, layers) = (&old.entities[rows.clone()], &old.layers[rows.clone()]);
            differences(entities, &new.entities[rows.clone()])
                | differences(layers, &new.layers[rows])
        });
        for (count, row) in
            replaced.chain(common..old.entities.len().max(new.entities.len())).enumerate()
        {
            match old.layers.get(row) {
                Some(_) if count < most_marks => {
                    self.mark(index, &old, row, Some(Place::new(chunk, row)))
                }
                Some(&layer) => self.shuffled_layers = self.shuffled_layers | layer,
                None => {}
            }
            if let Some(&entity) = new.entities.get(row)
                && layer_of(before, entity) != Some(new.layers[row])
            {
                let (layer, position) = (new.layers[row], new.positions[row].0.map(filed));
                let leaf = index.tree(layer).map_or(0, |tree| tree.leaf_for(position));
                self.joined.push((
                    layer,
                    leaf,
                    Point { entity, place: Place::new(chunk, row), position },
                ));
            }
        }
    }

    /// Marks the tiles that may have the entity that was in `row`.
    fn mark(&mut self, index: &Index, old: &Indexed<'_>, row: usize, vacated: Option<Place>) {
        let (layer, position) = (old.layers[row], old.positions[row].0.map(filed));
        let tree = index.tree(layer).expect("the entity was indexed");
        tree.leaves_within(position, &mut 0.0, |leaf, _| {
            self.stale_tiles.push((layer, leaf, vacated))
        });
    }
}

/// The rows below `len` whose bit is set in what `test` says of their run of up to 64.
fn rows_where(len: usize, test: impl Fn(Range<usize>) -> u64) -> impl Iterator<Item = usize> {
    let blocks = (0..len).step_by(64);
    blocks.flat_map(move |start| ones(test(start..len.min(start + 64))).map(move |bit| start + bit))
}

vectorised! {
    /// Bit `i` is set if `a[i] != b[i]`.
    fn differences<T: PartialEq>(a: &[T], b: &[T]) -> u64 {
        if !a.iter().zip(b).fold(false, |any, (a, b)| any | (a != b)) {
            return 0;
        }
        a.iter().zip(b).enumerate().fold(0, |bits, (bit, (a, b))| bits | u64::from(a != b) << bit)
    }
}

/// The layer under which an entity is indexed.
fn layer_of(world: &WorldState, entity: Entity) -> Option<Layer> {
    world.get::<Position>(entity)?;
    world.get(entity).copied()
}

fn layers_among(layers: &[Layer]) -> Layers {
    let numbers = || layers.iter().map(|layer| layer.0);
    let range = numbers().fold(u8::MAX, u8::min)..=numbers().fold(0, u8::max);
    let present = range.map(Layer).filter(|layer| layers.contains(layer));
    present.fold(Layers::default(), |set, layer| set | layer)
}
