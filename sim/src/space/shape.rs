//! The room that an entity takes up.

use glam::Vec3;

use crate::log::Pack;
use crate::{Blend, Component, StateHash};

/// What traces can hit of an entity that has a [`Position`](super::Position) and a
/// [`Layer`](super::Layer). Coordinates are relative to the position, and nothing is rotated.
///
/// One that is inside out, or has a number that is not finite, is never hit.
#[derive(Component, StateHash, Blend, Pack, Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
#[blend(step)]
#[nextthink(name = "nextthink::Shape")]
pub enum Shape {
    /// A ball around the position.
    Sphere {
        /// Its radius.
        radius: f32,
    },
    /// A box along the axes.
    Box {
        /// Its lowest corner.
        min: Vec3,
        /// Its highest.
        max: Vec3,
    },
    /// All that is within `radius` of the line from `a` to `b`.
    Capsule {
        /// One end of the line.
        a: Vec3,
        /// The other.
        b: Vec3,
        /// Its thickness around that line.
        radius: f32,
    },
}

impl Shape {
    /// A shape of no size. Sweeping it traces a ray.
    pub const POINT: Self = Self::Sphere { radius: 0.0 };

    /// A box around the position, `size` from side to side.
    pub fn cuboid(size: Vec3) -> Self {
        Self::Box { min: size * -0.5, max: size * 0.5 }
    }

    /// The lowest and highest corners of the box around it, relative to the position.
    #[inline]
    pub fn bounds(&self) -> [Vec3; 2] {
        match *self {
            Self::Sphere { radius } => [Vec3::splat(-radius), Vec3::splat(radius)],
            Self::Box { min, max } => [min, max],
            Self::Capsule { a, b, radius } => [a.min(b) - radius, a.max(b) + radius],
        }
    }

    /// No part is further than this from the position. `None` if the shape is not sound.
    #[inline]
    pub(super) fn reach(&self) -> Option<f64> {
        let length = |vector: Vec3| vector.as_dvec3().length();
        let (is_sound, reach) = match *self {
            Self::Sphere { radius } => (radius >= 0.0, radius.into()),
            Self::Box { min, max } => (min.cmple(max).all(), length(min.abs().max(max.abs()))),
            Self::Capsule { a, b, radius } => (
                radius >= 0.0 && a.is_finite() && b.is_finite(),
                length(a).max(length(b)) + f64::from(radius),
            ),
        };
        (is_sound && reach.is_finite()).then_some(reach)
    }
}

/// A shape's reach as the index files it: rounded up, and negative for no sound shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reach(pub f32);

impl Reach {
    pub const NONE: Self = Self(-1.0);

    #[inline]
    pub fn of(shape: Option<&Shape>) -> Self {
        shape.and_then(Shape::reach).map_or(Self::NONE, |reach| Self((reach as f32).next_up()))
    }

    #[inline]
    pub fn size(self) -> Size {
        if self == Self::NONE { Size::SHAPELESS } else { Size(1 + (self.0.to_bits() >> 25) as u8) }
    }
}

/// Shapes whose reach is within a factor of 16. Each is indexed apart, so that a few huge entities
/// do not widen every trace among the tiny ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size(u8);

impl Size {
    pub const SHAPELESS: Self = Self(0);
}
