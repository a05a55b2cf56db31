//! The components and resources that a program can load.

use hashbrown::{HashMap, HashSet};

use super::erased::{Insertion, column_recipe, into_column, resource_recipe, resource_saver};
use super::recipe::{Recipe, Recipes};
use crate::bundle::{Bundle, TypeVisitor};
use crate::codec::Codec;
use crate::component::Component;
use crate::query::Query;
use crate::query::terms::BorrowVisitor;
use crate::resource::Resource;
use crate::state::WorldState;
use crate::storage::buffer::Buffer;
use crate::storage::descriptor::Descriptor;
use crate::type_map::TypeMap;

#[derive(Clone)]
pub struct Catalogue {
    pub(super) components: Recipes<Buffer>,
    /// Of every type that a component can become.
    descriptors: TypeMap<Descriptor>,
    /// The components of plain bytes, by name.
    pub(super) byte_types: HashMap<String, Descriptor>,
    pub(super) resources: Recipes<Insertion>,
    pub(super) discarded: HashSet<String>,
}

impl Default for Catalogue {
    fn default() -> Self {
        Self {
            components: Recipes::new(
                "component",
                "name its type with `Builder::declare`, or use `migrate` or `discard`",
            ),
            descriptors: TypeMap::default(),
            byte_types: HashMap::new(),
            resources: Recipes::new(
                "resource",
                "name its type with `Builder::declare_resource`, or use `migrate_resource` or `discard`",
            ),
            discarded: HashSet::new(),
        }
    }
}

impl Catalogue {
    pub fn add_bundle<B: Bundle>(&mut self) {
        B::types(self);
    }

    /// Adds a component that needs more to be loaded than its own codec knows.
    pub fn add_with_codec<T: Component>(&mut self, codec: Codec<T>) {
        self.add_bundle::<T>();
        let recipe = Recipe::with_codec((T::name(), Some(codec)), |it| it, into_column::<T>());
        self.components.replace(recipe);
    }

    pub fn add_query<Q: Query>(&mut self) {
        Q::borrows(self);
    }

    pub fn add_resource<R: Resource>(&mut self) {
        self.resources.add(resource_saver::<R>().recipe());
    }

    /// Adds every type that `world` has seen.
    pub fn add_types_of(&mut self, world: &WorldState) {
        world.registry.components().for_each(|(_, descriptor)| self.add_component(descriptor));
        for (_, saver) in world.resources.by_name().into_values() {
            self.resources.add(saver.recipe());
        }
    }

    pub fn migrate<Old: Component, New: Component>(
        &mut self,
        migrate: impl Fn(Old) -> New + Send + Sync + 'static,
    ) {
        self.add_bundle::<New>();
        self.components.add_migration(column_recipe(migrate));
    }

    pub fn migrate_resource<Old: Resource, New: Resource>(
        &mut self,
        migrate: impl Fn(Old) -> New + Send + Sync + 'static,
    ) {
        self.add_resource::<New>();
        self.resources.add_migration(resource_recipe(migrate));
    }

    pub fn discard(&mut self, name: String) {
        self.discarded.insert(name);
    }

    /// The Rust component that a saved name stands for now.
    pub(super) fn descriptor(&self, name: &str) -> Option<&Descriptor> {
        self.descriptors.get(&self.components.target(name)?)
    }

    pub fn add_component(&mut self, descriptor: &Descriptor) {
        if descriptor.is_bytes() {
            self.byte_types.insert(descriptor.name().into(), descriptor.clone());
        } else if let (Some(type_id), Some(saver)) = (descriptor.type_id(), descriptor.saver())
            && self.descriptors.insert(type_id, descriptor.clone()).is_none()
        {
            self.components.add(saver.recipe());
        }
    }
}

impl TypeVisitor for Catalogue {
    fn visit<T: Component>(&mut self) {
        self.add_component(&Descriptor::of::<T>());
    }
}

impl BorrowVisitor for Catalogue {
    fn visit<T: Component>(&mut self, _: bool) {
        self.add_bundle::<T>();
    }

    fn visit_filter<T: Component>(&mut self) {
        self.add_bundle::<T>();
    }
}
