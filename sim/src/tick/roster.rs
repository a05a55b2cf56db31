//! Which chunks need a think job. A sleeping chunk is passed over without being touched.
//!
//! Each job reports when its chunk next has work. Any change to the chunk voids that. An extra job
//! finds nothing to do, so this is a cache and not state.

use std::time::Duration;

use nextthink_core::engine::ChunkId;
use nextthink_core::{Tick, WorldState};

use crate::think::outbox::Outbox;

/// A quicker job is not worth cutting into pieces.
const LEAST_TO_SPLIT: Duration = Duration::from_micros(150);

/// For one stage, by chunk.
#[derive(Default)]
struct Shift {
    wake_at: Vec<Tick>,
    /// The work of the chunk's last job that ran a think.
    cost: Vec<Duration>,
}

#[derive(Default)]
pub struct Roster(Vec<Shift>);

impl Roster {
    pub fn disturb(&mut self, chunks: impl Iterator<Item = ChunkId>) {
        for chunk in chunks {
            let entries =
                self.0.iter_mut().filter_map(|shift| shift.wake_at.get_mut(chunk.index()));
            entries.for_each(|wake_at| *wake_at = Tick(0));
        }
    }

    /// Lists the chunks that may have a think due.
    pub fn list_awake(
        &mut self,
        stage: usize,
        world: &WorldState,
        now: Tick,
        awake: &mut Vec<ChunkId>,
    ) {
        if self.0.len() <= stage {
            self.0.resize_with(stage + 1, Shift::default);
        }
        let Shift { wake_at, cost } = &mut self.0[stage];
        wake_at.resize(world.chunk_count(), Tick(0));
        cost.resize(world.chunk_count(), Duration::ZERO);
        let due = wake_at.iter().enumerate().filter(|&(_, &tick)| tick <= now);
        awake.extend(
            due.map(|(index, _)| ChunkId::new(index)).filter(|&id| world.chunk(id).is_some()),
        );
    }

    /// Says whether one of `awake` was last so slow that it would keep other workers waiting.
    pub fn is_heavy(
        &self,
        stage: usize,
        awake: &[ChunkId],
        workers: usize,
    ) -> impl Fn(ChunkId) -> bool {
        let cost = move |chunk: ChunkId| self.0[stage].cost[chunk.index()];
        let limit = match workers {
            1 => Duration::MAX,
            _ => (awake.iter().copied().map(cost).sum::<Duration>() / (3 * workers as u32))
                .max(LEAST_TO_SPLIT),
        };
        move |chunk| cost(chunk) > limit
    }

    pub fn note(&mut self, stage: usize, chunks: &[ChunkId], outboxes: &[Outbox]) {
        let Shift { wake_at, cost } = &mut self.0[stage];
        for (chunk, outbox) in chunks.iter().zip(outboxes) {
            wake_at[chunk.index()] = outbox.wake_at;
            if !outbox.work.is_zero() {
                cost[chunk.index()] = outbox.work;
            }
        }
    }
}
