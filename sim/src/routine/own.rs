//! A routine's way to its own entity.

use std::any::{Any, TypeId, type_name};
use std::rc::Rc;

use nextthink_core::engine::{Access, ChunkMut, Row, Rows};
use nextthink_core::{Columns, Query};

use super::locals::Routine;
use crate::message::Message;

/// The type of a routine that is done, and its output.
pub type Outcome = (TypeId, Rc<dyn Any>);

/// The components of a routine's entity, and what the routine was waiting for.
pub struct Own<'a> {
    pub(super) chunk: ChunkMut<'a>,
    pub(super) row: Row,
    pub(super) message: Option<&'a dyn Any>,
    pub(super) outcome: Option<Outcome>,
}

impl<'a> Own<'a> {
    /// Borrows components, as a think's parameters do: `me.get::<&mut Position>()`, or a tuple.
    ///
    /// # Panics
    ///
    /// If the entity lacks one that is not in an `Option`, or one is borrowed twice.
    #[inline]
    pub fn get<Q: Query>(&mut self) -> Q::Item<'_> {
        let access = Access::<Q>::check().unwrap_or_else(|error| panic!("{error}"));
        assert!(Q::matches(&self.chunk), "the entity does not match `{}`", type_name::<Q>());
        let mut columns = Columns::write(self.chunk.reborrow(), access, Rows::Only(&[self.row]));
        columns.nth(self.row.into()).expect("the row is in the chunk")
    }

    /// The message or the job's answer that this step was waiting for. `None` after a timeout.
    #[inline]
    pub fn message<M: Message>(&self) -> Option<&'a M> {
        self.message?.downcast_ref()
    }

    /// The output of the routine that has just ended, if that was an `R` that was done: a child, the
    /// winner of its race, or the one before in a sequence. It is there until this step ends.
    pub fn result<R: Routine>(&self) -> Option<&R::Output> {
        let (routine, output) = self.outcome.as_ref()?;
        output.downcast_ref().filter(|_| *routine == TypeId::of::<R>())
    }

    /// The same entity, in a step that has this message.
    pub(super) fn with<'b>(&'b mut self, message: Option<&'b dyn Any>) -> Own<'b> {
        Own { chunk: self.chunk.reborrow(), row: self.row, message, outcome: self.outcome.take() }
    }
}

impl std::fmt::Debug for Own<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Own({})", self.chunk.entities()[usize::from(self.row)])
    }
}
