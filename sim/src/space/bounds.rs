//! Boxes.

use glam::Vec3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
}

/// Where a search looks, apart from its radius.
#[derive(Clone, Copy)]
pub struct Area {
    pub center: Vec3,
    /// Points at a lower squared distance need not be visited.
    pub floor: f32,
    /// Nor need those outside this.
    pub within: Bounds,
}

impl Area {
    #[inline]
    pub fn around(center: Vec3) -> Self {
        Self { center, floor: 0.0, within: Bounds::EVERYWHERE }
    }
}

/// How far along an axis a point can be whose computed squared distance is at most `limit`. The
/// margins cover rounding and underflow in that computation, and in adding to the result.
#[inline(always)]
pub fn reach(limit: f32) -> f32 {
    limit.sqrt() * 1.000_001 + 1e-18
}

impl Bounds {
    pub const EVERYWHERE: Self = Self { min: Vec3::NEG_INFINITY, max: Vec3::INFINITY };
    pub const EMPTY: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    #[inline]
    pub fn intersection(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    /// Faces included.
    #[inline]
    pub fn holds(&self, point: Vec3) -> bool {
        (point.cmpge(self.min) & point.cmple(self.max)).all()
    }

    /// No point inside has a lower or a higher computed one. Both are infinite if it is empty.
    #[inline]
    pub fn squared_distances_from(&self, center: Vec3) -> [f32; 2] {
        let (below, above) = (self.min - center, center - self.max);
        let offsets = [below.max(above).max(Vec3::ZERO), below.abs().max(above.abs())];
        offsets.map(|Vec3 { x, y, z }| (x * x + y * y) + z * z)
    }

    /// Larger by at least `margin` on every side.
    pub fn grown(self, margin: f32) -> Self {
        Self {
            min: (self.min - margin).map(f32::next_down),
            max: (self.max + margin).map(f32::next_up),
        }
    }

    #[inline]
    pub fn meets(&self, other: &Self) -> bool {
        (self.min.cmple(other.max) & other.min.cmple(self.max)).all()
    }

    /// The parts below `below` and from `above` on, along an axis.
    pub fn cut(self, axis: usize, below: f32, above: f32) -> [Self; 2] {
        let [mut low, mut high] = [self; 2];
        low.max[axis] = low.max[axis].min(below);
        high.min[axis] = high.min[axis].max(above);
        [low, high]
    }

    /// As a region of a tree, which has its lower faces and not its upper ones.
    #[inline]
    pub fn has(&self, point: Vec3) -> bool {
        (point.cmpge(self.min) & point.cmplt(self.max)).all()
    }
}
