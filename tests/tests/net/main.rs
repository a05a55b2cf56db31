//! Replication, over a simulated link.

#![cfg(not(nextthink_loom))]

mod chaos;
mod connection;
mod fields;
mod hostile;
mod losses;
mod rig;
#[allow(dead_code)]
#[path = "../suite/support.rs"]
mod support;
mod visibility;
