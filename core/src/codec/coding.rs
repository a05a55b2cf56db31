//! The ways in which one field of many values becomes bytes.

use std::any::type_name;
use std::borrow::Borrow;
use std::sync::Arc;

use rmp_serde::{Deserializer, Serializer};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use super::Fault;
use super::bytes::{Cursor, Malformed, Put};
#[cfg(feature = "json")]
use super::json::{Json, json};
use super::plain::Plain;

/// Decoding recurses, so a deeper value could overflow the stack.
const MOST_NESTING: usize = 128;

pub trait Coding<F> {
    /// Whether every value is sure to come back as it was.
    const IS_EXACT: bool;

    /// The name in saves; `None` if nothing can be saved.
    fn kind() -> Option<String>;

    fn write(
        values: impl Iterator<Item: Borrow<F>>,
        count: usize,
        out: &mut Vec<u8>,
    ) -> Result<(), Fault>;

    fn read(bytes: &[u8], count: usize) -> Result<Vec<F>, Fault>;

    /// `None` if JSON has no form for the value.
    #[cfg(feature = "json")]
    fn json(value: &F) -> Option<Json>;
}

pub struct Fixed;

impl<F: Plain> Coding<F> for Fixed {
    const IS_EXACT: bool = true;

    fn kind() -> Option<String> {
        Some(F::kind())
    }

    fn write(
        values: impl Iterator<Item: Borrow<F>>,
        count: usize,
        out: &mut Vec<u8>,
    ) -> Result<(), Fault> {
        out.put_all::<F>(values, count);
        Ok(())
    }

    fn read(bytes: &[u8], count: usize) -> Result<Vec<F>, Fault> {
        let mut cursor = Cursor(bytes);
        let values = cursor.values(count)?;
        cursor.finish()?;
        Ok(values)
    }

    #[cfg(feature = "json")]
    fn json(value: &F) -> Option<Json> {
        Some(json(value.readable()))
    }
}

/// A container that is no more than a run of plain values.
pub trait PlainList: AsRef<[Self::Item]> + From<Vec<Self::Item>> {
    type Item: Plain;
}

impl<P: Plain> PlainList for Vec<P> {
    type Item = P;
}

impl<P: Plain> PlainList for Box<[P]> {
    type Item = P;
}

impl<P: Plain> PlainList for Arc<[P]> {
    type Item = P;
}

/// The length of each list, and then its items.
pub struct Listed;

impl<F: PlainList> Coding<F> for Listed {
    const IS_EXACT: bool = true;

    fn kind() -> Option<String> {
        Some(format!("[{}]", F::Item::kind()))
    }

    fn write(
        values: impl Iterator<Item: Borrow<F>>,
        _: usize,
        out: &mut Vec<u8>,
    ) -> Result<(), Fault> {
        values.for_each(|list| out.put_list(list.borrow().as_ref()));
        Ok(())
    }

    fn read(bytes: &[u8], count: usize) -> Result<Vec<F>, Fault> {
        let mut cursor = Cursor(bytes);
        let lists = (0..count).map(|_| cursor.list().map(F::from)).collect::<Result<_, _>>()?;
        cursor.finish()?;
        Ok(lists)
    }

    #[cfg(feature = "json")]
    fn json(list: &F) -> Option<Json> {
        Some(json(list.as_ref().iter().map(|item| item.readable()).collect::<Vec<_>>()))
    }
}

/// One MessagePack value after another, with fields and variants by name.
pub struct MessagePack;

impl<F: Serialize + DeserializeOwned> Coding<F> for MessagePack {
    const IS_EXACT: bool = false;

    fn kind() -> Option<String> {
        Some("serde".into())
    }

    fn write(
        mut values: impl Iterator<Item: Borrow<F>>,
        _: usize,
        out: &mut Vec<u8>,
    ) -> Result<(), Fault> {
        let mut serializer = Serializer::new(out).with_struct_map();
        let written = values.try_for_each(|value| value.borrow().serialize(&mut serializer));
        written.map_err(|error| error.to_string())
    }

    fn read(bytes: &[u8], count: usize) -> Result<Vec<F>, Fault> {
        check_shape(bytes, count)?;
        let mut deserializer = Deserializer::from_read_ref(bytes);
        let mut lost = None;
        let mut note =
            |path: serde_ignored::Path<'_>| _ = lost.get_or_insert_with(|| path.to_string());
        let values = (0..count).map(|_| serde_ignored::deserialize(&mut deserializer, &mut note));
        let values = values.collect::<Result<_, _>>().or_else(|_| {
            // The watcher cannot follow maps whose keys are tuples or structs.
            let mut deserializer = Deserializer::from_read_ref(bytes);
            (0..count).map(|_| F::deserialize(&mut deserializer)).collect()
        });
        let values = values.map_err(|error| error.to_string())?;
        lost.map_or(Ok(values), |path| {
            Err(format!("its saved `{path}` would be lost; that needs a migration"))
        })
    }

    #[cfg(feature = "json")]
    fn json(value: &F) -> Option<Json> {
        serde_json::value::to_raw_value(value).ok()
    }
}

/// Skims the values, so that no user's code sees a length that is not backed by data. The decoder's
/// own depth limit does not count enums, but here they are maps.
fn check_shape(bytes: &[u8], count: usize) -> Result<(), Fault> {
    let mut deserializer = Deserializer::from_read_ref(bytes);
    deserializer.set_max_depth(MOST_NESTING);
    let mut skim = || IgnoredAny::deserialize(&mut deserializer).map(drop);
    (0..count).try_for_each(|_| skim()).map_err(|error| error.to_string())?;
    if skim().is_ok() { Err(Malformed("values are left over").into()) } else { Ok(()) }
}

pub struct Unsavable;

impl<F> Coding<F> for Unsavable {
    const IS_EXACT: bool = true;

    fn kind() -> Option<String> {
        None
    }

    fn write(_: impl Iterator<Item: Borrow<F>>, _: usize, _: &mut Vec<u8>) -> Result<(), Fault> {
        Err(lacks_serde::<F>())
    }

    fn read(_: &[u8], _: usize) -> Result<Vec<F>, Fault> {
        Err(lacks_serde::<F>())
    }

    #[cfg(feature = "json")]
    fn json(_: &F) -> Option<Json> {
        None
    }
}

fn lacks_serde<F>() -> Fault {
    format!("`{}` needs serde's `Serialize` and `DeserializeOwned`", type_name::<F>())
}
