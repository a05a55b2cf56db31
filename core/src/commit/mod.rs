//! Carries out a stage's commands.
//!
//! | step | what happens | runs |
//! |---|---|---|
//! | route | each command for another chunk than its job's goes there | serially |
//! | depart | a chunk lists its holes, and stages the rows that change archetype | by chunk |
//! | plan | staged and spawned rows are dealt to chunks, filling holes first | serially, by batch |
//! | arrive | a chunk takes its new rows and closes the holes that are left | by chunk |
//! | reslot | the slot table learns who moved, came and went | by run of pages |
//!
//! Commands for entities that this commit spawns take a second trip through the same steps.

mod arrive;
mod commands;
mod depart;
mod plan;
mod reorder;

use arrive::{Arrivals, SLOT_SHARDS};
use commands::Action;
pub use commands::Commands;
use depart::{Departures, RowEdit};
use plan::Plan;

use crate::pick::pick_mut;
use crate::shelf::clear_for_reuse;
use crate::storage::buffer::Buffer;
use crate::storage::row::ChunkId;
use crate::storage::slots::PAGE_SLOTS;
use crate::store::Store;

/// A parallel step of a commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommitPass {
    /// Rows leave their chunks.
    Depart,
    /// Rows enter their chunks.
    Arrive,
    /// The slot table is brought up to date.
    Reslot,
}

/// Runs the jobs of a commit, in any order and on any threads.
pub trait Spread {
    /// Calls `run` with each of `jobs`. `chunk` names the one that a job works on, if any.
    fn for_each<T: Send>(
        &mut self,
        pass: CommitPass,
        jobs: impl Iterator<Item = T>,
        chunk: impl Fn(&T) -> Option<ChunkId>,
        run: impl Fn(T) + Sync,
    );
}

/// The chunks that a commit changes.
#[derive(Default)]
struct Touched {
    ids: Vec<ChunkId>,
    is_listed: Vec<bool>,
}

impl Touched {
    #[inline]
    fn add(&mut self, id: ChunkId) {
        if self.is_listed.len() <= id.index() {
            self.is_listed.resize(id.index() + 1, false);
        }
        if !std::mem::replace(&mut self.is_listed[id.index()], true) {
            self.ids.push(id);
        }
    }

    fn indices(&self) -> impl ExactSizeIterator<Item = usize> + Clone {
        self.ids.iter().map(|id| id.index())
    }
}

/// Buffers that one commit leaves for the next. They are indexed by chunk.
#[derive(Default)]
pub struct Committer {
    touched: Touched,
    departures: Vec<Departures>,
    arrivals: Vec<Arrivals>,
    /// The job and position of each command whose entity is not spawned yet.
    for_newborns: Vec<(usize, usize)>,
    ignored: usize,
}

impl Committer {
    pub fn commit<J: AsRef<Commands> + Sync>(
        &mut self,
        store: &mut Store,
        jobs: &[J],
        spread: &mut impl Spread,
    ) -> usize {
        let (mut despawn_commands, despawned_before) = (0, store.record.despawned.len());
        self.ignored = 0;
        self.departures.resize_with(store.tables.chunk_count(), Departures::default);
        for (job, commands) in jobs.iter().map(J::as_ref).enumerate().filter(|(_, it)| it.has_any) {
            despawn_commands += commands.row_despawns + commands.other_despawns;
            for (_, values) in commands.values.in_use() {
                store.id_of(values.descriptor());
            }
            if !commands.local_actions.is_empty() {
                self.departures[commands.home.index()].local_jobs.push(job as u32);
            }
            if commands.row_despawns > 0 || !commands.local_actions.is_empty() {
                self.touched.add(commands.home);
            }
            for (position, &(entity, action, _)) in commands.actions.iter().enumerate() {
                if !self.route(store, commands, job, position) {
                    if store.state.is_unborn(entity) {
                        self.for_newborns.push((job, position));
                    } else {
                        self.ignore(action);
                    }
                }
            }
            store.record.teleported.extend_from_slice(&commands.teleported);
        }
        self.apply(store, jobs, jobs, spread);

        if !self.for_newborns.is_empty() {
            self.departures.resize_with(store.tables.chunk_count(), Departures::default);
            for (job, position) in std::mem::take(&mut self.for_newborns) {
                let commands = jobs[job].as_ref();
                if !self.route(store, commands, job, position) {
                    self.ignore(commands.actions[position].1);
                }
            }
            self.apply(store, jobs, &[], spread);
        }
        self.ignored + despawn_commands - (store.record.despawned.len() - despawned_before)
    }

