//! The ways in which a program can read saved types: as they are, or through a migration.

use std::any::TypeId;
use std::borrow::Cow;
use std::sync::Arc;

use super::error::{LoadError, guarded};
use crate::codec::{Codec, Fault, Savable, Schema};

type Read<Out> = dyn Fn(&Schema, &[u8]) -> Result<Out, Fault> + Send + Sync;

/// Reads values as one Rust type, and makes an `Out` of them.
pub struct Recipe<Out> {
    name: Cow<'static, str>,
    makes: TypeId,
    schema: Option<Schema>,
    read: Box<Read<Out>>,
}

impl<Out> Recipe<Out> {
    pub fn new<Old: 'static, New: 'static>(
        old: Savable<Old>,
        migrate: impl Fn(Old) -> New + Send + Sync + 'static,
        finish: impl Fn(Vec<New>) -> Out + Send + Sync + 'static,
    ) -> Self {
        Self::with_codec((old.name, (old.codec)()), migrate, finish)
    }

    pub(super) fn with_codec<Old: 'static, New: 'static>(
        (name, codec): (Cow<'static, str>, Option<Codec<Old>>),
        migrate: impl Fn(Old) -> New + Send + Sync + 'static,
        finish: impl Fn(Vec<New>) -> Out + Send + Sync + 'static,
    ) -> Self {
        Self {
            name,
            makes: TypeId::of::<New>(),
            schema: codec.as_ref().map(|codec| codec.schema.clone()),
            read: Box::new(move |stored, bytes| {
                let codec = codec.as_ref().expect("a recipe without a schema fits nothing");
                Ok(finish(codec.decode(stored, bytes)?.into_iter().map(&migrate).collect()))
            }),
        }
    }

    /// Passes what is read through `check`, which may refuse it.
    pub fn and_then<New>(
        self,
        check: impl Fn(Out) -> Result<New, Fault> + Send + Sync + 'static,
    ) -> Recipe<New>
    where
        Out: 'static,
    {
        let Self { name, makes, schema, read } = self;
        Recipe {
            name,
            makes,
            schema,
            read: Box::new(move |stored, bytes| check(read(stored, bytes)?)),
        }
    }

    fn gains_over(&self, stored: &Schema) -> Result<usize, Fault> {
        self.schema.as_ref().ok_or("only a derived impl can be loaded")?.gains_over(stored)
    }
}

/// The recipes for components, for resources or for messages.
pub struct Recipes<Out> {
    kind: &'static str,
    /// What to tell a user who has none for some name.
    remedy: &'static str,
    present: Vec<Arc<Recipe<Out>>>,
    migrations: Vec<Arc<Recipe<Out>>>,
}

impl<Out> Clone for Recipes<Out> {
    fn clone(&self) -> Self {
        Self { present: self.present.clone(), migrations: self.migrations.clone(), ..*self }
    }
}

impl<Out> Recipes<Out> {
    pub fn new(kind: &'static str, remedy: &'static str) -> Self {
        Self { kind, remedy, present: Vec::new(), migrations: Vec::new() }
    }

    /// Adds a type as it is, unless it is there.
    pub fn add(&mut self, recipe: Recipe<Out>) {
        if self.present.iter().all(|it| it.makes != recipe.makes) {
            self.present.push(Arc::new(recipe));
        }
    }

    /// Adds a type, in place of any recipe that it had.
    pub(super) fn replace(&mut self, recipe: Recipe<Out>) {
        self.present.retain(|it| it.makes != recipe.makes);
        self.add(recipe);
    }

    pub fn add_migration(&mut self, recipe: Recipe<Out>) {
        self.migrations.push(Arc::new(recipe));
    }

    /// The type that a saved name stands for now.
    pub(super) fn target(&self, name: &str) -> Option<TypeId> {
        self.targets(name).next()
    }

    /// Every type that values saved under a name can become.
    pub(super) fn targets(&self, name: &str) -> impl Iterator<Item = TypeId> {
        self.named(name).map(|recipe| recipe.makes)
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
        self.present
            .iter()
            .chain(&self.migrations)
            .map(|it| &**it)
            .filter(move |it| it.name == name)
    }
}
