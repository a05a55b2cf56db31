//! Single values as JSON, for people to read.

use std::fmt::Display;

use serde::{Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};

/// One line of JSON, which stays on one line in an indented document.
pub type Json = Box<RawValue>;

/// For values that JSON is sure to have a form for.
pub fn json(value: impl Serialize) -> Json {
    to_raw_value(&value).expect("all keys are text, and nothing else can fail")
}

/// Stands in for a value that has neither serde nor `Debug`.
pub fn unprintable(type_name: &str) -> Json {
    json(format!("<{type_name}>"))
}

/// An object whose keys keep their order.
pub struct Object<K, V>(pub Vec<(K, V)>);

impl<K: Serialize, V: Serialize> Serialize for Object<K, V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

/// JSON has no infinity or NaN, and `null` would hide which it was.
pub struct Float<F>(pub F);

impl<F: Serialize + Display + Copy + Into<f64>> Serialize for Float<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0.into().is_finite() {
            self.0.serialize(serializer)
        } else {
            serializer.collect_str(&self.0)
        }
    }
}

/// Lays a value out as serde would. `variant` is empty for a struct.
pub fn assemble(variant: &str, mut fields: Vec<(&str, Json)>) -> Json {
    let content = match fields[..] {
        [] if !variant.is_empty() => return json(variant),
        [("" | "0", _)] => fields.remove(0).1,
        [("0", _), ..] => json(fields.iter().map(|(_, value)| value).collect::<Vec<_>>()),
        _ => json(Object(fields)),
    };
    if variant.is_empty() { content } else { json(Object(vec![(variant, content)])) }
}
