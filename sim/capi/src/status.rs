//! Turns errors and panics into a code, and a message that waits on the calling thread.

use std::any::Any;
use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use nextthink::dynamic::ValueError;

use crate::types::nt_entity;

/// How a call went. One that fails has changed nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub enum nt_status {
    /// It worked.
    NT_OK = 0,
    /// A pointer is null.
    NT_NULL,
    /// An argument is out of range, or contradicts another.
    NT_INVALID,
    /// The game has no such component, message or scheduled think.
    NT_UNKNOWN_ID,
    /// A size is not that of the component or message.
    NT_WRONG_SIZE,
    /// The handle names no living entity.
    NT_GONE,
    /// The entity lacks the component.
    NT_ABSENT,
    /// The simulation is in another call: on another thread, or around this callback.
    NT_BUSY,
    /// A queue or limit has no room.
    NT_FULL,
    /// The tick was undone.
    NT_TICK_FAILED,
    /// That tick is not among those kept for rollback, or in the log.
    NT_NOT_KEPT,
    /// No newer snapshot came in time.
    NT_TIMEOUT,
    /// The save is corrupt, or does not fit the game.
    NT_BAD_SAVE,
    /// A file could not be read or written, or a thread started.
    NT_SYSTEM,
    /// The library has a bug.
    NT_INTERNAL,
}

pub type Result<T = ()> = std::result::Result<T, Error>;

/// Misses are routine, so their text is put together only if it is asked for.
#[derive(Clone)]
pub enum Error {
    Gone(nt_entity),
    Absent(nt_entity),
    Other(nt_status, Box<str>),
}

impl nt_status {
    #[cold]
    pub(crate) fn because(self, reason: impl fmt::Display) -> Error {
        Error::Other(self, reason.to_string().into())
    }
}

impl Error {
    pub fn status(&self) -> nt_status {
        match self {
            Self::Gone(_) => nt_status::NT_GONE,
            Self::Absent(_) => nt_status::NT_ABSENT,
            Self::Other(status, _) => *status,
        }
    }

    #[cold]
    pub fn from_panic(status: nt_status, panic: Box<dyn Any + Send>) -> Self {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        status.because(text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Gone(bits) | Self::Absent(bits)) = *self else {
            return if let Self::Other(_, text) = self { f.write_str(text) } else { Ok(()) };
        };
        match (nextthink::Entity::from_bits(bits), self) {
            (None, _) => write!(f, "{bits} is not the handle of any entity"),
            (Some(entity), Self::Gone(_)) => write!(f, "entity {entity} is gone"),
            (Some(entity), _) => write!(f, "entity {entity} has no such component"),
        }
    }
}

impl From<ValueError> for Error {
    fn from(error: ValueError) -> Self {
        match error {
            ValueError::Gone(gone) => gone.into(),
            ValueError::Size { .. } => nt_status::NT_WRONG_SIZE.because(error),
            _ => nt_status::NT_INVALID.because(error),
        }
    }
}

impl From<nextthink::Gone> for Error {
    fn from(nextthink::Gone(entity): nextthink::Gone) -> Self {
        Self::Gone(entity.to_bits())
    }
}

thread_local! {
    static LAST_ERROR: RefCell<Option<Error>> = const { RefCell::new(None) };
    static LAST_TEXT: RefCell<CString> = RefCell::default();
}

/// Runs the body of a function of the interface.
#[inline(always)]
pub fn report(body: impl FnOnce() -> Result) -> nt_status {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => nt_status::NT_OK,
        Ok(Err(error)) => remember(error),
        Err(panic) => remember(Error::from_panic(nt_status::NT_INTERNAL, panic)),
    }
}

#[inline(never)]
fn remember(error: Error) -> nt_status {
    let status = error.status();
    // A thread that is ending may have lost its storage.
    _ = LAST_ERROR.try_with(|last| last.replace(Some(error)));
    status
}

/// The settings that the Rust library's errors suggest, as C knows them.
const SETTINGS: [(&str, &str); 7] = [
    ("Builder::history", "nt_config.history"),
    ("Builder::input_capacity", "nt_config.input_capacity"),
    ("Builder::lag_compensation", "nt_config.lag_compensation"),
    ("Builder::rollback", "nt_config.rollback"),
    ("Limits::commands_per_tick", "nt_config.max_commands"),
    ("Limits::entities", "nt_config.max_entities"),
    ("Limits::messages_per_tick", "nt_config.max_messages"),
];

/// Why this thread's latest failed call failed, in UTF-8. It is never null, and lasts until this
/// thread asks again.
#[unsafe(no_mangle)]
pub extern "C" fn nt_last_error() -> *const c_char {
    let text = LAST_ERROR.try_with(|last| last.borrow().as_ref().map(Error::to_string));
    let text = text.ok().flatten().unwrap_or_default().replace('\0', "\\0");
    let text = SETTINGS.iter().fold(text, |text, (rust, c)| text.replace(rust, c));
    let kept = LAST_TEXT.try_with(|kept| {
        kept.replace(CString::new(text).unwrap_or_default());
        kept.borrow().as_ptr()
    });
    kept.unwrap_or(c"".as_ptr())
}
