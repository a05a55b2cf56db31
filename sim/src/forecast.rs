//! How parallel jobs get entity handles at once, and the same ones on any number of threads.
//!
//! Before a batch, each job is dealt a run of the free slots, sized by what it spawned in recent
//! ticks. A job that runs out waits until all earlier jobs have finished, and then takes from the
//! slots after all the runs; so those are taken in job order too.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use nextthink_core::engine::{ChunkId, FreeSlots};
use nextthink_core::{Entity, StateHasher, Tick, WorldState};
use nextthink_jobs::Job;

use crate::StateHash;

/// A batch of thinks or handlers that recurs each tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, StateHash)]
pub struct Round {
    pub stage: u32,
    pub number: u32,
}

impl Round {
    /// The rounds of thinks and replies are numbered below this. Hooks have blocks of as many.
    pub const BLOCK: u32 = 16;

    /// Sets the random draws of its handlers apart from those of the tick's other rounds.
    #[inline]
    pub fn salt(self) -> u32 {
        let (block, number) = (self.number / Self::BLOCK, self.number % Self::BLOCK);
        let salt = self.stage.wrapping_mul(10).wrapping_add(number);
        salt.wrapping_add(block.wrapping_mul(0x9E37_79B1))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quota {
    pub round: Round,
    pub chunk: ChunkId,
    pub slots: u64,
}

/// The slots to deal to each job. It decides handles, so it is state.
#[derive(Clone, Default)]
pub struct Forecast(pub Arc<Vec<Quota>>);

impl Forecast {
    /// The forecast after a tick with this demand, which is emptied.
    pub fn after(&self, tick: Tick, demand: &mut Vec<Quota>) -> Self {
        // Running out is slow, so a job that spawns only now and then keeps a few slots for long.
        const FEW: u64 = 16;
        let fades = |it: &Quota| it.slots > FEW || tick.0.is_multiple_of(64);
        if demand.is_empty() && !self.0.iter().any(fades) {
            return self.clone();
        }
        let loss = |it: &Quota| if fades(it) { it.slots.div_ceil(8) } else { 0 };
        let faded = self.0.iter().map(|it| Quota { slots: it.slots - loss(it), ..*it });
        demand.extend(faded.filter(|quota| quota.slots > 0));
        demand.sort_by_key(|it| (it.round, it.chunk, std::cmp::Reverse(it.slots)));
        demand.dedup_by_key(|it| (it.round, it.chunk));
        let next = Self(Arc::new(demand.clone()));
        demand.clear();
        next
    }

    /// Deals runs of the free slots from `first_rank` on to the jobs of `round`, and returns the
    /// rank after them. Chunks without a job get their run too, so that skipping an idle chunk
    /// changes no handle.
    pub fn deal<'a>(
        &self,
        round: Round,
        first_rank: u64,
        jobs: impl Iterator<Item = (ChunkId, &'a mut Allowance)>,
    ) -> u64 {
        let quotas = &self.0[self.0.partition_point(|it| it.round < round)..];
        let mut quotas = quotas.iter().take_while(|it| it.round == round).peekable();
        let mut rank = first_rank;
        for (chunk, allowance) in jobs {
            *allowance = Allowance::default();
            while let Some(quota) = quotas.next_if(|it| it.chunk <= chunk) {
                if quota.chunk == chunk {
                    allowance.dealt = Some((rank, quota.slots));
                }
                rank += quota.slots;
            }
        }
        rank + quotas.map(|quota| quota.slots).sum::<u64>()
    }
}

impl StateHash for Forecast {
    fn hash_state(&self, hasher: &mut StateHasher) {
        hasher.add(&self.0.len());
        self.0.iter().for_each(|it| hasher.add(&(it.round, it.chunk.index(), it.slots)));
    }
}

/// The rank of the first free slot that no job has been given.
#[derive(Default)]
pub struct Undealt(pub AtomicU64);

/// The slots of one job.
#[derive(Default)]
pub struct Allowance {
    /// The first rank and length of the job's run, until it is opened.
    dealt: Option<(u64, u64)>,
    free: FreeSlots,
    left: u64,
    used: u64,
}

impl Allowance {
    #[inline]
    pub fn take(&mut self, world: &WorldState, undealt: &Undealt, job: &Job<'_>) -> Entity {
        if self.left == 0 {
            self.refill(world, undealt, job);
        }
        self.left -= 1;
        self.used += 1;
        world.reserve(&mut self.free)
    }

    #[cold]
    fn refill(&mut self, world: &WorldState, undealt: &Undealt, job: &Job<'_>) {
        let (rank, count) = self.dealt.take().unwrap_or_else(|| {
            job.wait_for_earlier_jobs();
            let count = 4 + self.used / 4;
            (undealt.0.fetch_add(count, Ordering::Relaxed), count)
        });
        (self.free, self.left) = (world.free_slots(rank), count);
    }

    /// What to deal this job next time, if it spawned.
    #[inline]
    pub fn demand(&self, round: Round, chunk: ChunkId) -> Option<Quota> {
        (self.used > 0).then(|| Quota { round, chunk, slots: self.used + self.used / 2 + 8 })
    }
}
