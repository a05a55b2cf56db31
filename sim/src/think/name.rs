//! The stable names of thinks, and the ids that stand for them in state.

use std::any::{TypeId, type_name};
use std::borrow::Cow;

use hashbrown::HashMap;
use nextthink_core::engine::{TypeMap, without_modules};

use crate::StateHash;

/// A hash of a think's name, so the same in every process. A clash is a build error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, StateHash)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
pub struct ThinkId(pub(crate) u32);

impl ThinkId {
    /// 32-bit FNV-1a.
    #[inline]
    pub fn of(name: &str) -> Self {
        let step = |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        Self(name.bytes().fold(0x811C_9DC5, step))
    }

    #[inline]
    pub fn with_salt(self, salt: u32) -> u64 {
        u64::from(salt) << 32 | u64::from(self.0)
    }
}

/// A think, handler or exclusive step, by its position in the order of registration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ThinkIndex(pub u32);

/// A function's own name; for a closure, that of the function around it.
#[inline]
pub fn default_name<F>() -> Cow<'static, str> {
    match type_name::<F>().strip_suffix("::{{closure}}") {
        Some(outer) => {
            format!("closure in {}", without_modules(outer.trim_end_matches("::{{closure}}")))
                .into()
        }
        None => without_modules(type_name::<F>()),
    }
}

pub fn is_closure<F>() -> bool {
    type_name::<F>().ends_with("{{closure}}")
}

/// The thinks that entities may schedule.
#[derive(Default)]
pub struct Schedulable {
    pub by_id: HashMap<ThinkId, ThinkIndex>,
    /// The first registration of each function.
    pub by_type: TypeMap<ThinkId>,
}

impl Schedulable {
    #[inline]
    pub fn id_of_type(&self, function: TypeId) -> Option<ThinkId> {
        self.by_type.get(&function).copied()
    }
}
