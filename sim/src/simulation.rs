//! The simulation as its host sees it.

use nextthink_core::engine::{Arc, Publisher};
use nextthink_core::{Tick, Timeline, World, WorldState};
use nextthink_jobs::Crew;

use crate::error::TickError;
use crate::event::Event;
use crate::input::{Input, InputSender, Inputs};
use crate::manifest::Manifest;
use crate::message::Message;
use crate::recovery::{OnPanic, Trial};
use crate::rollback::{Recent, RollbackError};
use crate::snapshot::{Reader, Snapshot, TickState};
use crate::space::past::Past;
use crate::spans::span;
use crate::stats::{Phase, TickStats};
use crate::tick::Ticker;
use crate::tick::record::Recorder;

/// A world and the thinks that run on it. The host owns the loop: nothing happens between calls of
/// [`tick`](Self::tick).
pub struct Simulation {
    world: World,
    /// Whether `world` may differ from `latest`.
    is_edited: bool,
    latest: Arc<Snapshot>,
    origin: Origin,
    recent: Recent,
    publisher: Publisher<TickState>,
    inputs: Inputs,
    /// Messages that came with entities from another world. They are part of the host's edits.
    pub(crate) forwarded: Vec<Input>,
    pub(crate) ticker: Ticker,
    on_panic: OnPanic,
    offenders: Vec<TickError>,
}

/// How the latest snapshot came about.
#[derive(Clone, Copy, Default)]
struct Origin {
    /// By a tick with no host edits.
    is_from_inputs: bool,
    is_resimulated: bool,
}

impl Simulation {
    pub(crate) fn new(
        world: World,
        first: Snapshot,
        ticker: Ticker,
        (inputs, recent): (Inputs, Recent),
        on_panic: OnPanic,
    ) -> Self {
        let latest = Arc::new(first);
        let publisher = Publisher::new(latest.clone());
        Self {
            world,
            is_edited: false,
            latest,
            origin: Origin::default(),
            recent,
            publisher,
            inputs,
            forwarded: Vec::new(),
            ticker,
            on_panic,
            offenders: Vec::new(),
        }
    }

