//! Writes a tick into the log.

use nextthink_core::engine::{ChunkId, Shard};
use nextthink_core::{Entity, Log, Tick, WorldState};

use crate::meter::{BatchKind, Meter};

/// A shard of the log for each worker.
#[derive(Default)]
pub struct Recorder {
    shards: Vec<Shard>,
    changed: Vec<ChunkId>,
}

impl Recorder {
    /// `log`, whose newest tick is `before`, with `tick` added.
    pub fn log_tick(
        &mut self,
        (log, before): (&Log, &WorldState),
        (tick, world): (Tick, &WorldState),
        teleported: &[Entity],
        meter: &mut Meter,
    ) -> Log {
        if log.is_recording() {
            world.list_chunks_changed_from(before, &mut self.changed);
            self.shards.resize_with(meter.crew.workers(), Shard::default);
            let share = self.changed.len().div_ceil(self.shards.len()).max(1);
            let jobs = self.shards.iter_mut().zip(self.changed.chunks(share));
            meter.run(
                BatchKind::Log,
                jobs,
                |_| None,
                |(shard, chunks), _, _| {
                    chunks.iter().for_each(|&chunk| shard.record(log, world, chunk));
                },
            );
        }
        log.merge(tick, world, self.shards.iter_mut(), teleported)
    }
}
