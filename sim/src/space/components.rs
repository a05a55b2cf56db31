//! The components that put an entity in space.

use std::ops::BitOr;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use crate::log::Pack;
use crate::{Blend, Component, Remapper, StateHash};

/// Where an entity is. One that is not finite is never found by a search.
#[derive(
    Component, StateHash, Blend, Pack, Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable,
)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
#[nextthink(name = "nextthink::Position", remap = translate)]
#[repr(transparent)]
pub struct Position(pub Vec3);

fn translate(Position(point): &mut Position, remapper: &mut Remapper) {
    *point = (point.as_dvec3() + remapper.offset()).as_vec3();
}

/// Makes an entity with a [`Position`] findable, and says among what: a team, pickups, triggers.
///
/// Each layer is indexed apart, so a search pays nothing for the layers that it leaves out.
#[derive(
    Component,
    StateHash,
    Blend,
    Pack,
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Pod,
    Zeroable,
)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
#[blend(step)]
#[nextthink(name = "nextthink::Layer")]
#[repr(transparent)]
pub struct Layer(pub u8);

/// A set of layers, such as `Layer(0) | Layer(3)`.
#[derive(StateHash, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
pub struct Layers([u64; 4]);

impl Layers {
    /// Every layer.
    pub const ALL: Self = Self([u64::MAX; 4]);

    /// Whether the set has `layer`.
    #[inline]
    pub fn contains(&self, Layer(layer): Layer) -> bool {
        self.0[usize::from(layer / 64)] >> (layer % 64) & 1 == 1
    }

    /// The set less `layer`.
    #[must_use]
    pub fn without(mut self, Layer(layer): Layer) -> Self {
        self.0[usize::from(layer / 64)] &= !(1 << (layer % 64));
        self
    }
}

impl From<Layer> for Layers {
    #[inline]
    fn from(Layer(layer): Layer) -> Self {
        Self(std::array::from_fn(|word| u64::from(word == usize::from(layer / 64)) << (layer % 64)))
    }
}

impl<L: Into<Layers>> BitOr<L> for Layers {
    type Output = Self;

    #[inline]
    fn bitor(self, other: L) -> Self {
        let other = other.into();
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

impl<L: Into<Layers>> BitOr<L> for Layer {
    type Output = Layers;

    #[inline]
    fn bitor(self, other: L) -> Layers {
        Layers::from(self) | other
    }
}

/// What a search can be limited to: a [`Layer`], or [`Layers`].
pub trait LayerSet: Copy {
    #[doc(hidden)]
    fn has(&self, layer: Layer) -> bool;

    /// The layer, if the type says that there is just one.
    #[doc(hidden)]
    fn only(&self) -> Option<Layer>;
}

impl LayerSet for Layer {
    #[inline]
    fn has(&self, layer: Layer) -> bool {
        *self == layer
    }

    #[inline]
    fn only(&self) -> Option<Layer> {
        Some(*self)
    }
}

impl LayerSet for Layers {
    #[inline]
    fn has(&self, layer: Layer) -> bool {
        self.contains(layer)
    }

    #[inline]
    fn only(&self) -> Option<Layer> {
        None
    }
}
