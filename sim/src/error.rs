//! What can go wrong in building and ticking a simulation.

use std::any::Any;
use std::fmt;

use nextthink_core::{AliasError, Entity, NameClash, Tick};

/// Why a simulation could not be built.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// The parameters of a think or handler overlap.
    #[error("the parameters of `{think}` overlap: {cause}")]
    Alias {
        /// The think or handler.
        think: String,
        /// The component that is borrowed twice.
        cause: AliasError,
    },
    /// Two functions have the same name.
    #[error(
        "the name `{name}` of `{second}` is taken by `{first}`; change it with `Builder::named`"
    )]
    ThinkName {
        /// The name, or one with the same hash.
        name: String,
        /// The function that was registered first.
        first: &'static str,
        /// The other.
        second: &'static str,
    },
    /// Two message types have the same name.
    #[error(transparent)]
    MessageName(#[from] NameClash),
    /// Modules, mutators, classes or open enums do not fit together.
    #[error(transparent)]
    Module(#[from] ModuleError),
    /// Something that there can be one of was registered again.
    #[error("the {kind} for `{name}` is registered twice")]
    Twice {
        /// What it is.
        kind: &'static str,
        /// The type that it is for.
        name: String,
    },
    /// `named` came before any think or handler.
    #[error("`named({0:?})` must follow the think, handler or exclusive step that it names")]
    NothingToName(String),
    /// A setting is out of range.
    #[error("{setting} must be from {min} to {max}, not {value}")]
    OutOfRange {
        /// Which setting.
        setting: &'static str,
        /// What was given.
        value: u64,
        /// The least allowed.
        min: u64,
        /// The most allowed.
        max: u64,
    },
    /// The save to start from could not be loaded.
    #[cfg(feature = "save")]
    #[error(transparent)]
    Load(#[from] crate::save::LoadError),
    /// The default thread pool could not start.
    #[cfg(feature = "rayon")]
    #[error(transparent)]
    Pool(#[from] nextthink_jobs::PoolError),
}

/// Why the parts of a game do not fit together.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ModuleError {
    /// Two modules have this name.
    #[error("the module `{0}` was added twice")]
    Duplicate(String),
    /// A module requires one that was not added.
    #[error("the module `{module}` requires `{required}`; add it with `Builder::module`")]
    Missing {
        /// The one that requires.
        module: String,
        /// The one that is missing.
        required: String,
    },
    /// A module requires another version of one that was added.
    #[error("the module `{module}` requires `{required}` at a version in {versions}, not {found}")]
    Version {
        /// The one that requires.
        module: String,
        /// The one that is required.
        required: String,
        /// The range that would do.
        versions: String,
        /// The version that was added.
        found: u32,
    },
    /// Each of these modules requires the next, and the last is the first.
    #[error("modules require each other in a cycle: {}", .0.join(" -> "))]
    Cycle(Vec<String>),
    /// Two things of one kind have the same name.
    #[error("the {kind} `{name}` is defined twice: by `{first}` and by `{second}`")]
    Name {
        /// `class`, `resource`, `open enum` or `variant`.
        kind: &'static str,
        /// The name.
        name: String,
        /// The Rust type that was registered first.
        first: &'static str,
        /// The other.
        second: &'static str,
    },
    /// Variants were added to an open enum that was not.
    #[error("the open enum `{0}` is extended, but was not added with `Builder::variants`")]
    NoBaseEnum(&'static str),
    /// No function has the name that a mutator gave.
    #[error("the mutator `{mutator}` targets `{target}`, which does not exist{}", hint(.similar))]
    UnknownTarget {
        /// The mutator.
        mutator: String,
        /// The name that it gave.
        target: String,
        /// The functions that have this name in some other module.
        similar: Vec<String>,
    },
    /// A mutator's target is another kind of function, or handles another message.
    #[error("the mutator `{mutator}` is for {expected}, which `{target}` is not")]
    WrongTarget {
        /// The mutator.
        mutator: String,
        /// Its target.
        target: String,
        /// What it could wrap.
        expected: String,
    },
}

fn hint(similar: &[String]) -> String {
    if similar.is_empty() { String::new() } else { format!("; try `{}`", similar.join("` or `")) }
}

/// The entity that code was running for when it panicked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Culprit {
    /// This entity.
    Entity(Entity),
    /// One of the chunk, or of the slice, that starts with this entity.
    Chunk(Entity),
}

/// What undid a tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// User code panicked.
    Panic,
    /// The tick went past one of its [`Limits`](crate::Limits). The think and culprit are those that
    /// happened to cross the line: likely the cause, but they can vary with timing.
    Limit,
    /// Under [`Builder::self_check`](crate::Builder::self_check), two runs of the tick differed or
    /// could not be compared.
    SelfCheck,
}

/// The tick did not happen: the world is as it was, and the tick's inputs wait in
/// [`Simulation::pending_inputs`](crate::Simulation::pending_inputs).
///
/// If several jobs panic, this is the first in job order, whatever the number of threads.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct TickError {
    /// The tick that was attempted.
    pub tick: Tick,
    /// What went wrong.
    pub fault: Fault,
    /// The think, handler or exclusive step. `None` for other code, such as a component's `Clone`.
    pub think: Option<String>,
    /// Whom it was running for.
    pub culprit: Option<Culprit>,
    /// What the panic said, or what the self-check found.
    pub message: String,
}

impl TickError {
    /// Describes a panic, unless it carries a description already.
    pub(crate) fn from_panic(
        panic: Box<dyn Any + Send>,
        tick: Tick,
        think: Option<&str>,
        culprit: Option<Culprit>,
    ) -> Box<Self> {
        panic.downcast().unwrap_or_else(|panic| {
            let literal = panic.downcast_ref::<&str>().copied();
            let message = literal.or(panic.downcast_ref::<String>().map(String::as_str));
            let message = message.unwrap_or("(the panic has no text)").to_owned();
            Box::new(Self {
                tick,
                fault: Fault::Panic,
                think: think.map(str::to_owned),
                culprit,
                message,
            })
        })
    }
}

impl fmt::Display for TickError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cause = match self.fault {
            Fault::Panic => "a panic",
            Fault::Limit => "a limit",
            Fault::SelfCheck => "the self-check",
        };
        write!(f, "tick {} was undone by {cause}", self.tick)?;
        if let Some(think) = &self.think {
            write!(f, " in `{think}`")?;
        }
        match self.culprit {
            Some(Culprit::Entity(entity)) => write!(f, " for entity {entity}")?,
            Some(Culprit::Chunk(first)) => write!(f, " for the entities from {first} on")?,
            None => {}
        }
        write!(f, ": {}", self.message)
    }
}
