//! Adds classes to a builder.

use std::any::TypeId;

use nextthink_core::engine::TypeVisitor;
use nextthink_core::{Bundle, Component};

use super::Class;
use crate::builder::Builder;
use crate::manifest::Traits;

impl Builder {
    /// Adds a class and its ancestors, so that they can be spawned by name and loaded from saves.
    pub fn class<C: Class>(mut self) -> Self {
        if let Err(error) = self.program.classes.add::<C>() {
            self.fail(error);
        }
        if TypeId::of::<C::Parent>() != TypeId::of::<C>() {
            self = self.class::<C::Parent>();
        }
        let mut parts = components_of(C::defaults);
        // What it inherits can change with another module's version.
        let inherited = components_of(C::Parent::defaults);
        if C::Parent::NAME != C::NAME {
            parts.retain(|part, _| !inherited.contains_key(part));
            parts.insert("parent".into(), C::Parent::NAME.into());
        }
        self.inventory.note("class", C::NAME, parts);
        self.learn_defaults(C::defaults)
    }

    fn learn_defaults<B: Bundle>(self, _: fn() -> B) -> Self {
        self.learn_bundle::<B>()
    }
}

fn components_of<B: Bundle>(_: fn() -> B) -> Traits {
    struct List(Traits);
    impl TypeVisitor for List {
        fn visit<T: Component>(&mut self) {
            self.0.insert(format!("component `{}`", T::name()), "present".into());
        }
    }
    let mut list = List(Traits::new());
    B::types(&mut list);
    list.0
}
