//! Entities and their positions, laid out for vector instructions.

use glam::Vec3;
use nextthink_core::Entity;

use super::bounds::Bounds;
use crate::simd::vectorised;

/// A coordinate as the index files it: NaN and infinities become the largest finite values, which
/// are further from any point than a search can reach.
#[inline(always)]
pub fn filed(coordinate: f32) -> f32 {
    let below = if coordinate < f32::MAX { coordinate } else { f32::MAX };
    if below > f32::MIN { below } else { f32::MIN }
}

#[derive(Clone, Copy)]
pub struct Point {
    pub entity: Entity,
    /// Already filed.
    pub position: Vec3,
}

#[derive(Clone, Default)]
pub struct Points {
    pub axes: [Vec<f32>; 3],
    pub entities: Vec<Entity>,
}

impl Points {
    #[inline]
    pub fn len(&self) -> usize {
        self.entities.len()
    }

    #[inline]
    pub fn get(&self, index: usize) -> Point {
        let position = Vec3::from_array(std::array::from_fn(|axis| self.axes[axis][index]));
        Point { entity: self.entities[index], position }
    }

    pub fn iter(&self) -> impl Iterator<Item = Point> {
        (0..self.len()).map(|index| self.get(index))
    }

    pub fn truncate(&mut self, len: usize) {
        self.axes.iter_mut().for_each(|axis| axis.truncate(len));
        self.entities.truncate(len);
    }

    pub fn insert(&mut self, index: usize, point: Point) {
        (0..3).for_each(|axis| self.axes[axis].insert(index, point.position[axis]));
        self.entities.insert(index, point.entity);
    }

    pub fn swap_remove(&mut self, index: usize) {
        self.axes.iter_mut().for_each(|axis| _ = axis.swap_remove(index));
        self.entities.swap_remove(index);
    }

    /// Files every coordinate, and returns the box around them all.
    pub fn file(&mut self) -> Bounds {
        let [x, y, z] = self.axes.each_mut().map(|axis| file_axis(axis));
        Bounds { min: Vec3::new(x.0, y.0, z.0), max: Vec3::new(x.1, y.1, z.1) }
    }
}

impl Extend<Point> for Points {
    fn extend<I: IntoIterator<Item = Point>>(&mut self, points: I) {
        for point in points {
            (0..3).for_each(|axis| self.axes[axis].push(point.position[axis]));
            self.entities.push(point.entity);
        }
    }
}

vectorised! {
    fn file_axis(coordinates: &mut [f32]) -> (f32, f32) {
        // As integers in the same order, for which the compiler will vectorise a minimum.
        let ordered = |bits: i32| bits ^ (bits >> 31 & i32::MAX);
        let (mut least, mut most) = (i32::MAX, i32::MIN);
        for coordinate in coordinates {
            *coordinate = filed(*coordinate);
            let key = ordered(coordinate.to_bits().cast_signed());
            (least, most) = (least.min(key), most.max(key));
        }
        let restore = |key| f32::from_bits(ordered(key).cast_unsigned());
        if least <= most { (restore(least), restore(most)) } else { (0.0, 0.0) }
    }
}
