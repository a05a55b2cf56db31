//! Turns a save into a snapshot, or a simulation.

use std::io::Read;

use nextthink_core::engine::Frozen;
use nextthink_core::save::LoadError;
use nextthink_core::save::engine::{Loaded, Loader, read_only_frame};
use nextthink_core::{CommitRecord, Log, Tick, Timeline, World, WorldState};

use super::{modules, tick_state};
use crate::builder::Builder;
use crate::error::BuildError;
use crate::meter::Meter;
use crate::simulation::Simulation;
use crate::snapshot::{Snapshot, TickState};
use crate::space::index::Index;
use crate::space::past::Past;
use crate::space::upkeep::Indexer;
use crate::tick::Ticker;

impl Builder {
    /// Like [`build`](Self::build), but goes on from a [save](nextthink_core::Snapshot::save).
    ///
    /// The save has the world, the tick and the seed. A [`world`](Self::world) that was given only
    /// makes its types known, and its component ids stay valid.
    pub fn load(self, save: impl Read) -> Result<Simulation, BuildError> {
        self.build_from(|ticker, world, log| {
            let snapshot = read(ticker, save, world, &log)?;
            *world = WorldState::clone(&snapshot).into();
            Ok(snapshot)
        })
    }
}

impl Simulation {
    /// Reads a save into a snapshot, to look at or to [`restore`](Self::restore). It knows the types
    /// that the builder did, and those of the present world.
    pub fn read_save(&self, save: impl Read) -> Result<Snapshot, LoadError> {
        read(&self.ticker, save, self.world(), self.snapshot().log())
    }
}

fn read(
    ticker: &Ticker,
    mut save: impl Read,
    host: &WorldState,
    host_log: &Log,
) -> Result<Snapshot, LoadError> {
    let payload = read_only_frame(&mut save, ticker.program.loading.largest_save)?;
    decode(ticker, &payload, host, host_log)
}

/// The components of `host` keep their ids, and the log is laid out like `host_log`.
pub fn decode(
    ticker: &Ticker,
    payload: &[u8],
    host: &WorldState,
    host_log: &Log,
) -> Result<Snapshot, LoadError> {
    let mut catalogue = ticker.program.loading.catalogue.clone();
    catalogue.add_types_of(host);
    let mut loader = Loader::new(payload, &catalogue);
    let saved = modules::check(&mut loader.cursor, &ticker.program)?;
    let Loaded { tick, world, record, log } = Loaded::read(&mut loader, host, host_log)?;
    let state = tick_state::load(&mut loader, &world, &ticker.program)?;
    loader.cursor.finish()?;

    let world = Frozen::from(modules::add_new_resources(world, &saved, &ticker.program));
    let index = index(&world, &mut Meter::new(ticker.meter.crew.clone()));
    let state = TickState { past: Past::of(&log), level: ticker.program.level, index, ..state };
    Ok(Snapshot::new((Timeline(0), tick), world, log, record, state))
}

/// Builds the index from nothing. Unlike a set-up, this moves no row.
fn index(world: &Frozen, meter: &mut Meter) -> Index {
    let (stamp, record) = ((Timeline(0), Tick(0)), CommitRecord::default());
    let nothing =
        Snapshot::new(stamp, WorldState::default(), Log::default(), record, TickState::default());
    let mut chunks = Vec::new();
    world.list_chunks_changed_from(&nothing, &mut chunks);
    let writable = World::from(WorldState::clone(world));
    Indexer::default().update(&nothing, (&writable, world), &chunks, meter)
}
