//! Think functions: how they are named, called and scheduled, and what they can do.

mod batch;
pub mod chore;
mod context;
pub mod dynamic;
mod function;
pub mod mutator;
pub mod name;
mod next_think;
pub mod outbox;
pub mod pass;
mod random;
pub mod runner;
mod signature;
mod step;
mod timer;
pub mod trace;

pub use batch::Batch;
pub use context::Think;
pub use function::{HandlerFn, ThinkFn, ThinkRef};
pub use mutator::{InnerHandler, InnerThink};
pub use next_think::NextThink;
pub use random::Random;
pub use step::Step;
pub use timer::Timer;
