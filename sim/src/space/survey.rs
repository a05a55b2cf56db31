//! Compares two versions of a chunk, to learn what the index must do about it.

use nextthink_core::engine::{ChunkId, Place, Row, RowSet, Rows, clear_for_reuse, ones, prefetch};
use nextthink_core::{Disabled, Entity, World, WorldState};

use super::components::{Layer, Layers, Position};
use super::index::Index;
use super::points::{Point, filed};
use super::shape::{Reach, Shape};
use super::tree::Group;
use crate::simd::vectorised;
use crate::snapshot::Snapshot;

/// With more rows replaced than this, a tile has all its entities checked.
pub const MOST_VACATED: usize = 48;

#[derive(Default)]
#[repr(align(128))]
pub struct Survey {
    /// Leaves in which something has moved or, given a place, where that may have lost its entity.
    pub stale_tiles: Vec<(Group, usize, Option<Place>)>,
    /// Layers with so many movers that finding their tiles would cost more than it saves.
    pub moved_layers: Layers,
    /// The same, for rows that have been replaced.
    pub shuffled_layers: Layers,
    /// Each with its leaf, which is 0 in a group that has no tree yet.
    pub joined: Vec<(Group, usize, Point)>,
    rows: Vec<Row>,
}

/// The columns that the index depends on. Empty if the chunk is not indexed.
#[derive(Clone, Copy, Default)]
struct Indexed<'a> {
    entities: &'a [Entity],
    layers: &'a [Layer],
    positions: &'a [Position],
    /// Empty too if the entities have none.
    shapes: &'a [Shape],
}

impl<'a> Indexed<'a> {
    fn of(world: &'a WorldState, chunk: ChunkId) -> Self {
        let columns = world.chunk(chunk).filter(|it| !it.has::<Disabled>()).and_then(|chunk| {
            Some(Self {
                layers: chunk.column()?,
                positions: chunk.column()?,
                entities: chunk.entities(),
                shapes: chunk.column().unwrap_or_default(),
            })
        });
        columns.unwrap_or_default()
    }

    #[inline]
    fn filing(&self, row: usize) -> (Layer, Reach) {
        (self.layers[row], Reach::of(self.shapes.get(row)))
    }
}

impl Survey {
    pub fn is_empty(&self) -> bool {
        self.stale_tiles.is_empty()
            && self.joined.is_empty()
            && self.moved_layers | self.shuffled_layers == Layers::default()
    }

    /// With more than `most_marks` movers or replaced rows, it blames their whole layers instead.
    pub fn take(&mut self, before: &Snapshot, after: &World, chunk: ChunkId, most_marks: usize) {
        clear_for_reuse(&mut self.stale_tiles);
        clear_for_reuse(&mut self.joined);
        (self.moved_layers, self.shuffled_layers) = Default::default();
        let (old, new) = (Indexed::of(before, chunk), Indexed::of(after, chunk));
        let (common, index) = (old.entities.len().min(new.entities.len()), &before.extra().index);
        let (mut changed, mut rows) = (RowSet::default(), std::mem::take(&mut self.rows));

        let positions: [&[[u32; 3]]; 2] = [old.positions, new.positions].map(bytemuck::cast_slice);
        if add_changes(
            &mut changed,
            positions,
            after.written_after(chunk, old.positions),
            most_marks,
        ) {
            changed.drain_into(&mut rows);
            rows.iter().for_each(|&row| self.mark(index, &old, row.into(), None));
        } else {
            changed.clear();
            self.moved_layers = layers_among(old.layers);
        }

        let written =
            (after.written_after(chunk, old.entities), after.written_after(chunk, old.layers));
        add_changes(&mut changed, [old.entities, new.entities], written.0, usize::MAX);
        add_changes(&mut changed, [old.layers, new.layers], written.1, usize::MAX);
        let mut comparable = common;
        match (old.shapes, new.shapes) {
            ([], []) => {}
            ([], _) | (_, []) => comparable = 0,
            (a, b) => {
                _ = add_changes(&mut changed, [a, b], after.written_after(chunk, a), usize::MAX)
            }
        }
        (comparable..old.entities.len().max(new.entities.len()))
            .for_each(|row| changed.insert(row));
        changed.drain_into(&mut rows);
        let rows_of = |of: Indexed<'_>| {
            let len = of.entities.len();
            rows.iter().map(|&row| usize::from(row)).take_while(move |&row| row < len)
        };
        rows_of(new).for_each(|row| before.prefetch(new.entities[row]));