    /// Despawns are counted apart, as all those that ended nobody.
    fn ignore(&mut self, action: Action) {
        self.ignored += usize::from(!matches!(action, Action::Despawn));
    }

    /// Hands a command to its entity's chunk. Returns false if there is no such entity.
    #[inline]
    fn route(
        &mut self,
        store: &mut Store,
        commands: &Commands,
        job: usize,
        position: usize,
    ) -> bool {
        let (entity, action, _) = commands.actions[position];
        let Some(place) = store.state.place(entity) else { return false };
        let (chunk, row) = (place.chunk(), place.row());
        self.touched.add(chunk);
        if let Action::Despawn = action {
            store.shops[chunk.index()].doomed.insert(row);
        }
        let edit = RowEdit::new(row as _, action, job as u32, commands, &store.state.registry);
        self.departures[chunk.index()].edits.extend(edit);
        true
    }

    /// Carries out what has been routed, and the spawns of `spawners`.
    fn apply<J: AsRef<Commands> + Sync>(
        &mut self,
        store: &mut Store,
        jobs: &[J],
        spawners: &[J],
        spread: &mut impl Spread,
    ) {
        let Self { touched, departures, arrivals, .. } = self;
        let spawners = spawners.iter().map(J::as_ref).filter(|it| it.has_any);
        let slot_count = spawners.clone().map(|it| it.slot_count).max().unwrap_or(0);
        if touched.ids.is_empty() && slot_count == 0 {
            return;
        }

        touched.ids.sort_unstable();
        let registry = store.state.registry.clone();
        let chunks = store.chunks_mut(&touched.ids).zip(pick_mut(departures, touched.indices()));
        spread.for_each(
            CommitPass::Depart,
            chunks,
            |it| Some(it.0.id()),
            |(chunk, departures)| {
                departures.prepare(chunk, jobs, &registry);
            },
        );

        let mut plan = Plan::default();
        for id in &touched.ids {
            plan.add_departures(store, *id, &departures[id.index()]);
        }
        spawners.for_each(|commands| plan.add_spawns(store, commands));
        let sources = plan.deal(store, |chunk, arrival| {
            touched.add(chunk);
            if arrivals.len() <= chunk.index() {
                arrivals.resize_with(chunk.index() + 1, Arrivals::default);
            }
            arrivals[chunk.index()].dealt.push(arrival);
        });

        arrive(store, touched, departures, arrivals, &sources, slot_count, spread);
        clear(touched, departures);
    }
}

/// Settles the touched chunks, and tells the slot table, which must grow to `slot_count`.
fn arrive(
    store: &mut Store,
    touched: &mut Touched,
    departures: &[Departures],
    arrivals: &mut Vec<Arrivals>,
    sources: &[&Buffer],
    slot_count: usize,
    spread: &mut impl Spread,
) {
    touched.ids.sort_unstable();
    arrivals.resize_with(store.tables.chunk_count(), Arrivals::default);
    let page_count = store.slot_writer.pages(&mut store.state.slots, slot_count).len();
    let shard_pages = page_count.div_ceil(SLOT_SHARDS).next_power_of_two();
    let chunks = store.chunks_mut(&touched.ids).zip(pick_mut(arrivals, touched.indices()));
    spread.for_each(
        CommitPass::Arrive,
        chunks,
        |it| Some(it.0.id()),
        |(chunk, arrivals)| {
            let departures = departures.get(chunk.id().index());
            arrivals.settle(chunk, departures, sources, (shard_pages * PAGE_SLOTS).ilog2());
        },
    );

    let shards = store.slot_writer.pages(&mut store.state.slots, 0).split(shard_pages).enumerate();
    spread.for_each(
        CommitPass::Reslot,
        shards,
        |_| None,
        |(shard, mut pages)| {
            pages.set_all(touched.indices().map(|index| arrivals[index].slot_updates(shard)));
        },
    );
    store.free = Default::default();
}

fn clear(touched: &mut Touched, departures: &mut [Departures]) {
    for index in touched.ids.iter().map(|id| id.index()) {
        touched.is_listed[index] = false;
        if let Some(departures) = departures.get_mut(index) {
            departures.clear();
        }
    }
    clear_for_reuse(&mut touched.ids);
}
