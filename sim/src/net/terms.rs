//! What game code says about who gets what.

use std::borrow::Cow;

use glam::Vec3;
use nextthink_core::StateHasher;
use serde::{Deserialize, Serialize};

use crate::{Component, Message, StateHash};

/// What the host or its transport calls a client.
#[derive(
    StateHash, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct ClientId(pub u64);

nextthink_core::__plain_as! {
    ClientId as u64: |ClientId(number)| number, |number| Some(ClientId(number));
}

impl std::fmt::Display for ClientId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "client {}", self.0)
    }
}

/// Who is sent an entity. One without this component, or that is disabled, is sent to nobody.
///
/// The last three need a [`Position`](crate::space::Position) and a [`Layer`](crate::space::Layer).
#[derive(Component, StateHash, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[nextthink(name = "nextthink::Audience")]
pub enum Audience {
    /// Only those whose [`Viewpoint::also`](super::Viewpoint::also) lists it.
    Nobody,
    /// All who watch its world.
    Everyone,
    /// Its [`Owner`].
    Owner,
    /// The clients of its [`Team`].
    Team,
    /// Those whose viewpoint has it within their radius.
    Radius,
    /// The same, if it is also in their potentially visible set.
    Sight,
    /// The same, if it is also in their potentially hearable set.
    Hearing,
}

impl Audience {
    #[inline]
    pub(super) fn is_spatial(self) -> bool {
        matches!(self, Self::Radius | Self::Sight | Self::Hearing)
    }
}

/// The client that may send an entity inputs, and is sent all of its fields.
#[derive(Component, StateHash, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[nextthink(name = "nextthink::Owner")]
pub struct Owner(pub ClientId);

/// An entity's team, or a [client's](super::Server::set_team).
#[derive(Component, StateHash, Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[nextthink(name = "nextthink::Team")]
pub struct Team(pub u32);

/// When a client's budget is short, an entity is sent in proportion to this. It is 1 without the
/// component, and counts as at least 1/64 and at most 64.
#[derive(Component, StateHash, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[nextthink(name = "nextthink::Priority")]
pub struct Priority(pub f32);

/// [Emit](crate::Think::emit) this for something that happens at a place, such as a burst of
/// sparks. It is sent once, to those near enough, and may be lost.
#[derive(Clone, Debug)]
pub struct Effect<E> {
    pub(super) audience: Audience,
    pub(super) place: Vec3,
    pub(super) message: E,
}

impl<E> Effect<E> {
    /// For those who may see the place.
    pub fn seen(place: Vec3, message: E) -> Self {
        Self { audience: Audience::Sight, place, message }
    }

    /// For those who may hear it.
    pub fn heard(place: Vec3, message: E) -> Self {
        Self { audience: Audience::Hearing, place, message }
    }
}

/// Who gets an [`Announcement`], whatever worlds they watch.
#[derive(StateHash, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Recipients {
    /// Every client.
    Everyone,
    /// The clients of a team.
    Team(Team),
    /// One client.
    Client(ClientId),
}

/// [Emit](crate::Think::emit) this for news that has no place, such as chat. It arrives once, and in
/// order.
#[derive(Clone, Debug)]
pub struct Announcement<E>(pub Recipients, pub E);

impl<E: Message> Message for Effect<E> {
    fn name() -> Cow<'static, str> {
        format!("Effect<{}>", E::name()).into()
    }

    fn hash_state(&self, hasher: &mut StateHasher) {
        hasher.add(&(self.audience as u8, self.place));
        self.message.hash_state(hasher);
    }
}

impl<E: Message> Message for Announcement<E> {
    fn name() -> Cow<'static, str> {
        format!("Announcement<{}>", E::name()).into()
    }

    fn hash_state(&self, hasher: &mut StateHasher) {
        hasher.add(&self.0);
        self.1.hash_state(hasher);
    }
}

/// Why a connection ended.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Disconnect {
    /// The two sides have different modules or protocols. "Here" is the server.
    #[error("the server refused the client: {0}")]
    Refused(String),
    /// One side ended it, with these words.
    #[error("the connection was closed: {0}")]
    Closed(String),
    /// The client connected afresh.
    #[error("the client has connected again")]
    Replaced,
    /// Nothing was acknowledged for too long.
    #[error("the other side stopped acknowledging packets")]
    TimedOut,
    /// Too much was waiting to be acknowledged.
    #[error("too much data was waiting for the other side")]
    Backlog,
    /// The client sent more packets or inputs than the server allows.
    #[error("the client sent too many packets or inputs")]
    Flood,
    /// A packet made no sense, or was too large.
    #[error("a packet was malformed: {0}")]
    Malformed(String),
}

#[doc(hidden)]
impl From<super::bits::Malformed> for Disconnect {
    fn from(malformed: super::bits::Malformed) -> Self {
        Self::Malformed(malformed.0.into())
    }
}
