//! Prints the outcome of a run.

mod json;
mod table;

pub use json::{TickTimes, round, write_json};
pub use table::write_table;