        let is_shuffled = rows_of(old).count() > most_marks;
        if is_shuffled {
            self.shuffled_layers = layers_among(old.layers);
        } else {
            rows_of(old).for_each(|row| prefetch(&old.positions[row]));
        }
        for row in rows_of(old) {
            // A shuffled tile notices who has gone from a row, but not who has changed in it.
            if !is_shuffled
                || after
                    .chunk(chunk)
                    .is_some_and(|it| it.entities().get(row) == Some(&old.entities[row]))
            {
                self.mark(index, &old, row, Some(Place::new(chunk, row)));
            }
        }

        for row in rows_of(new) {
            let (entity, (layer, reach)) = (new.entities[row], new.filing(row));
            let is_enabled = |&place: &Place| before.lookup::<Disabled>().at(place).is_none();
            let was = before.place(entity).filter(is_enabled).and_then(|place| {
                before.lookup::<Position>().at(place)?;
                Some((*before.lookup().at(place)?, Reach::of(before.lookup().at(place))))
            });
            if was != Some((layer, reach)) {
                let (group, position) = (Group::of(layer, reach), new.positions[row].0.map(filed));
                let leaf = index.tree(group).map_or(0, |tree| tree.leaf_for(position));
                self.joined.push((
                    group,
                    leaf,
                    Point { entity, place: Place::new(chunk, row), position, reach },
                ));
            }
        }
        self.rows = rows;
    }

    /// Marks the tiles that may have the entity that was in `row`.
    fn mark(&mut self, index: &Index, old: &Indexed<'_>, row: usize, vacated: Option<Place>) {
        let ((layer, reach), position) = (old.filing(row), old.positions[row].0.map(filed));
        let group = Group::of(layer, reach);
        let tree = index.tree(group).expect("the entity was indexed");
        tree.leaves_within(position, &mut 0.0, |leaf, _| {
            self.stale_tiles.push((group, leaf, vacated))
        });
    }
}

/// Adds the rows that both versions of a column have, and in which they differ. Gives up, and
/// returns false, if there are more than `most`.
fn add_changes<T: PartialEq>(
    changed: &mut RowSet,
    [old, new]: [&[T]; 2],
    written: Rows<'_>,
    most: usize,
) -> bool {
    let common = old.len().min(new.len());
    let mut count = 0;
    let add = |row: usize| {
        count += usize::from(!changed.contains(row));
        changed.insert(row);
        count <= most
    };
    match written {
        Rows::Only(rows) => {
            let rows = rows.iter().map(|&row| usize::from(row));
            rows.filter(|&row| row < common && old[row] != new[row]).all(add)
        }
        Rows::All => {
            let blocks = old.chunks(64).zip(new.chunks(64)).enumerate();
            blocks
                .flat_map(|(block, (a, b))| {
                    ones(differences(a, b)).map(move |bit| block * 64 + bit)
                })
                .all(add)
        }
    }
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

fn layers_among(layers: &[Layer]) -> Layers {
    let numbers = || layers.iter().map(|layer| layer.0);
    let range = numbers().fold(u8::MAX, u8::min)..=numbers().fold(0, u8::max);
    let present = range.map(Layer).filter(|layer| layers.contains(layer));
    present.fold(Layers::default(), |set, layer| set | layer)
}
