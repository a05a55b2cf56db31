//! One run-time message on its own: an input, or one that is held for the next tick.

use std::borrow::Cow;

use nextthink_core::{Entity, Remapper, StateHasher};
use smallvec::SmallVec;

use super::MessageType;
use crate::message::{AnyMessage, Post};

#[derive(Clone)]
pub struct DynamicLetter {
    pub kind: MessageType,
    /// Of the right size, and with the padding cleared.
    pub bytes: SmallVec<[u8; 32]>,
}

impl DynamicLetter {
    /// `bytes` are of the right size.
    pub fn boxed(kind: &MessageType, bytes: &[u8]) -> Box<dyn AnyMessage> {
        let mut bytes = SmallVec::from_slice(bytes);
        kind.layout().clear_padding(&mut bytes);
        Box::new(Self { kind: kind.clone(), bytes })
    }
}

impl AnyMessage for DynamicLetter {
    fn name(&self) -> Cow<'static, str> {
        self.kind.name().to_owned().into()
    }

    #[cfg(feature = "save")]
    fn key(&self) -> nextthink_core::engine::TypeKey {
        self.kind.key()
    }

    fn hash(&self, hasher: &mut StateHasher) {
        self.kind.layout().hash(&self.bytes, hasher);
    }

    fn post(&self, post: &mut Post, target: Entity, sender: Option<Entity>) {
        post.send_dynamic(target, sender, &self.kind, &self.bytes);
    }

    #[cfg(feature = "save")]
    fn savable(&self) -> &dyn crate::save::SavableMessage {
        self
    }

    /// Bytes may hide handles or ticks, if there are enough of them.
    fn rewrite(&mut self, remapper: &mut Remapper) {
        if self.bytes.len() >= size_of::<Entity>() {
            remapper.refuse::<MessageType>();
        }
    }

    fn duplicate(&self) -> Box<dyn AnyMessage> {
        Box::new(self.clone())
    }
}
