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

/// A failure whose cause has been noted as the thread's last. It is no more than the code, so that
/// results travel in registers.
#[derive(Clone, Copy)]
pub struct Error(nt_status);

/// Misses are routine, so their text is put together only if it is asked for.
enum Cause {
    Gone(nt_entity),
    Absent(nt_entity),
    Text(String),
}

impl nt_status {
    #[cold]
    pub(crate) fn because(self, reason: impl fmt::Display) -> Error {
        Error::new(self, Cause::Text(reason.to_string()))
    }
}

impl Error {
    #[inline(never)]
    fn new(status: nt_status, cause: Cause) -> Self {
        // A thread that is ending may have lost its storage.
        _ = LAST_CAUSE.try_with(|last| last.replace(cause));
        Self(status)
    }

    pub fn gone(entity: nt_entity) -> Self {
        Self::new(nt_status::NT_GONE, Cause::Gone(entity))
    }

    pub fn absent(entity: nt_entity) -> Self {
        Self::new(nt_status::NT_ABSENT, Cause::Absent(entity))
    }

    pub fn status(self) -> nt_status {
        self.0
    }
}

/// The cause of the thread's last error.
pub fn last_cause() -> String {
    let text = LAST_CAUSE.try_with(|last| match *last.borrow() {
        Cause::Gone(bits) => describe(bits, "is gone"),
        Cause::Absent(bits) => describe(bits, "has no such component"),
        Cause::Text(ref text) => text.clone(),
    });
    text.unwrap_or_default()
}

fn describe(bits: nt_entity, state: &str) -> String {
    match nextthink::Entity::from_bits(bits) {
        Some(entity) => format!("entity {entity} {state}"),
        None => format!("{bits} is not the handle of any entity"),
    }
}

impl From<ValueError> for Error {
    #[cold]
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
        Self::gone(entity.to_bits())
    }
}

thread_local! {
    static LAST_CAUSE: RefCell<Cause> = const { RefCell::new(Cause::Text(String::new())) };
    static LAST_TEXT: RefCell<CString> = RefCell::default();
}

/// Runs the body of a function of the interface.
#[inline(always)]
pub fn report(body: impl FnOnce() -> Result) -> nt_status {
    catch(nt_status::NT_INTERNAL, body)
}

/// Runs `body`, for which a panic means `on_panic`.
#[inline(always)]
pub fn catch(on_panic: nt_status, body: impl FnOnce() -> Result) -> nt_status {
    // Returning the code through `catch_unwind` would cost a stalled load.
    let mut status = nt_status::NT_OK;
    let run = || _ = body().inspect_err(|error| status = error.0);
    match catch_unwind(AssertUnwindSafe(run)) {
        Ok(()) => status,
        Err(panic) => explain_panic(on_panic, panic).0,
    }
}

#[cold]
fn explain_panic(status: nt_status, panic: Box<dyn Any + Send>) -> Error {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    status.because(text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic"))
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
    let text = last_cause().replace('\0', "\\0");
    let text = SETTINGS.iter().fold(text, |text, (rust, c)| text.replace(rust, c));
    let kept = LAST_TEXT.try_with(|kept| {
        kept.replace(CString::new(text).unwrap_or_default());
        kept.borrow().as_ptr()
    });
    kept.unwrap_or(c"".as_ptr())
}
