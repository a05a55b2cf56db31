//! What a client is told besides the state of its views.

use std::any::Any;
use std::sync::Arc;

use glam::Vec3;
use nextthink_core::{Component, Entity, Tick};

use crate::message::Message;
use crate::net::bits::{BitReader, Malformed, Parsed};
use crate::net::class::read_scope;
use crate::net::column::{Column, read};
use crate::net::field::{Blob, Cell, Mode, Scope};
use crate::net::protocol::Protocol;
use crate::net::schema::Schema;
use crate::worlds::WorldId;

/// Something that has happened, from [`Client::poll_notice`](super::Client::poll_notice).
#[derive(Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants describe their fields")]
pub enum Notice {
    /// An entity has come into view.
    Entered { world: WorldId, entity: Entity },
    /// It has left the view, and may come back.
    Left { world: WorldId, entity: Entity },
    /// It has been despawned while in view.
    Destroyed { world: WorldId, entity: Entity },
    /// A field marked `every_change` changed in `tick`. `value` is its component as of then.
    Changed { world: WorldId, entity: Entity, tick: Tick, value: Report },
    /// A [`Queue`](crate::net::Queue) had items in `tick`. `value` is its component, with that one filled.
    Queued { world: WorldId, entity: Entity, tick: Tick, value: Report },
    /// An [`Effect`](crate::net::Effect).
    Effect { world: WorldId, tick: Tick, place: Vec3, value: Report },
    /// An [`Announcement`](crate::net::Announcement).
    Announcement(Report),
}

impl Notice {
    /// The message of an effect or announcement, if it is an `M`.
    pub fn message<M: Message>(&self) -> Option<&M> {
        match self {
            Self::Effect { value, .. } | Self::Announcement(value) => value.message(),
            _ => None,
        }
    }
}

/// A component or message of one of the protocol's types.
pub struct Report(Content);

enum Content {
    Message(Box<dyn Any + Send + Sync>),
    Component(Box<Slots>),
}

struct Slots {
    column: Arc<dyn Column>,
    schema: Arc<Schema>,
    component: u16,
    row: (Vec<Cell>, Vec<Blob>),
    occasion: (Scope, Tick),
}

impl Report {
    /// The value, if it is an `M`.
    pub fn message<M: Message>(&self) -> Option<&M> {
        if let Content::Message(message) = &self.0 { message.downcast_ref() } else { None }
    }

    /// The value, if it is a `T`.
    pub fn component<T: Component>(&self) -> Option<T> {
        let Content::Component(slots) = &self.0 else { return None };
        let Slots { column, schema, component, row, occasion } = &**slots;
        read(&**column, &mut schema.reader(*component, (&row.0, &row.1), *occasion))
    }

    pub(super) fn of_message(protocol: &Protocol, kind: u16, bytes: &[u8]) -> Parsed<Self> {
        let entry = protocol
            .messages
            .all()
            .get(usize::from(kind))
            .ok_or(Malformed("a message is unknown"))?;
        Ok(Self(Content::Message((entry.decode)(bytes)?)))
    }

    pub(super) fn of_note(
        (protocol, schema): (&Protocol, &Arc<Schema>),
        (component, queue): (u16, Option<u16>),
        tick: Tick,
        bytes: &[u8],
    ) -> Parsed<Self> {
        let unknown = Malformed("a component or queue is unknown");
        let shape = schema.shapes.get(usize::from(component)).ok_or(unknown)?;
        let is_queue = |it: u16| {
            shape
                .fields
                .get(usize::from(it))
                .is_some_and(|it| matches!(it.mode, Mode::Queue { .. }))
        };
        if !queue.is_none_or(is_queue) {
            return Err(unknown);
        }
        let (mut row, input) =
            ((vec![0; shape.slots.len()], vec![None; shape.blobs]), &mut BitReader::new(bytes));
        let scope = read_scope(input)?;
        shape
            .wires(scope, queue)
            .try_for_each(|wire| wire.read((&mut row.0, &mut row.1), input))?;
        input.finish()?;
        let (column, schema) =
            (protocol.components.all()[usize::from(component)].clone(), schema.clone());
        let slots = Slots { column, schema, component, row, occasion: (scope, tick) };
        Ok(Self(Content::Component(Box::new(slots))))
    }
}

impl std::fmt::Debug for Report {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Report").finish_non_exhaustive()
    }
}
