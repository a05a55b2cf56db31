//! Which worker should get each chunk. It only steers where jobs run, so it is not state.

use nextthink_core::World;
use nextthink_core::engine::ChunkId;
use nextthink_jobs::Timings;

#[derive(Clone, Copy, Default)]
struct Home {
    /// Who is dealt the chunk's thinks.
    usual: Option<u16>,
    /// Who last ran them, and so has the chunk in cache for the rest of the tick.
    latest: Option<u16>,
}

#[derive(Default)]
pub struct Homes {
    by_chunk: Vec<Home>,
    ticks_until_deal: u32,
}

impl Homes {
    #[inline]
    pub fn usual(&self, chunk: ChunkId) -> Option<usize> {
        self.by_chunk.get(chunk.index())?.usual.map(usize::from)
    }

    #[inline]
    pub fn latest(&self, chunk: ChunkId) -> Option<usize> {
        let home = self.by_chunk.get(chunk.index())?;
        home.latest.or(home.usual).map(usize::from)
    }

    pub fn note(&mut self, chunks: &[ChunkId], timings: &Timings) {
        for (chunk, job) in chunks.iter().zip(timings.jobs()) {
            if let Some(home) = self.by_chunk.get_mut(chunk.index()) {
                home.latest = u16::try_from(job.worker.index()).ok();
            }
        }
    }

    /// Now and then, gives every worker an equal run of each archetype. That balances any mix of
    /// thinks, and where rows are in spatial order it gives each worker one part of the map.
    pub fn deal_if_due(&mut self, world: &World, workers: usize) {
        const TICKS_BETWEEN_DEALS: u32 = 64;
        if workers == 1 || self.ticks_until_deal > 0 {
            self.ticks_until_deal = self.ticks_until_deal.saturating_sub(1);
            return;
        }
        self.ticks_until_deal = TICKS_BETWEEN_DEALS;

        // Each chunk, by how far through its archetype its middle is.
        let mut chunks: Vec<(f32, ChunkId)> = Vec::new();
        for archetype in world.chunks_by_archetype(1) {
            let (total, mut before) =
                (archetype.iter().map(|&id| world.rows_in(id)).sum::<usize>(), 0);
            for id in archetype {
                chunks.push(((before + world.rows_in(id) / 2) as f32 / total.max(1) as f32, id));
                before += world.rows_in(id);
            }
        }
        chunks.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));

        let count = chunks.iter().map(|(_, id)| id.index() + 1).max().unwrap_or(0);
        self.by_chunk = vec![Home::default(); count];
        let mut before = 0;
        for (_, id) in chunks {
            let middle = (before + world.rows_in(id) / 2) as u64;
            let worker = middle * workers as u64 / world.len().max(1) as u64;
            self.by_chunk[id.index()].usual = u16::try_from(worker).ok();
            before += world.rows_in(id);
        }
    }
}
