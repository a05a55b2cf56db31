//! The three boxes for which a map has collision trees.

use glam::Vec3;

use crate::space::Shape;

/// A box for which a Quake map's compiler has worked out where it fits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hull {
    /// Hull 0, of no size.
    Point,
    /// Hull 1, from (-16, -16, -24) to (16, 16, 32).
    Player,
    /// Hull 2, from (-32, -32, -24) to (32, 32, 64).
    Large,
}

impl Hull {
    /// The shape that is swept exactly.
    pub const fn shape(self) -> Shape {
        let (side, bottom, top) = match self {
            Self::Point => return Shape::POINT,
            Self::Player => (16.0, -24.0, 32.0),
            Self::Large => (32.0, -24.0, 64.0),
        };
        Shape::Box { min: Vec3::new(-side, -side, bottom), max: Vec3::new(side, side, top) }
    }

    /// The hull for the width of `shape`, and the offset that makes their lowest corners meet.
    #[inline]
    pub(super) fn nearest_to(shape: &Shape) -> (Self, Vec3) {
        let [min, max] = shape.bounds();
        let hull = match (max - min).truncate().max_element() {
            ..3.0 => Self::Point,
            ..=32.0 => Self::Player,
            _ => Self::Large,
        };
        (hull, min - hull.shape().bounds()[0])
    }
}
