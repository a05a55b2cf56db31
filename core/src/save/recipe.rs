//! The ways in which a program can read saved types: as they are, or through a migration.

use std::any::TypeId;
use std::borrow::Cow;
use std::sync::Arc;

use super::error::{LoadError, guarded};
use crate::codec::{Fault, Savable, Schema};

type Read<Out> = dyn Fn(&Schema, &[u8]) -> Result<Out, Fault> + Send + Sync;

/// Reads values as one Rust type, and makes an `Out` of them.
pub struct Recipe<Out> {
    name: Cow<'static, str>,
    /// The type that is read, and the one that it becomes.
    types: [TypeId; 2],
    schema: Option<Schema>,
    read: Box<Read<Out>>,
}

impl<Out> Recipe<Out> {
    pub fn new<Old: 'static, New: 'static>(
        old: Savable<Old>,
        migrate: impl Fn(Old) -> New + Send + Sync + 'static,
        finish: impl Fn(Vec<New>) -> Out + Send + Sync + 'static,
    ) -> Self {
        let codec = (old.codec)();
        Self {
            name: old.name,
            types: [TypeId::of::<Old>(), TypeId::of::<New>()],
            schema: codec.as_ref().map(|codec| codec.schema.clone()),
            read: Box::new(move |stored, bytes| {
                let codec = codec.as_ref().expect("a recipe without a schema fits nothing");
                Ok(finish(codec.decode(stored, bytes)?.into_iter().map(&migrate).collect()))
            }),
        }
    }

    fn gains_over(&self, stored: &Schema) -> Result<usize, Fault> {
        self.schema.as_ref().ok_or("only a derived impl can be loaded")?.gains_over(stored)
    }

    fn is_migration(&self) -> bool {
        self.types[0] != self.types[1]
    }
}

/// The recipes for components, for resources or for messages.
pub struct Recipes<Out> {
    kind: &'static str,
    /// What to tell a user who has none for some name.
    remedy: &'static str,
    /// Migrations come last.
    recipes: Vec<Arc<Recipe<Out>>>,
}

impl<Out> Clone for Recipes<Out> {
    fn clone(&self) -> Self {
        Self { recipes: self.recipes.clone(), ..*self }
    }
}

impl<Out> Recipes<Out> {
    pub fn new(kind: &'static str, remedy: &'static str) -> Self {
        Self { kind, remedy, recipes: Vec::new() }
    }

    pub fn add(&mut self, recipe: Recipe<Out>) {
        if !recipe.is_migration() && self.recipes.iter().any(|it| it.types == recipe.types) {
            return;
        }
        let at = if recipe.is_migration() { self.recipes.len() } else { 0 };
        self.recipes.insert(at, Arc::new(recipe));
    }

    /// The type that a saved name stands for now.
    pub(super) fn target(&self, name: &str) -> Option<TypeId> {
        self.named(name).next().map(|recipe| recipe.types[1])
    }

    /// Reads values with the recipe that is closest to how they were stored.
    pub(super) fn read(&self, name: &str, stored: &Schema, bytes: &[u8]) -> Result<Out, LoadError> {
        let first = self.named(name).next().ok_or_else(|| self.unknown(name))?;
        let fitting = self.named(name).filter_map(|it| Some((it.gains_over(stored).ok()?, it)));
        let mut fitting: Vec<_> = fitting.collect();
        fitting.sort_by_key(|&(gains, _)| gains);
        let values = match fitting[..] {
            [] => {
                let misfit = first.gains_over(stored).err().unwrap_or_default();
                Err(format!("{misfit}; that needs a migration"))
            }
            [(least, _), (next, _), ..] if least == next => Err(
                "two types fit it equally well; tell them apart with `#[nextthink(version = ...)]`"
                    .into(),
            ),
            [(_, recipe), ..] => guarded(|| (recipe.read)(stored, bytes)),
        };
        values.map_err(|reason| LoadError::Unreadable { name: name.into(), reason })
    }

    pub(super) fn unknown(&self, name: &str) -> LoadError {
        LoadError::Unknown { kind: self.kind, name: name.into(), remedy: self.remedy }
    }

    fn named(&self, name: &str) -> impl Iterator<Item = &Recipe<Out>> {
        self.recipes.iter().map(|it| &**it).filter(move |it| it.name == name)
    }
}
