//! The simulation as its host sees it.

use nextthink_core::engine::{Arc, Publisher};
use nextthink_core::{Timeline, World, WorldState};
use nextthink_jobs::Crew;

use crate::error::TickError;
use crate::input::{Input, InputSender, Inputs};
use crate::message::Message;
use crate::recovery::{OnPanic, Trial};
use crate::snapshot::{Reader, Snapshot, TickState};
use crate::stats::{Phase, TickStats};
use crate::tick::Ticker;

/// A world and the thinks that run on it. The host owns the loop: nothing happens between calls of
/// [`tick`](Self::tick).
pub struct Simulation {
    world: World,
    /// Whether `world` may differ from `latest`.
    is_edited: bool,
    latest: Arc<Snapshot>,
    /// The snapshot before `latest`, until the next tick takes it apart for reuse.
    retired: Option<Arc<Snapshot>>,
    publisher: Publisher<TickState>,
    inputs: Inputs,
    /// What turned the snapshot before `latest` into it, unless the host had a hand in that.
    last_inputs: Option<Vec<Input>>,
    pub(crate) ticker: Ticker,
    on_panic: OnPanic,
    offenders: Vec<TickError>,
}

impl Simulation {
    pub(crate) fn new(
        world: World,
        first: Snapshot,
        ticker: Ticker,
        inputs: Inputs,
        on_panic: OnPanic,
    ) -> Self {
        let latest = Arc::new(first);
        let publisher = Publisher::new(latest.clone());
        Self {
            world,
            is_edited: false,
            latest,
            retired: None,
            publisher,
            inputs,
            last_inputs: None,
            ticker,
            on_panic,
            offenders: Vec::new(),
        }
    }

    /// Runs one tick and publishes its snapshot.
    ///
    /// # Errors
    ///
    /// If user code panics, or the tick goes past its [`Limits`](crate::Limits). The tick has then
    /// not happened at all, and can be tried again.
    pub fn tick(&mut self) -> Result<(), TickError> {
        let Self { world, latest, inputs, ticker, .. } = self;
        ticker.meter.start_tick();
        if let Some(Ok(retired)) = self.retired.take().map(Arc::try_unwrap) {
            world.recycle(retired.into_state());
        }
        // Kept from before the seal, which drops empty chunks and so changes where later edits go.
        let edited = self.is_edited.then(|| WorldState::clone(world));
        let edits = world.record_mut().clone();
        let sealed = self.is_edited.then(|| ticker.seal(world, latest));
        inputs.drain_channel();
        ticker.meter.lap(Phase::Intake);

        self.offenders.clear();
        let start = sealed.as_ref().unwrap_or(latest);
        let trial = Trial { ticker, world, latest, start, edits: &edits, inputs: &inputs.pending };
        match trial.run(self.on_panic) {
            Ok((next, offenders)) => {
                let handled = std::mem::take(&mut inputs.pending);
                self.last_inputs = (!self.is_edited).then_some(handled);
                (self.is_edited, self.offenders) = (false, offenders);
                self.publish(next);
                self.ticker.meter.lap(Phase::Publish);
                Ok(())
            }
            Err(error) => {
                if let Some(edited) = edited {
                    *world = World::from(edited);
                    *world.record_mut() = edits;
                }
                ticker.forget_last_tick();
                Err(error)
            }
        }
    }

    /// The entities that the last tick despawned under [`OnPanic::DespawnOffender`], and why.
    pub fn offenders(&self) -> &[TickError] {
        &self.offenders
    }

    /// The world as the next tick will find it: the latest snapshot plus the host's edits.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// Edits the world directly. Thinks see the edits in the next tick, and readers after it.
    pub fn world_mut(&mut self) -> &mut World {
        self.is_edited = true;
        &mut self.world
    }

    /// The latest published snapshot. Clone the `Arc` to keep it.
    pub fn snapshot(&self) -> &Arc<Snapshot> {
        &self.latest
    }

    /// Reads the snapshots from other threads.
    pub fn reader(&self) -> Reader {
        self.publisher.reader()
    }

    /// Sends inputs from other threads.
    pub fn input_sender(&self) -> InputSender {
        self.inputs.sender.clone()
    }

    /// The inputs that the next tick handles before any from the channel. A failed tick leaves its
    /// inputs here, so that the one at fault can be removed.
    pub fn pending_inputs(&mut self) -> &mut Vec<Input> {
        &mut self.inputs.pending
    }

    /// The events of type `E` that the last tick emitted, in the same order on any number of
    /// threads. The next tick replaces them.
    pub fn events<E: Message>(&self) -> impl Iterator<Item = &E> {
        self.ticker.events()
    }

    /// Adds up the figures of the last tick.
    pub fn stats(&self) -> TickStats {
        let storage_bytes = self.world.allocated_bytes() + self.world.spare_bytes();
        TickStats { entities: self.latest.len(), storage_bytes, ..self.ticker.stats() }
    }

    /// The workers, for [parallel queries](crate::ParallelQuery) and other jobs between ticks.
    /// A clone shares them.
    pub fn crew(&self) -> &Crew {
        &self.ticker.meter.crew
    }

    /// Goes back, or forward, to a snapshot of this simulation or of one with the same thinks,
    /// without copying it. Ticks then repeat exactly, given the same inputs and edits.
    ///
    /// Readers see the snapshot again on a new timeline. Host edits since the last tick are
    /// dropped, and handles of entities spawned after the snapshot are void: they may come to name
    /// others. Inputs that no tick has handled stay queued.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        let stamp = (Timeline(self.latest.timeline().0 + 1), snapshot.tick());
        let (state, log) = (self.world.with_own_ids(snapshot), snapshot.log().clone());
        (self.world, self.is_edited) = (state.clone().into(), false);
        self.offenders.clear();
        self.last_inputs = None;
        self.publish(Snapshot::new(
            stamp,
            state,
            log,
            snapshot.commit_record().clone(),
            snapshot.extra().clone(),
        ));
        self.ticker.forget_last_tick();
    }

    /// The inputs of the latest tick, if they and the snapshot before are all that it came from.
    pub(crate) fn last_inputs(&self) -> Option<&[Input]> {
        self.last_inputs.as_deref()
    }

    fn publish(&mut self, snapshot: Snapshot) {
        let before = std::mem::replace(&mut self.latest, Arc::new(snapshot));
        self.publisher.publish(self.latest.clone());
        self.retired = Some(before);
    }
}

impl std::fmt::Debug for Simulation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Simulation").field("latest", &self.latest).finish_non_exhaustive()
    }
}
