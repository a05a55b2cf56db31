//! Entities and their positions, laid out for vector instructions.

use std::ops::Range;

use glam::Vec3;
use nextthink_core::Entity;
use nextthink_core::engine::Place;

use super::bounds::Bounds;
use super::shape::Reach;
use crate::simd::vectorised;

/// A coordinate as the index files it: NaN and infinities become the largest finite values, which
/// are further from any point than a search can reach.
#[inline(always)]
pub fn filed(coordinate: f32) -> f32 {
    let below = if coordinate < f32::MAX { coordinate } else { f32::MAX };
    if below > f32::MIN { below } else { f32::MIN }
}

/// Whether a position, filed or not, can be found.
#[inline(always)]
pub fn is_sound(position: Vec3) -> bool {
    position.abs().cmplt(Vec3::MAX).all()
}

/// With the same bits as a tile's search gives.
#[inline]
pub fn distance_squared(position: Vec3, center: Vec3) -> f32 {
    let Vec3 { x, y, z } = position - center;
    (x * x + y * y) + z * z
}

#[derive(Clone, Copy)]
pub struct Point {
    pub entity: Entity,
    pub place: Place,
    /// Already filed.
    pub position: Vec3,
    pub reach: Reach,
}

#[derive(Clone, Default)]
pub struct Points {
    /// These may be longer than the others.
    pub axes: [Vec<f32>; 3],
    /// Likewise, and empty in a tile of entities without shapes.
    pub reaches: Vec<f32>,
    pub entities: Vec<Entity>,
    /// Where each entity was last seen, which saves going through the slot table.
    pub places: Vec<Place>,
}

impl Points {
    #[inline]
    pub fn len(&self) -> usize {
        self.entities.len()
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Point {
        let position = Vec3::new(self.axes[0][index], self.axes[1][index], self.axes[2][index]);
        Point {
            entity: self.entities[index],
            place: self.places[index],
            position,
            reach: self.reach(index),
        }
    }

    #[inline(always)]
    pub fn reach(&self, index: usize) -> Reach {
        self.reaches.get(index).map_or(Reach::NONE, |&reach| Reach(reach))
    }

    pub fn iter(&self) -> impl Iterator<Item = Point> {
        (0..self.len()).map(|index| self.get(index))
    }

    /// Removes every entity, and makes each axis `len` long. Memory grows in small steps, since
    /// tiles hold most of the index and change their size slowly.
    pub fn clear_for(&mut self, len: usize, has_shapes: bool) {
        fn fit<T>(items: &mut Vec<T>, len: usize) {
            if !(len..2 * len).contains(&items.capacity()) {
                *items = Vec::with_capacity(len + len / 8);
            }
        }
        self.entities.clear();
        self.places.clear();
        fit(&mut self.entities, len);
        fit(&mut self.places, len);
        self.reaches.clear();
        for axis in self.axes.iter_mut().chain(has_shapes.then_some(&mut self.reaches)) {
            fit(axis, len);
            axis.resize(len, 0.0);
        }
    }

    /// Files the coordinates of `range`, and returns the box around them, and the furthest that any
    /// has moved along an axis from those of `before`, which start at `first`.
    pub fn file(&mut self, range: Range<usize>, before: &Self, first: usize) -> (Bounds, f32) {
        let (mut bounds, mut drift) = (Bounds::EMPTY, 0.0f32);
        for (axis, (now, before)) in self.axes.iter_mut().zip(&before.axes).enumerate() {
            let [least, most, moved] = file_axis(&mut now[range.clone()], &before[first..]);
            (bounds.min[axis], bounds.max[axis], drift) = (least, most, drift.max(moved));
        }
        (bounds, drift)
    }
}

vectorised! {
    fn file_axis(coordinates: &mut [f32], before: &[f32]) -> [f32; 3] {
        // As integers in the same order, for which the compiler will vectorise a minimum.
        let flip = |bits: i32| bits ^ (bits >> 31 & i32::MAX);
        let key = |value: f32| flip(value.to_bits().cast_signed());
        let (mut least, mut most, mut moved) = (key(f32::INFINITY), key(f32::NEG_INFINITY), 0);
        for (coordinate, before) in coordinates.iter_mut().zip(before) {
            *coordinate = filed(*coordinate);
            (least, most) = (least.min(key(*coordinate)), most.max(key(*coordinate)));
            moved = moved.max((*coordinate - before).abs().to_bits().cast_signed());
        }
        [least, most, moved].map(|key| f32::from_bits(flip(key).cast_unsigned()))
    }
}
