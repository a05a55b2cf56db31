//! Tests across the nextthink crates.
