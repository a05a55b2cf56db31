//! What can go wrong in saving and loading.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::codec::{Fault, Malformed};
use crate::storage::registry::RegisterError;

/// Why a snapshot or a replay could not be written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SaveError {
    /// Some state has no way to be saved, or would not load as it is.
    #[error("cannot save `{name}`: {reason}")]
    Unsavable {
        /// The component, resource or message.
        name: String,
        /// What is wrong, and in which field.
        reason: String,
    },
    /// Writing failed.
    #[error("cannot write the save: {0}")]
    Io(#[from] io::Error),
}

/// Why a save or a replay could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// It does not begin as such a file does.
    #[error("this is not a nextthink {0}")]
    WrongFormat(&'static str),
    /// It is in a format that this version of the library does not know.
    #[error("the file has format version {found}, and this build reads version {supported}")]
    Version {
        /// The file's.
        found: u32,
        /// The newest that can be read.
        supported: u32,
    },
    /// It is larger than the limit.
    #[error("the file claims {size} bytes, over the limit of {limit}; see `Builder::largest_save`")]
    TooLarge {
        /// The size that it claims.
        size: u64,
        /// The most allowed.
        limit: u64,
    },
    /// It ends early.
    #[error("the file is cut short")]
    Truncated,
    /// It fails its checksum, or contradicts itself.
    #[error("the file is corrupt: {0}")]
    Corrupt(&'static str),
    /// It has something that this program does not know by that name.
    #[error("the file has the {kind} `{name}`, which this program does not know; {remedy}")]
    Unknown {
        /// `component`, `resource`, `message` or `scheduled think`.
        kind: &'static str,
        /// Its stable name.
        name: String,
        /// How to make it known.
        remedy: &'static str,
    },
    /// The saved values of a type do not fit it, or its codec or migration panicked.
    #[error("cannot load `{name}`: {reason}")]
    Unreadable {
        /// The component, resource or message.
        name: String,
        /// What is wrong, and in which field.
        reason: String,
    },
    /// It was made with other modules. The cause is a `ManifestMismatch`.
    #[error(
        "the file (\"there\") has other modules: {0}; \
         raise that module's version, or use `Builder::accept_changes`"
    )]
    Modules(Box<dyn std::error::Error + Send + Sync>),
    /// Its types cannot all be in one world.
    #[error(transparent)]
    Register(#[from] RegisterError),
    /// Reading failed.
    #[error("cannot read the file: {0}")]
    Io(#[from] io::Error),
}

#[doc(hidden)]
impl From<Malformed> for LoadError {
    fn from(Malformed(what): Malformed) -> Self {
        Self::Corrupt(what)
    }
}

/// Runs a user's codec or migration, and makes a fault of its panic.
pub fn guarded<T>(code: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    catch_unwind(AssertUnwindSafe(code)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied());
        Err(format!("its code panicked: {}", text.unwrap_or("(no text)")))
    })
}
