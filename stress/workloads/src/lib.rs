//! The workloads, written on the public API. They use no threads, clock or files.

pub mod battle;
pub mod churn;
mod hashing;
pub mod skirmish;
pub mod sleepers;
pub mod swarm;

use std::ops::{Add, Mul, Sub};

use bytemuck::{Pod, Zeroable};
use nextthink::Builder;
use nextthink::prelude::*;

/// The seconds in a tick.
const DT: f32 = 0.015625;

/// How a workload is written. Both forms register the same steps, and reach the same checksum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Form {
    /// A think for one entity at a time, as the README teaches
    Plain,
    /// Slice thinks and batched lookups
    Tuned,
}

/// A workload that waits for a world and an executor.
pub struct Workload {
    /// Has the thinks and handlers.
    pub builder: Builder,
    /// Makes the world to start from, unless a save is loaded.
    pub populate: Box<dyn FnOnce(&mut World)>,
    /// The sum of the digests of all entities.
    pub checksum: fn(&Snapshot) -> u64,
}

impl Workload {
    /// The builder, with the world that the workload starts from.
    pub fn populated(self) -> Builder {
        let mut world = World::new();
        (self.populate)(&mut world);
        self.builder.world(world)
    }
}

/// Numbers an entity in the same way on every engine.
#[derive(Component, Clone, Copy)]
pub struct Id(pub u32);

#[derive(Component, Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
struct Velocity(Vec3);

#[derive(Component, Clone, Copy)]
struct Cooldown(u32);

/// A vector or one axis of it, so that both forms can share their arithmetic.
trait Axes: Add<Output = Self> + Sub<Output = Self> + Mul<f32, Output = Self> + Sized {
    fn within(self, side: f32) -> Self;
}

impl Axes for f32 {
    #[inline]
    fn within(self, side: f32) -> Self {
        let at_least = if self > 0.0 { self } else { 0.0 };
        if at_least < side { at_least } else { side }
    }
}

impl Axes for Vec3 {
    #[inline]
    fn within(self, side: f32) -> Self {
        self.map(|axis| axis.within(side))
    }
}

/// A column of vectors as one run of floats, which vectorises without shuffles.
#[inline]
fn axes<T: Pod>(column: &[T]) -> &[f32] {
    bytemuck::cast_slice(column)
}

#[inline]
fn axes_mut<T: Pod>(column: &mut [T]) -> &mut [f32] {
    bytemuck::cast_slice_mut(column)
}

#[inline]
fn advanced<A: Axes>(position: A, velocity: A) -> A {
    position + velocity * DT
}

fn advance(position: &mut Position, velocity: &Velocity) {
    position.0 = advanced(position.0, velocity.0);
}

#[inline(always)]
fn advance_all(positions: &mut [Position], velocities: &[Velocity]) {
    for (position, &velocity) in axes_mut(positions).iter_mut().zip(axes(velocities)) {
        *position = advanced(*position, velocity);
    }
}
