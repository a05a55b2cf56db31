//! Saves, loads and compares messages that are defined at run time.

use std::any::Any;

use nextthink_core::codec::Mismatch;
use nextthink_core::save::SaveError;
use nextthink_core::save::engine::{Recipe, Saver};

use super::mail::{self, SavableMessage};
use crate::Message;
use crate::dynamic::MessageType;
use crate::dynamic::letter::DynamicLetter;
use crate::message::AnyMessage;

#[derive(Message, Clone)]
#[nextthink(name = "nextthink::DynamicMessage")]
struct Saved {
    name: Vec<u8>,
    bytes: Vec<u8>,
}

impl SavableMessage for DynamicLetter {
    fn save(&self, saver: &mut Saver) -> Result<(), SaveError> {
        Saved { name: self.kind.name().into(), bytes: self.bytes.to_vec() }.save(saver)
    }

    fn compare(&self, other: &dyn AnyMessage) -> Option<Mismatch> {
        let twin = (other as &dyn Any).downcast_ref::<Self>();
        match twin.filter(|it| it.key() == self.key()) {
            Some(twin) => (self.bytes != twin.bytes)
                .then(|| Mismatch::whole([self, twin].map(|it| format!("{:?}", it.bytes)))),
            None => Some(Mismatch::whole([self.name().into(), other.name().into()])),
        }
    }

    #[cfg(feature = "json")]
    fn json(&self) -> nextthink_core::codec::Json {
        self.kind.layout().json(&self.bytes)
    }
}

/// Reads any of the `known` messages.
pub fn recipe(known: Vec<MessageType>) -> Recipe<Box<dyn AnyMessage>> {
    mail::recipe(std::convert::identity::<Saved>).and_then(move |saved| {
        let Saved { name, bytes } = (&*saved as &dyn Any).downcast_ref().expect("it was just read");
        let name = String::from_utf8_lossy(name);
        let kind = known.iter().find(|kind| kind.name() == name);
        let kind = kind.ok_or_else(|| format!("this program has no handler for `{name}`"))?;
        kind.check_size(1, bytes.len()).map_err(|error| error.to_string())?;
        Ok(DynamicLetter::boxed(kind, bytes))
    })
}
