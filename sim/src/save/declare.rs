//! Tells a builder how to read saves.

use nextthink_core::{Bundle, Component, Resource};

use super::mail;
use crate::builder::Builder;
use crate::message::Message;
use crate::routine::{Routine, codec};

/// For loading saves and replays.
impl Builder {
    /// Lets saves with this component, or tuple of components, be loaded. Those that are logged, or
    /// are parameters of a think or handler, need no declaring.
    pub fn declare<B: Bundle>(self) -> Self {
        self.learn_bundle::<B>()
    }

    /// Lets saves with this resource be loaded.
    pub fn declare_resource<R: Resource>(self) -> Self {
        self.learn_resource::<R>()
    }

    /// Loads the components that were saved as `Old` through `migrate`.
    ///
    /// `Old` has the stable name, version and fields that the component had. If the name is still in
    /// use, each save is read as whichever type is closer to what it holds.
    pub fn migrate<Old: Component, New: Component>(
        mut self,
        migrate: impl Fn(Old) -> New + Send + Sync + 'static,
    ) -> Self {
        self.program.loading.catalogue.migrate(migrate);
        self
    }

    /// [`migrate`](Self::migrate), for a resource.
    pub fn migrate_resource<Old: Resource, New: Resource>(
        mut self,
        migrate: impl Fn(Old) -> New + Send + Sync + 'static,
    ) -> Self {
        self.program.loading.catalogue.migrate_resource(migrate);
        self
    }

    /// [`migrate`](Self::migrate), for held messages and the inputs of replays.
    pub fn migrate_message<Old: Message, New: Message>(
        mut self,
        migrate: impl Fn(Old) -> New + Send + Sync + 'static,
    ) -> Self {
        self.program.loading.add_message::<New>();
        self.program.loading.messages.add_migration(mail::recipe(migrate));
        self
    }

    /// [`migrate`](Self::migrate), for the locals of a routine.
    pub fn migrate_routine<Old: Component, New: Routine>(
        mut self,
        migrate: impl Fn(Old) -> New + Send + Sync + 'static,
    ) -> Self {
        self.program.loading.routines.add_migration(codec::recipe(migrate));
        self.routine::<New>()
    }

    /// Leaves out any saved component, resource or message that has this stable name.
    pub fn discard(mut self, name: impl Into<String>) -> Self {
        self.program.loading.catalogue.discard(name.into());
        self
    }

    /// Loads saves even if this module has since been added, removed, moved or changed. A module
    /// whose version has risen needs no accepting.
    pub fn accept_changes(mut self, module: impl Into<String>) -> Self {
        self.program.loading.accepted_modules.push(module.into());
        self
    }

    /// Refuses a save, or a frame of a replay, of more bytes than this. The default is 1 GiB.
    pub fn largest_save(mut self, bytes: u64) -> Self {
        self.program.loading.largest_save = bytes;
        self
    }
}
