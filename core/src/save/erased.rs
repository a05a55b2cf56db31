//! Saving for the components and resources whose Rust types storage has forgotten.

use std::any::Any;
use std::convert::identity;
use std::marker::PhantomData;

use super::error::SaveError;
use super::recipe::Recipe;
use super::saver::Saver;
#[cfg(feature = "json")]
use crate::codec::Json;
use crate::codec::{Mismatch, Savable};
use crate::component::Component;
use crate::contain::Contained;
use crate::remap::Remapper;
use crate::resource::{Resource, Resources};
use crate::storage::buffer::Buffer;
use crate::storage::descriptor::Descriptor;
use crate::storage::registry::NameClash;
use crate::storage::row::ChunkId;

/// Puts a loaded resource among the others.
pub type Insertion = Box<dyn FnOnce(&mut Resources) -> Result<(), NameClash>>;

/// Shows a row of a column.
#[cfg(feature = "json")]
pub type Printer = Box<dyn Fn(&Buffer, usize) -> Json>;

pub trait ColumnSaver: Send + Sync {
    fn save(&self, chunk: ChunkId, column: &Buffer, saver: &mut Saver) -> Result<(), SaveError>;
    fn recipe(&self) -> Recipe<Buffer>;
    /// Compares a row of each of two columns.
    fn compare(&self, pair: [(&Buffer, usize); 2]) -> Option<Mismatch>;
    fn remap(&self, column: &mut Buffer, remapper: &mut Remapper);
    #[cfg(feature = "json")]
    fn printer(&self) -> Printer;
}

pub trait ResourceSaver: Send + Sync {
    fn save(&self, value: &dyn Any, saver: &mut Saver) -> Result<(), SaveError>;
    fn recipe(&self) -> Recipe<Insertion>;
    fn compare(&self, pair: [&dyn Any; 2]) -> Option<Mismatch>;
    #[cfg(feature = "json")]
    fn json(&self, value: &dyn Any) -> Json;
}

struct Of<T>(PhantomData<fn() -> T>);

pub fn column_saver<T: Component>() -> &'static dyn ColumnSaver {
    &Of::<T>(PhantomData)
}

pub fn resource_saver<R: Resource>() -> &'static dyn ResourceSaver {
    &Of::<R>(PhantomData)
}

impl<T: Component> ColumnSaver for Of<T> {
    fn save(&self, chunk: ChunkId, column: &Buffer, saver: &mut Saver) -> Result<(), SaveError> {
        saver.typed_column(&component::<T>(), chunk, column)
    }

    fn recipe(&self) -> Recipe<Buffer> {
        column_recipe(identity::<T>)
    }

    fn compare(&self, pair: [(&Buffer, usize); 2]) -> Option<Mismatch> {
        component::<T>().compare(pair.map(|(column, row)| &column.as_slice()[row]))
    }

    fn remap(&self, column: &mut Buffer, remapper: &mut Remapper) {
        column.as_mut_slice().iter_mut().for_each(|value| T::remap(value, remapper));
    }

    #[cfg(feature = "json")]
    fn printer(&self) -> Printer {
        let print = component::<T>().printer();
        Box::new(move |column, row| print(&column.as_slice()[row]))
    }
}

impl<R: Resource> ResourceSaver for Of<R> {
    fn save(&self, value: &dyn Any, saver: &mut Saver) -> Result<(), SaveError> {
        saver.value(&resource::<R>(), unwrap(value))
    }

    fn recipe(&self) -> Recipe<Insertion> {
        resource_recipe(identity::<R>)
    }

    fn compare(&self, pair: [&dyn Any; 2]) -> Option<Mismatch> {
        resource::<R>().compare(pair.map(unwrap))
    }

    #[cfg(feature = "json")]
    fn json(&self, value: &dyn Any) -> Json {
        resource::<R>().printer()(unwrap(value))
    }
}

pub fn column_recipe<Old: Component, New: Component>(
    migrate: impl Fn(Old) -> New + Send + Sync + 'static,
) -> Recipe<Buffer> {
    Recipe::new(component::<Old>(), migrate, into_column())
}

pub fn into_column<T: Component>() -> impl Fn(Vec<T>) -> Buffer {
    let descriptor = Descriptor::of::<T>();
    move |values| {
        let mut column = Buffer::new(descriptor.clone());
        column.reserve(values.len());
        values.into_iter().for_each(|value| column.push(value));
        column
    }
}

pub fn resource_recipe<Old: Resource, New: Resource>(
    migrate: impl Fn(Old) -> New + Send + Sync + 'static,
) -> Recipe<Insertion> {
    Recipe::new(resource::<Old>(), migrate, |values| -> Insertion {
        Box::new(|resources| values.into_iter().try_for_each(|value| resources.insert(value)))
    })
}

fn component<T: Component>() -> Savable<T> {
    Savable { name: T::name(), codec: T::codec, hash: T::hash_state }
}

fn resource<R: Resource>() -> Savable<R> {
    Savable { name: R::name(), codec: R::codec, hash: R::hash_state }
}

fn unwrap<R: Resource>(value: &dyn Any) -> &R {
    value.downcast_ref::<Contained<R>>().expect("it is paired with its own saver")
}
