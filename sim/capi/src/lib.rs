//! The C interface of nextthink. `include/nextthink.h` declares it, and `docs/c.md` is the manual.
//!
//! Every function has the same safety contract, which is at the top of the header. Safety comments
//! call it "the header's contract".

#![allow(unsafe_code, non_camel_case_types, clippy::missing_safety_doc)]

#[cfg(target_endian = "big")]
compile_error!("columns of handles are lent as `uint64_t`, which needs a little-endian target");

#[cfg(panic = "abort")]
compile_error!("a failed tick is undone by unwinding, so build with `panic = \"unwind\"`");

// In the order of the header.
mod status;

mod types;

mod game;

mod config;

mod sim;

mod edit;

mod mail;

mod call;

mod commands;

mod snapshot;

mod save;

mod inspect;

mod space;

mod search;

mod raw;
