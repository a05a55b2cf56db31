//! Spawns classes whose names come from data, such as a map or a console.

use std::any::{TypeId, type_name};

use hashbrown::HashMap;
use nextthink_core::{Bundle, Entity, World};

use super::Class;
use crate::error::ModuleError;
use crate::simulation::Simulation;
use crate::think::Think;

/// No class has this name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no class is named `{0}`; add it with `Builder::class`")]
pub struct UnknownClass(pub String);

#[derive(Clone, Copy)]
struct Entry {
    class: TypeId,
    path: &'static str,
    in_world: fn(&mut World) -> Entity,
    in_think: fn(&mut Think<'_>) -> Entity,
}

#[derive(Default)]
pub struct ClassTable(HashMap<&'static str, Entry>);

impl ClassTable {
    pub(super) fn add<C: Class>(&mut self) -> Result<(), ModuleError> {
        let known = self.0.entry(C::NAME).or_insert(Entry {
            class: TypeId::of::<C>(),
            path: type_name::<C>(),
            in_world: |world| world.spawn(C::defaults()),
            in_think: |cx| cx.spawn(C::defaults()),
        });
        if known.class == TypeId::of::<C>() {
            return Ok(());
        }
        let (name, first, second) = (C::NAME.into(), known.path, type_name::<C>());
        Err(ModuleError::Name { kind: "class", name, first, second })
    }

    fn get(&self, name: &str) -> Result<Entry, UnknownClass> {
        self.0.get(name).copied().ok_or_else(|| UnknownClass(name.into()))
    }
}

impl Simulation {
    /// [`Class::spawn`], for the class that has this name. It is an edit of the world.
    pub fn spawn_named(
        &mut self,
        class: &str,
        overrides: impl Bundle,
    ) -> Result<Entity, UnknownClass> {
        let spawn = self.ticker.program.classes.get(class)?.in_world;
        let world = self.world_mut();
        let entity = spawn(world);
        world.insert(entity, overrides).expect("it has just been spawned");
        Ok(entity)
    }
}

impl Think<'_> {
    /// [`Class::spawn`], for the class that has this name.
    pub fn spawn_named(
        &mut self,
        class: &str,
        overrides: impl Bundle,
    ) -> Result<Entity, UnknownClass> {
        let entity = (self.pass.classes.get(class)?.in_think)(self);
        self.insert(entity, overrides);
        Ok(entity)
    }
}
