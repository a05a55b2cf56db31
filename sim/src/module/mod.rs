//! Modules: named, versioned parts of a game.

mod dependencies;
mod inventory;
mod register;
mod variants;

use std::ops::{Bound, RangeBounds};

use dependencies::Requirement;
pub(crate) use inventory::{Inventory, Owner};
pub(crate) use register::StartingResource;

use crate::builder::Builder;

/// A part of a game, with a name and a version. Add it with [`Builder::module`].
///
/// ```
/// use nextthink::prelude::*;
///
/// #[derive(Component, Clone)]
/// struct Age(u32);
///
/// fn grow(age: &mut Age) {
///     age.0 += 1;
/// }
///
/// let ageing = Module::new("ageing", 1, |game| game.think(grow));
/// let sim = Simulation::builder().module(ageing).build()?;
/// assert_eq!(sim.manifest().modules()[0].name(), "ageing");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use]
pub struct Module {
    heading: Heading,
    register: Box<dyn FnOnce(Builder) -> Builder>,
}

#[derive(Debug)]
struct Heading {
    name: String,
    version: u32,
    requirements: Vec<Requirement>,
}

impl Module {
    /// A module that has whatever `register` adds to the builder.
    pub fn new(
        name: impl Into<String>,
        version: u32,
        register: impl FnOnce(Builder) -> Builder + 'static,
    ) -> Self {
        let heading = Heading { name: name.into(), version, requirements: Vec::new() };
        Self { heading, register: Box::new(register) }
    }

    /// Makes it a build error to lack that module, or to have it at a version outside `versions`.
    pub fn requires(mut self, module: impl Into<String>, versions: impl RangeBounds<u32>) -> Self {
        let versions: (Bound<u32>, Bound<u32>) =
            (versions.start_bound().cloned(), versions.end_bound().cloned());
        self.heading.requirements.push(Requirement { module: module.into(), versions });
        self
    }
}

impl std::fmt::Debug for Module {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.heading.fmt(f)
    }
}
