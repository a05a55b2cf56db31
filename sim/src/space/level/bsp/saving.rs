//! A level is saved as a map file, so that loading checks it like any other.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_bytes::ByteBuf;

use super::QuakeLevel;

impl Serialize for QuakeLevel {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.map.file.to_bytes())
    }
}

impl<'de> Deserialize<'de> for QuakeLevel {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_bytes(&ByteBuf::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}
