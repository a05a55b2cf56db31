//! Notes what each module registers, and makes the manifest of it.

use std::collections::BTreeMap;

use nextthink_core::Component;
use nextthink_core::engine::{BorrowVisitor, TypeVisitor};

use super::variants::Enums;
use super::{Heading, dependencies};
use crate::error::ModuleError;
use crate::manifest::{Manifest, ModuleInfo, MutatorInfo, Schema, Traits};
use crate::message::Message;

/// A module, by the order in which they were added. `None` is the code outside modules.
pub type Owner = Option<usize>;

#[derive(Default)]
pub struct Inventory {
    modules: Vec<(Heading, Schema)>,
    /// Who is registering.
    pub owner: Owner,
    mutators: BTreeMap<String, Vec<MutatorInfo>>,
    pub(super) enums: Enums,
}

/// Notes `$ty`, which implements `$trait`, as a `$kind`.
macro_rules! note_type {
    ($inventory:ident, $kind:literal, $ty:ty as $trait:path) => {
        if $inventory.owner.is_some() {
            #[cfg(feature = "save")]
            let traits = <$ty as $trait>::codec().map(|it| it.describe()).unwrap_or_default();
            #[cfg(not(feature = "save"))]
            let traits = Traits::new();
            $inventory.note($kind, &<$ty as $trait>::name(), traits);
        }
    };
}

impl Inventory {
    /// Adds a module, and makes it the owner of what follows.
    pub(super) fn open(&mut self, heading: Heading) {
        self.owner = Some(self.modules.len());
        self.modules.push((heading, Schema::new()));
    }

    pub fn owner_name(&self) -> Option<&str> {
        self.owner.map(|index| self.modules[index].0.name.as_str())
    }

    pub fn note(&mut self, kind: &str, name: &str, traits: Traits) {
        if let Some(index) = self.owner {
            self.modules[index].1.insert(format!("{kind} `{name}`"), traits);
        }
    }

    pub fn note_message<M: Message>(&mut self) {
        note_type!(self, "message", M as Message);
    }

    pub fn note_resource<R: nextthink_core::Resource>(&mut self) {
        note_type!(self, "resource", R as nextthink_core::Resource);
    }

    /// Puts a mutator last in line for its target.
    pub fn note_mutator(&mut self, name: &str, target: &str) {
        self.note("mutator", name, [("target".into(), target.into())].into());
        let info = MutatorInfo { module: self.owner_name().map(Into::into), name: name.into() };
        self.mutators.entry(target.into()).or_default().push(info);
    }

    pub fn check_dependencies(&self) -> Result<(), ModuleError> {
        dependencies::resolve(&self.headings()).map(drop)
    }

    /// What a module shares with one that it requires is that one's, so that a new version of the
    /// one does not change the schema of the other.
    pub fn into_manifest(self) -> Result<Manifest, ModuleError> {
        let required = dependencies::resolve(&self.headings())?;
        let modules = self.modules.iter().zip(required).map(|((heading, schema), required)| {
            let mut schema = schema.clone();
            schema.retain(|item, _| {
                !required.iter().any(|&it| self.modules[it].1.contains_key(item))
            });
            ModuleInfo { name: heading.name.clone(), version: heading.version, schema }
        });
        let modules = modules.collect();
        Ok(Manifest { modules, mutators: self.mutators, enums: self.enums.into_table()? })
    }

    fn headings(&self) -> Vec<&Heading> {
        self.modules.iter().map(|(heading, _)| heading).collect()
    }
}

impl TypeVisitor for Inventory {
    fn visit<T: Component>(&mut self) {
        note_type!(self, "component", T as Component);
    }
}

impl BorrowVisitor for Inventory {
    fn visit<T: Component>(&mut self, _: bool) {
        TypeVisitor::visit::<T>(self);
    }

    fn visit_filter<T: Component>(&mut self) {
        TypeVisitor::visit::<T>(self);
    }
}
