//! What a program's routines may run and wait for.

use std::any::TypeId;
use std::borrow::Cow;

use nextthink_core::StateHasher;
use nextthink_core::engine::TypeMap;

use crate::StateHash;
use crate::errand::Jobs;
use crate::message::Message;

/// A hash of a message's name.
#[derive(Clone, Copy, PartialEq, StateHash)]
pub struct MessageId(pub u64);

impl MessageId {
    pub fn of<M: Message>() -> Self {
        let mut hasher = StateHasher::default();
        hasher.add(&*M::name());
        Self(hasher.finish().expect("text has a hash"))
    }
}

#[derive(Clone, Default)]
pub struct Registry {
    pub routines: TypeMap<()>,
    pub awaited: TypeMap<MessageId>,
    pub jobs: Jobs,
}

impl Registry {
    pub fn check_routine(&self, routine: TypeId, name: fn() -> Cow<'static, str>) {
        let is_known = self.routines.contains_key(&routine);
        assert!(is_known, "cannot run `{}`: register it with `Builder::routine`", name());
    }

    pub fn message_id(&self, (message, name): (TypeId, Cow<'static, str>)) -> MessageId {
        *self.awaited.get(&message).unwrap_or_else(|| {
            panic!("cannot wait for `{name}`: register it with `Builder::awaits`")
        })
    }
}
