//! What a simulation is made of, as data that saves and other processes can check.

#[cfg(feature = "save")]
mod bytes;
mod compare;
mod enum_table;

use std::collections::BTreeMap;

#[cfg(feature = "save")]
pub use bytes::{BadManifest, MOST_BYTES};
pub use compare::ManifestMismatch;
pub use enum_table::{EnumTable, Numbering};
use nextthink_core::StateHasher;

/// A simulation's [modules](crate::Module), the order of its mutators, and its open enums.
///
/// Types and thinks that were registered outside any module are not in it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
pub struct Manifest {
    pub(crate) modules: Vec<ModuleInfo>,
    /// For each target, the outermost first.
    pub(crate) mutators: BTreeMap<String, Vec<MutatorInfo>>,
    pub(crate) enums: EnumTable,
}

impl Manifest {
    /// The modules, in the order in which they were added.
    pub fn modules(&self) -> &[ModuleInfo] {
        &self.modules
    }

    /// The names of the mutators of a think or handler, in the order in which they are called.
    pub fn mutators_of(&self, target: &str) -> impl Iterator<Item = &str> {
        self.mutators.get(target).into_iter().flatten().map(|it| it.name.as_str())
    }

    /// The variants of the open enums, numbered.
    pub fn enums(&self) -> &EnumTable {
        &self.enums
    }
}

/// Items such as ``component `Health` ``, each with its traits.
pub(crate) type Schema = BTreeMap<String, Traits>;

/// Parts such as ``field `0` ``, each with what it is, such as `i32`.
pub(crate) type Traits = BTreeMap<String, String>;

/// One module of a [`Manifest`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
pub struct ModuleInfo {
    pub(crate) name: String,
    pub(crate) version: u32,
    pub(crate) schema: Schema,
}

impl ModuleInfo {
    /// The module's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The version that its author gave it.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// Covers the names of all that the module has, and with the feature `save`, the names and kinds
    /// of its types' fields. It does not cover code.
    pub fn schema_hash(&self) -> u64 {
        let mut hasher = StateHasher::default();
        hasher.add(&self.schema);
        hasher.finish().expect("text can be hashed")
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct MutatorInfo {
    pub module: Option<String>,
    pub name: String,
}
