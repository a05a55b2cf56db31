//! Handles to component types, and checked values of them.

use bytemuck::Pod;

use super::layout::{ValueLayout, blend_each};
use crate::component::Component;
use crate::log::Blend;
use crate::storage::descriptor::Descriptor;
use crate::storage::registry::RegisterError;
use crate::type_map::TypeKey;
use crate::world::Gone;

type BlendBytes = fn([&[u8]; 2], f32, &mut [u8]);

/// A component whose values can be read and written as bytes. Unlike a
/// [`ComponentId`](crate::ComponentId), it means the same in every world.
///
/// An entity handle goes in a value as [`Entity::to_bits`](crate::Entity::to_bits).
// Column access relies on the constructors: any bytes of the right size are a value.
#[derive(Clone, Debug)]
pub struct ComponentType {
    descriptor: Descriptor,
    /// Copied from the descriptor, as is the next, for edits of single entities.
    key: TypeKey,
    size: usize,
    /// For a Rust component.
    blend: Option<BlendBytes>,
}

impl ComponentType {
    /// Defines a component. Two with the same name, size and alignment are the same component.
    pub fn new(name: impl Into<String>, layout: ValueLayout) -> Self {
        Self::from_parts(Descriptor::with_layout(name.into(), layout, None), None)
    }

    /// A Rust component that is plain data, such as a position.
    pub fn of<T: Component + Pod + Blend>() -> Self {
        Self::from_parts(Descriptor::of::<T>(), Some(blend_each::<T>))
    }

    fn from_parts(descriptor: Descriptor, blend: Option<BlendBytes>) -> Self {
        Self { key: descriptor.key(), size: descriptor.layout().size(), descriptor, blend }
    }

    /// Its name and layout.
    #[inline]
    pub fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    /// The bytes in one value.
    #[inline]
    pub fn size(&self) -> usize {
        self.size
    }

    /// Checks that `bytes` is the size of `count` values.
    #[inline]
    pub fn check_size(&self, count: usize, bytes: usize) -> Result<(), ValueError> {
        ValueError::check_size(|| self.descriptor.name(), count.saturating_mul(self.size()), bytes)
    }

    #[inline]
    pub(crate) fn key(&self) -> TypeKey {
        self.key
    }

    #[inline]
    pub(crate) fn blend(&self, ends: [&[u8]; 2], t: f32, out: &mut [u8]) {
        match self.descriptor.value_layout() {
            Some(layout) => layout.blend(ends, t, out),
            None => self.blend.expect("a Rust component has one")(ends, t, out),
        }
    }
}

/// A component, and the bytes of one value for each entity in question.
pub type Value<'a> = (&'a ComponentType, &'a [u8]);

/// Why bytes were not accepted. Nothing has changed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ValueError {
    /// They are not the size of the component or message.
    #[error("`{name}` needs {expected} bytes here, not {found}")]
    Size {
        /// The component or message.
        name: String,
        /// The size of all the values.
        expected: usize,
        /// What was given.
        found: usize,
    },
    /// A list names a component twice.
    #[error("the component `{0}` is listed twice")]
    Twice(String),
    /// The entity has been despawned.
    #[error(transparent)]
    Gone(#[from] Gone),
    /// The component cannot be added to the world.
    #[error(transparent)]
    Register(#[from] RegisterError),
}

impl ValueError {
    #[doc(hidden)]
    #[inline]
    pub fn check_size<'a>(
        name: impl FnOnce() -> &'a str,
        expected: usize,
        found: usize,
    ) -> Result<(), Self> {
        if found == expected {
            return Ok(());
        }
        Err(Self::Size { name: name().into(), expected, found })
    }
}

/// Values that are known to be of distinct components, and of the right sizes.
#[derive(Clone, Copy, Debug)]
pub struct Values<'a> {
    pub(crate) list: &'a [Value<'a>],
    /// Stands for the components in this order, as the type of a bundle does.
    pub(crate) key: TypeKey,
}

impl<'a> Values<'a> {
    /// Checks the values of `count` entities.
    #[inline(always)]
    pub fn new(count: usize, list: &'a [Value<'a>]) -> Result<Self, ValueError> {
        list.iter().try_for_each(|(component, bytes)| component.check_size(count, bytes.len()))?;
        check_distinct(list.iter().map(|&(component, _)| component))?;
        Ok(Self { list, key: TypeKey::of_list(list.iter().map(|(component, _)| component.key())) })
    }

    /// The handles' descriptor, then those of the components.
    pub(crate) fn descriptors(self) -> Vec<Descriptor> {
        let own = self.list.iter().map(|(component, _)| component.descriptor.clone());
        [Descriptor::of_entities()].into_iter().chain(own).collect()
    }
}

#[inline]
pub(super) fn check_distinct<'a>(
    components: impl Iterator<Item = &'a ComponentType> + Clone,
) -> Result<(), ValueError> {
    let mut seen_buckets = 0u64;
    for (index, component) in components.clone().enumerate() {
        let (key, mut earlier) = (component.key(), components.clone().take(index));
        let bucket = 1 << (key.bits() % 64);
        if seen_buckets & bucket != 0 && earlier.any(|it| it.key() == key) {
            return Err(ValueError::Twice(component.descriptor.name().into()));
        }
        seen_buckets |= bucket;
    }
    Ok(())
}
