//! Saves, loads and compares lists of messages: those held for the next tick, and inputs.

use std::any::Any;

use nextthink_core::codec::{Mismatch, Put, Savable};
use nextthink_core::engine::Contained;
use nextthink_core::save::engine::{Loader, Recipe, Recipes, Saver};
use nextthink_core::save::{Difference, LoadError, SaveError};

use crate::message::{AnyMessage, Message, Parcel};

pub trait SavableMessage {
    fn save(&self, saver: &mut Saver) -> Result<(), SaveError>;
    fn compare(&self, other: &dyn AnyMessage) -> Option<Mismatch>;
    #[cfg(feature = "json")]
    fn json(&self) -> nextthink_core::codec::Json;
}

impl<M: Message> SavableMessage for M {
    fn save(&self, saver: &mut Saver) -> Result<(), SaveError> {
        saver.value(&savable(), self)
    }

    fn compare(&self, other: &dyn AnyMessage) -> Option<Mismatch> {
        match (other as &dyn Any).downcast_ref() {
            Some(other) => savable().compare([self, other]),
            None => Some(Mismatch::whole([<M as Message>::name().into(), other.name().into()])),
        }
    }

    #[cfg(feature = "json")]
    fn json(&self) -> nextthink_core::codec::Json {
        savable().printer()(self)
    }
}

fn savable<M: Message>() -> Savable<M> {
    Savable { name: <M as Message>::name(), codec: M::codec, hash: M::hash_state }
}

pub fn recipe<Old: Message, New: Message>(
    migrate: impl Fn(Old) -> New + Send + Sync + 'static,
) -> Recipe<Box<dyn AnyMessage>> {
    Recipe::new(savable(), migrate, |mut messages| -> Box<dyn AnyMessage> {
        Box::new(messages.pop().expect("messages are stored one at a time"))
    })
}

pub fn save<'a>(
    mut parcels: impl Iterator<Item = &'a Parcel> + Clone,
    saver: &mut Saver,
) -> Result<(), SaveError> {
    saver.bytes.put_count(parcels.clone().count());
    parcels.try_for_each(|parcel| {
        saver.bytes.put(parcel.target);
        saver.bytes.put(parcel.sender);
        parcel.message.savable().save(saver)
    })
}

pub fn load(
    loader: &mut Loader<'_>,
    recipes: &Recipes<Box<dyn AnyMessage>>,
) -> Result<Vec<Parcel>, LoadError> {
    let mut parcels = Vec::new();
    for _ in 0..loader.cursor.count()? {
        let (target, sender) = (loader.cursor.get()?, loader.cursor.get()?);
        let message = loader.value(recipes)?.map(Contained::new);
        parcels.extend(message.map(|message| Parcel { target, sender, message }));
    }
    Ok(parcels)
}

pub fn diff(lists: [&[Parcel]; 2]) -> Option<Difference> {
    let of_pair = |(left, right): (&Parcel, &Parcel)| {
        let addresses = [left, right].map(|it| (it.sender, it.target));
        Difference::between("the sender and target of a held message", addresses).or_else(|| {
            let mismatch = left.message.savable().compare(&**right.message)?;
            Some(Difference::new(Some(left.target), &left.message.name(), mismatch))
        })
    };
    (lists[0].iter().zip(lists[1]).find_map(of_pair))
        .or_else(|| Difference::between("the number of held messages", lists.map(<[_]>::len)))
}
