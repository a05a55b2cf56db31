//! What the models share.

use loom::thread::{Builder, JoinHandle};
use nextthink_core::engine::Arc;
use nextthink_core::{CommitRecord, Component, Log, Snapshot, Tick, Timeline, WorldState};
use nextthink_jobs::{Executor, Helper};

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Value(pub u64);

/// An executor with this many workers. Nothing joins its threads, so they may outlive their crew,
/// and loom reports any that never ends.
pub struct ThreadPerHelper(pub usize);

impl Executor for ThreadPerHelper {
    fn workers(&self) -> usize {
        self.0
    }

    fn spawn(&self, helper: Helper) {
        spawn(|| helper.run());
    }
}

/// Runs `body` in every interleaving with up to three preemptions.
pub fn model(body: fn()) {
    let mut builder = loom::model::Builder::new();
    builder.max_branches = 100_000;
    builder.preemption_bound.get_or_insert(3);
    builder.check(move || spawn(body).join().unwrap());
}

/// A slot page is built on the stack, and does not fit in loom's default one.
pub fn spawn<T: Send + 'static>(body: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
    Builder::new().stack_size(1 << 16).spawn(body).unwrap()
}

pub fn snapshot(tick: u64, world: WorldState, log: Log) -> Arc<Snapshot> {
    Arc::new(Snapshot::new((Timeline(0), Tick(tick)), world, log, CommitRecord::default(), ()))
}
