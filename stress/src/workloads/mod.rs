//! The workloads, written on the public API the way the README teaches.

pub mod battle;
pub mod census;
pub mod churn;
mod hashing;
pub mod skirmish;
pub mod sleepers;
pub mod swarm;

use nextthink::Builder;
use nextthink::prelude::*;

/// The seconds in a tick.
const DT: f32 = 0.015625;

/// A workload that is set up, and waits for an executor.
pub struct Workload {
    pub builder: Builder,
    /// The sum of the digests of all entities.
    pub checksum: fn(&Snapshot) -> u64,
}

#[derive(Component, Clone, Copy)]
struct Id(u32);

#[derive(Component, Clone, Copy)]
struct Velocity(Vec3);

#[derive(Component, Clone, Copy)]
struct Cooldown(u32);

fn advance(position: &mut Position, velocity: &Velocity) {
    position.0 += velocity.0 * DT;
}
