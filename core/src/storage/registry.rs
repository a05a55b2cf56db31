//! The component types that a world has seen.

use hashbrown::HashMap;

use super::descriptor::Descriptor;
use crate::type_map::{KeyMap, TypeKey};

/// A component type within one world. Ids depend on the order of first use, even on timelines
/// since undone, so gameplay must not depend on their order. Names are stable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ComponentId(u32);

/// Two types have the same stable name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "`{first}` and `{second}` are both named `{name}`; \
     give one another name with `#[nextthink(name = \"...\")]`"
)]
pub struct NameClash {
    name: String,
    first: &'static str,
    second: &'static str,
}

impl NameClash {
    #[doc(hidden)]
    pub fn new(name: &str, first: &'static str, second: &'static str) -> Self {
        Self { name: name.to_owned(), first, second }
    }
}

const MOST_COMPONENTS: usize = 1 << 14;

/// Why a component could not be added to a world.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RegisterError {
    /// Another component has its name.
    #[error(transparent)]
    Name(#[from] NameClash),
    /// The world has as many as it can.
    #[error(
        "cannot add the component `{0}`: a world has at most {MOST_COMPONENTS} component types"
    )]
    TooMany(String),
}

#[derive(Clone)]
pub struct Registry {
    descriptors: Vec<Descriptor>,
    by_key: KeyMap<ComponentId>,
    by_name: HashMap<String, ComponentId>,
}

impl Default for Registry {
    fn default() -> Self {
        let mut registry =
            Self { descriptors: Vec::new(), by_key: KeyMap::default(), by_name: HashMap::new() };
        // The lowest id, so that the handles are the first column of every archetype.
        registry.add(Descriptor::of_entities());
        registry
    }
}

impl Registry {
    /// The id of `descriptor`, or `None` if it can be added.
    #[inline]
    pub fn find(&self, descriptor: &Descriptor) -> Result<Option<ComponentId>, RegisterError> {
        if let Some(id) = self.id_of_key(descriptor.key())
            && self.descriptor(id).is_same_type(descriptor)
        {
            return Ok(Some(id));
        }
        let Some(id) = self.id_of_name(descriptor.name()) else {
            // The first descriptor is that of the handles.
            let is_full = self.descriptors.len() > MOST_COMPONENTS;
            return if is_full {
                Err(RegisterError::TooMany(descriptor.name().into()))
            } else {
                Ok(None)
            };
        };
        let known = self.descriptor(id);
        if !known.is_same_type(descriptor) {
            return Err(NameClash::new(known.name(), known.origin(), descriptor.origin()).into());
        }
        Ok(Some(id))
    }

    /// Whether every id of `other` names the same component here.
    pub fn extends(&self, other: &Self) -> bool {
        let mut own = self.descriptors.iter();
        other
            .descriptors
            .iter()
            .all(|it| own.next().is_some_and(|own| own.name() == it.name() && own.is_same_type(it)))
    }

    pub fn add(&mut self, descriptor: Descriptor) -> ComponentId {
        let id = ComponentId(self.descriptors.len() as u32);
        self.by_key.insert(descriptor.key(), id);
        self.by_name.insert(descriptor.name().to_owned(), id);
        self.descriptors.push(descriptor);
        id
    }

    #[inline]
    pub fn id_of_key(&self, key: TypeKey) -> Option<ComponentId> {
        self.by_key.get(&key).copied()
    }

    /// Every component but the handles, in the order of their ids.
    #[cfg(feature = "save")]
    pub fn components(&self) -> impl ExactSizeIterator<Item = (ComponentId, &Descriptor)> {
        self.descriptors.iter().enumerate().skip(1).map(|(id, it)| (ComponentId(id as u32), it))
    }

    pub fn id_of_name(&self, name: &str) -> Option<ComponentId> {
        self.by_name.get(name).copied()
    }

    #[inline]
    pub fn descriptor(&self, id: ComponentId) -> &Descriptor {
        self.descriptors.get(id.0 as usize).expect("the component id comes from another world")
    }
}