    /// Runs one tick and publishes its snapshot.
    ///
    /// # Errors
    ///
    /// If user code panics, the tick goes past its [`Limits`](crate::Limits), or it fails the
    /// self-check. The tick has then not happened at all, and can be tried again.
    pub fn tick(&mut self) -> Result<(), TickError> {
        let Self { world, latest, recent, inputs, ticker, .. } = self;
        let _tick = span!(INFO, "tick", number = latest.tick().0 + 1);
        let intake = span!(INFO, "intake");
        ticker.meter.start_tick();
        if let Some(Ok(expired)) = recent.take_expired().map(Arc::try_unwrap) {
            world.recycle(expired.into_state());
        }
        // Kept from before the seal, which drops empty chunks and so changes where later edits go.
        let edited = self.is_edited.then(|| WorldState::clone(world));
        let edits = world.record_mut().clone();
        let sealed = self.is_edited.then(|| ticker.seal(world, latest));
        let origin =
            Origin { is_from_inputs: !self.is_edited, is_resimulated: recent.is_resimulating() };
        let inputs = recent.next_inputs().unwrap_or_else(|| {
            inputs.drain_channel();
            &mut inputs.pending
        });
        ticker.meter.lap(Phase::Intake);
        drop(intake);

        self.offenders.clear();
        let start = sealed.as_ref().unwrap_or(latest);
        // They go before the inputs, but are not kept with them: a rollback repeats their transfer.
        let forwarded = self.forwarded.len();
        inputs.splice(..0, self.forwarded.drain(..));
        let mut trial = Trial { ticker, world, latest, start, edits: &edits, inputs };
        let run = if trial.ticker.is_audited { Trial::run_twice } else { Trial::run };
        let outcome = run(&mut trial, self.on_panic);
        self.forwarded.extend(inputs.drain(..forwarded));
        match outcome {
            Ok((next, offenders)) => {
                let _span = span!(INFO, "publish");
                let handled = std::mem::replace(inputs, Vec::with_capacity(inputs.len()));
                (self.is_edited, self.origin, self.offenders) = (false, origin, offenders);
                self.forwarded.clear();
                let before = self.publish(next);
                self.recent.push(before, handled);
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
    /// inputs here, so that the one at fault can be removed. After a [rollback](Self::rollback),
    /// these are the inputs that the next tick had before, to be corrected.
    pub fn pending_inputs(&mut self) -> &mut Vec<Input> {
        self.recent.next_inputs().unwrap_or(&mut self.inputs.pending)
    }

    /// The inputs that have come with entities from another world, which the next tick handles first.
    /// A failed tick leaves them here.
    pub fn forwarded_inputs(&mut self) -> &mut Vec<Input> {
        &mut self.forwarded
    }

    /// The events of type `E` that the last tick emitted, in the same order on any number of
    /// threads. The next tick replaces them.
    pub fn events<E: Message>(&self) -> impl Iterator<Item = Event<'_, E>> {
        let (tick, timeline) = (self.latest.tick(), self.latest.timeline());
        let is_resimulated = self.origin.is_resimulated;
        self.ticker.events().map(move |message| Event { message, tick, timeline, is_resimulated })
    }

    /// The modules, mutators and open enums that the simulation was built with.
    pub fn manifest(&self) -> &Manifest {
        &self.ticker.program.manifest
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

    /// Goes back to the end of a recent tick, without copying the world. The ticks that follow take
    /// the inputs that they had before, and none from the channel, for as long as the simulation
    /// [`is_resimulating`](Self::is_resimulating).
    ///
    /// As with [`restore`](Self::restore), readers see a new timeline, and all host edits made after
    /// that tick are dropped. Kept inputs are addressed by handle, so one for an entity that was
    /// spawned after that tick goes to whichever has that handle this time.
    ///
    /// # Errors
    ///
    /// If the tick is still to come, or is further back than
    /// [`Builder::rollback`](crate::Builder::rollback) allows. Nothing has then changed.
    pub fn rollback(&mut self, tick: Tick) -> Result<(), RollbackError> {
        let snapshot = self.recent.undo_after(tick, &self.latest)?;
        self.go_to(&snapshot);
        Ok(())
    }

    /// Whether the next tick has run before, and been rolled back.
    pub fn is_resimulating(&self) -> bool {
        self.recent.is_resimulating()
    }

    /// The snapshots that [`rollback`](Self::rollback) can go to, from the oldest to the latest.
    pub fn kept_snapshots(&self) -> impl DoubleEndedIterator<Item = &Arc<Snapshot>> {
        self.recent.snapshots().chain([&self.latest])
    }

    /// Goes back, or forward, to any snapshot of this simulation or of one with the same thinks,
    /// without copying it. Ticks then repeat exactly, given the same inputs and edits. They count
    /// as new ones: the snapshots and inputs kept for [`rollback`](Self::rollback) are dropped.
    ///
    /// Readers see the snapshot again on a new timeline. Host edits since the last tick are
    /// dropped, and handles of entities spawned after the snapshot are void: they may come to name
    /// others. Inputs that no tick has handled stay queued.
    ///
    /// A snapshot from elsewhere brings its own component ids if it has components that are new
    /// here, and its log starts afresh if that was of other components or another depth.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        self.recent.clear();
        self.go_to(snapshot);
        self.ticker.has_lost_track_of_errands = true;
    }

    fn go_to(&mut self, snapshot: &Snapshot) {
        self.world.rewind(WorldState::clone(snapshot));
        (self.is_edited, self.origin) = (false, Origin::default());
        self.offenders.clear();
        self.forwarded.clear();
        let mut extra = TickState { level: self.latest.extra().level, ..snapshot.extra().clone() };
        let log = self.latest.log().empty_unless_like(snapshot.log()).map_or_else(
            || snapshot.log().clone(),
            |empty| {
                let (nothing, meter) = (&WorldState::default(), &mut self.ticker.meter);
                let log = Recorder::default().log_tick(
                    (&empty, nothing),
                    (snapshot.tick(), snapshot),
                    &[],
                    meter,
                );
                extra.past = Past::of(&log);
                log
            },
        );
        let stamp = (Timeline(self.latest.timeline().0 + 1), snapshot.tick());
        self.publish(Snapshot::new(
            stamp,
            self.world.clone(),
            log,
            snapshot.commit_record().clone(),
            extra,
        ));
        self.ticker.rewind();
    }

    /// The inputs of the latest tick, if they and the snapshot before are all that it came from.
    #[cfg_attr(not(feature = "save"), allow(dead_code))]
    pub(crate) fn last_inputs(&self) -> Option<&[Input]> {
        self.recent.last_inputs().filter(|_| self.origin.is_from_inputs)
    }

    /// Adds the inputs in the channel to those that the next tick handles, if it will take any.
    #[cfg(feature = "save")]
    pub(crate) fn take_in_inputs(&mut self) {
        if !self.is_resimulating() {
            self.inputs.drain_channel();
        }
    }

    /// What the next tick delivers before its thinks, apart from the inputs still in the channel.
    #[cfg(feature = "save")]
    pub(crate) fn waiting_mail(&self) -> impl Iterator<Item = &crate::message::Parcel> {
        let inputs = self.recent.repeated_inputs().unwrap_or(&self.inputs.pending);
        let inputs = self.forwarded.iter().chain(inputs).map(|input| &input.0);
        self.latest.extra().mail.iter().chain(inputs)
    }

    /// Whether the latest tick had run before.
    #[cfg(feature = "net")]
    pub(crate) fn has_resimulated(&self) -> bool {
        self.origin.is_resimulated
    }

    /// Returns the snapshot that was the latest.
    fn publish(&mut self, snapshot: Snapshot) -> Arc<Snapshot> {
        let before = std::mem::replace(&mut self.latest, Arc::new(snapshot));
        self.publisher.publish(self.latest.clone());
        before
    }
}

impl std::fmt::Debug for Simulation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Simulation").field("latest", &self.latest).finish_non_exhaustive()
    }
}
