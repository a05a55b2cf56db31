//! What a program knows for loading saves.

use std::sync::Arc;

use nextthink_core::Disabled;
use nextthink_core::engine::Family;
use nextthink_core::save::engine::{Catalogue, Recipes};

use super::{dynamic, mail};
use crate::dynamic::MessageType;
use crate::message::{AnyMessage, Message};
#[cfg(feature = "net")]
use crate::net::{Audience, Owner, Priority, Team};
use crate::routine::Routine;
use crate::routine::codec::{self, Known, Locals};
use crate::routine::registry::Registry;
use crate::routine::watchers::Watchers;
use crate::space::{Layer, Position, Shape, TileGrid};
use crate::think::NextThink;
use crate::transit::InTransit;
use crate::worlds::{Ledger, Origin, Transfer};

pub struct Loading {
    pub catalogue: Catalogue,
    pub messages: Recipes<Box<dyn AnyMessage>>,
    /// The run-time messages that have handlers.
    pub dynamic_messages: Vec<MessageType>,
    pub routines: Recipes<Locals>,
    /// Of the thinks that can be scheduled.
    pub think_names: Arc<[String]>,
    /// Those that may differ from a save's.
    pub accepted_modules: Vec<String>,
    /// In bytes.
    pub largest_save: u64,
}

impl Default for Loading {
    fn default() -> Self {
        let mut catalogue = Catalogue::default();
        catalogue.add_bundle::<(Position, Layer, Shape, NextThink, Disabled, Family, Watchers)>();
        catalogue.add_bundle::<(Transfer, InTransit)>();
        #[cfg(feature = "net")]
        catalogue.add_bundle::<(Audience, Owner, Team, Priority)>();
        catalogue.add_resource::<Origin>();
        catalogue.add_resource::<Ledger>();
        catalogue.add_resource::<TileGrid>();
        #[cfg(feature = "bsp")]
        catalogue.add_resource::<crate::space::QuakeLevel>();
        let remedy = "handle it with `Builder::on_message`, or use `migrate_message` or `discard`";
        let messages = Recipes::new("message", remedy);
        let remedy = "register it with `Builder::routine`, or use `migrate_routine`";
        let routines = Recipes::new("routine", remedy);
        let (dynamic_messages, think_names, accepted_modules) = Default::default();
        Self {
            catalogue,
            messages,
            dynamic_messages,
            routines,
            think_names,
            accepted_modules,
            largest_save: 1 << 30,
        }
    }
}

impl Loading {
    pub fn add_routine<R: Routine>(&mut self) {
        self.routines.add(codec::recipe(std::convert::identity::<R>));
    }

    /// Once all types have been added.
    pub fn finish(&mut self, registry: Registry) {
        self.messages.add(dynamic::recipe(self.dynamic_messages.clone()));
        let (routines, messages) = (self.routines.clone(), self.messages.clone());
        self.catalogue.add_with_codec(codec::codec(Some(Known { routines, messages, registry })));
    }

    pub fn add_message<M: Message>(&mut self) {
        self.messages.add(mail::recipe(std::convert::identity::<M>));
    }
}
