//! Registers what is defined at run time.

use std::num::NonZeroU32;

use nextthink_core::NameClash;
use nextthink_core::dynamic::{Column, ComponentType, Terms};

use super::{Failure, MessageType};
use crate::builder::Builder;
use crate::think::dynamic::DynamicRunner;
use crate::think::{Batch, Think};
use crate::tick::program::{Code, Timing};

/// When a think runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    /// Once in this many ticks, as with [`Builder::think_every`].
    Every(NonZeroU32),
    /// When an entity has scheduled it by name, as with [`Builder::think_when_due`].
    Due,
}

impl When {
    /// In every tick.
    pub const ALWAYS: Self = Self::Every(NonZeroU32::MIN);
}

/// For what is [defined at run time](crate::dynamic).
impl Builder {
    /// Adds a slice think that gets a column for each of `terms`. It is called once for each chunk
    /// or, if only some entities are due, for each run of consecutive ones.
    pub fn think_dynamic<F>(
        self,
        name: impl Into<String>,
        when: When,
        terms: Terms,
        think: F,
    ) -> Self
    where
        F: Fn(&mut Batch<'_>, &mut [Column<'_>]) -> Result<(), Failure> + Send + Sync + 'static,
    {
        let timing = match when {
            When::Every(period) => Timing::Every(period),
            When::Due => Timing::WhenDue,
        };
        let builder = self.declare_terms(&terms);
        let runner = Box::new(DynamicRunner { terms, function: think });
        builder.register::<F>(Ok(Code::Think(runner, timing))).named(name)
    }

    /// Adds a handler. It gets the message, aligned for its type, and columns of one row.
    pub fn on_dynamic<F>(
        mut self,
        name: impl Into<String>,
        message: &MessageType,
        terms: Terms,
        handler: F,
    ) -> Self
    where
        F: Fn(&mut Think<'_>, &[u8], &mut [Column<'_>]) -> Result<(), Failure>
            + Send
            + Sync
            + 'static,
    {
        let (index, kind) = (self.next_index(), self.dynamic_kind(message));
        self.program.handlers[kind as usize].push(index);
        let builder = self.declare_terms(&terms);
        let runner = Box::new(DynamicRunner { terms, function: handler });
        builder.register::<F>(Ok(Code::Handler(runner))).named(name)
    }

    /// [`log`](Self::log), for [`Log::sample_dynamic`](crate::Log::sample_dynamic).
    pub fn log_dynamic(mut self, component: &ComponentType) -> Self {
        self.log.add_dynamic(component);
        self.declare_dynamic(component)
    }

    /// Makes a component known before a save is loaded, so that it keeps its fields and a change of
    /// its size is refused. Those that are logged, or are terms, need no declaring.
    pub fn declare_dynamic(mut self, component: &ComponentType) -> Self {
        let descriptor = component.descriptor();
        #[cfg(feature = "save")]
        self.program.loading.catalogue.add_component(descriptor);
        self.note_size("component", descriptor.name(), component.size());
        self
    }

    fn declare_terms(self, terms: &Terms) -> Self {
        terms.iter().fold(self, |builder, (component, _)| builder.declare_dynamic(component))
    }

    fn dynamic_kind(&mut self, message: &MessageType) -> u32 {
        const ORIGIN: &str = "a message defined at run time";
        self.note_size("message", message.name(), message.size());
        if let Some(&kind) = self.program.message_kinds.get(&message.key()) {
            return kind;
        }
        if let Some(other) = self.message_names.insert(message.name().to_owned().into(), ORIGIN) {
            self.fail(NameClash::new(message.name(), other, ORIGIN));
        }
        #[cfg(feature = "save")]
        self.program.loading.dynamic_messages.push(message.clone());
        let kind = self.program.handlers.len() as u32;
        self.program.handlers.push(Vec::new());
        self.program.message_kinds.insert(message.key(), kind);
        kind
    }

    fn note_size(&mut self, kind: &str, name: &str, size: usize) {
        self.inventory.note(kind, name, [("size".into(), size.to_string())].into());
    }
}
