//! What a think can do with components and messages that are defined at run time.

use nextthink_core::Entity;
use nextthink_core::dynamic::{ComponentType, Value, ValueError, Values};

use crate::dynamic::MessageType;
use crate::limits::Expense;
use crate::think::context::{Think, reserve};

/// For what is [defined at run time](crate::dynamic). Each does what its typed twin does, unless the
/// bytes are of the wrong size.
impl Think<'_> {
    /// See [`spawn`](Self::spawn).
    #[inline]
    pub fn spawn_dynamic(&mut self, values: &[Value<'_>]) -> Result<Entity, ValueError> {
        let values = Values::new(1, values)?;
        let entity = reserve(self.pass, self.out);
        self.out.commands.spawn_dynamic(entity, values);
        Ok(entity)
    }

    /// See [`insert`](Self::insert).
    #[inline]
    pub fn insert_dynamic(
        &mut self,
        entity: Entity,
        component: &ComponentType,
        bytes: &[u8],
    ) -> Result<(), ValueError> {
        component.check_size(1, bytes.len())?;
        let row = self.row;
        self.commands().insert_dynamic(row, entity, (component, bytes));
        Ok(())
    }

    /// See [`remove`](Self::remove).
    #[inline]
    pub fn remove_dynamic(&mut self, entity: Entity, component: &ComponentType) {
        let row = self.row;
        self.commands().remove_dynamic(row, entity, component);
    }

    /// See [`send`](Self::send).
    #[inline]
    pub fn send_dynamic(
        &mut self,
        target: Entity,
        kind: &MessageType,
        bytes: &[u8],
    ) -> Result<(), ValueError> {
        kind.check_size(1, bytes.len())?;
        self.out.tab.add(Expense::Message, self.pass.budget);
        self.out.post.send_dynamic(target, Some(self.pass.entities[self.row]), kind, bytes);
        Ok(())
    }

    /// See [`emit`](Self::emit).
    #[inline]
    pub fn emit_dynamic(&mut self, kind: &MessageType, bytes: &[u8]) -> Result<(), ValueError> {
        kind.check_size(1, bytes.len())?;
        self.out.tab.add(Expense::Message, self.pass.budget);
        self.out.events.byte_pile(kind).1.extend(1, bytes);
        Ok(())
    }
}
