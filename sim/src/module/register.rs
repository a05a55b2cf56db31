//! Adds modules, their resources and their variants to a builder.

use std::any::{TypeId, type_name};
use std::borrow::Cow;

use nextthink_core::{Resource, World};

use super::Module;
use crate::builder::Builder;
use crate::error::ModuleError;
use crate::open_enum::Variants;

/// A resource that the world gets unless it has one.
pub struct StartingResource {
    #[cfg(feature = "save")]
    pub module: Option<String>,
    name: Cow<'static, str>,
    rust_type: (TypeId, &'static str),
    pub insert: Box<dyn Fn(&mut World) + Send + Sync>,
}

/// For modules. `docs/modules.md` is the manual.
impl Builder {
    /// Adds all that `module` has. Its functions are named `module::function`.
    ///
    /// It begins in the present stage, and its own stages run together with everyone else's, so it
    /// moves no other think to another stage.
    pub fn module(mut self, module: Module) -> Self {
        let outside = (self.inventory.owner, self.stage);
        self.inventory.open(module.heading);
        self = (module.register)(self);
        (self.inventory.owner, self.stage) = outside;
        self
    }

    /// Starts the world with this resource, unless it has one of that type.
    pub fn resource<R: Resource>(mut self, value: R) -> Self {
        let (name, rust_type) = (R::name(), (TypeId::of::<R>(), type_name::<R>()));
        let mut others = self.program.resources.iter();
        if let Some(other) = others.find(|it| it.name == name && it.rust_type.0 != rust_type.0) {
            let (name, first, second) = (name.to_string(), other.rust_type.1, rust_type.1);
            self.fail(ModuleError::Name { kind: "resource", name, first, second });
        }
        let insert = Box::new(move |world: &mut World| {
            if world.resource::<R>().is_none() {
                world.insert_resource(value.clone());
            }
        });
        self.program.resources.push(StartingResource {
            #[cfg(feature = "save")]
            module: self.inventory.owner_name().map(Into::into),
            name,
            rust_type,
            insert,
        });
        self.learn_resource::<R>()
    }

    /// Adds the variants of an [`open_enum!`](crate::open_enum), so that they get
    /// [numbers](crate::EnumTable) and cannot clash with another module's.
    pub fn variants<V: Variants>(mut self) -> Self {
        for (_, variant) in V::ALL {
            self.inventory.note("variant", &format!("{}::{variant}", V::Base::NAME), [].into());
        }
        if let Err(error) = self.inventory.enums.add::<V>() {
            self.fail(error);
        }
        self
    }
}
