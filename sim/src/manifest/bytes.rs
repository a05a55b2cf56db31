//! Manifests and enum tables as MessagePack.

use hashbrown::HashSet;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{EnumTable, Manifest};

/// Decoded text takes many times the room of its bytes, so this bounds memory.
pub const MOST_BYTES: usize = 1 << 20;
const MOST_NESTING: usize = 16;

/// Some bytes are not a manifest or an enum table.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the manifest is corrupt: {0}")]
pub struct BadManifest(String);

impl Manifest {
    /// The manifest for a file or another process. Equal manifests give equal bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        encode(self)
    }

    /// The reverse of [`to_bytes`](Self::to_bytes), for bytes from anywhere. It refuses over 1 MiB.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, BadManifest> {
        let (manifest, mut names) = (decode::<Self>(bytes)?, HashSet::new());
        if !manifest.modules.iter().all(|it| names.insert(it.name.clone())) {
            return Err(BadManifest("it has a module twice".into()));
        }
        let mut owners = manifest.mutators.values().flatten().flat_map(|it| &it.module);
        if !owners.all(|module| names.contains(module)) {
            return Err(BadManifest("a mutator is of no module that it has".into()));
        }
        Ok(Self { enums: manifest.enums.checked()?, ..manifest })
    }
}

impl EnumTable {
    /// The table alone, for a process that need not have the same modules.
    pub fn to_bytes(&self) -> Vec<u8> {
        encode(self)
    }

    /// The reverse of [`to_bytes`](Self::to_bytes), for bytes from anywhere. It refuses over 1 MiB.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, BadManifest> {
        decode::<Self>(bytes)?.checked()
    }

    fn checked(self) -> Result<Self, BadManifest> {
        let ascends = self.0.values().all(|names| names.is_sorted_by(|a, b| a < b));
        ascends.then_some(self).ok_or_else(|| BadManifest("variants are out of order".into()))
    }
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec(value).expect("text and numbers can be written to memory")
}

fn decode<T: DeserializeOwned>(mut bytes: &[u8]) -> Result<T, BadManifest> {
    if bytes.len() > MOST_BYTES {
        return Err(BadManifest(format!("it has more than {MOST_BYTES} bytes")));
    }
    let mut deserializer = rmp_serde::Deserializer::new(&mut bytes);
    deserializer.set_max_depth(MOST_NESTING);
    let value = T::deserialize(&mut deserializer).map_err(|it| BadManifest(it.to_string()))?;
    if bytes.is_empty() { Ok(value) } else { Err(BadManifest("bytes are left over".into())) }
}
