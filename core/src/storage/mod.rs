//! Copy-on-write storage, from bytes up to chunks.
//!
//! ```text
//! Entity --slots--> Place --chunks--> Chunk --columns--> Buffer --row--> value
//! ```
//!
//! Slot pages, chunks and buffers are reference counted, and never written while shared.

pub mod archetype;
pub mod buffer;
pub mod chunk;
pub mod descriptor;
mod element;
pub mod free;
pub mod journal;
pub mod recycle;
pub mod registry;
pub mod row;
pub mod slots;
pub mod tables;
pub mod workshop;
