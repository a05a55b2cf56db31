//! Runs a tick, and deals with its panics.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use hashbrown::HashSet;
use nextthink_core::{CommitRecord, World, WorldState};

use crate::error::{Culprit, Fault, TickError};
use crate::input::Input;
use crate::limits::Budget;
use crate::snapshot::Snapshot;
use crate::tick::Ticker;
use crate::tick::inquiry::{Attempt, Offenders};

/// Each despawn can make others panic in turn. Past this many waves, the tick fails.
const MOST_WAVES: usize = 16;

/// What a tick does when a think or handler panics.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnPanic {
    /// Undo the tick, and return the error.
    #[default]
    FailTick,
    /// Despawn every entity for which one panicked, and run the tick again without them. They are
    /// listed in [`Simulation::offenders`](crate::Simulation::offenders).
    ///
    /// All that panic in one round are found in one extra run, however many they are. A panic that is
    /// no entity's, such as one in an exclusive step or over a limit, still fails the tick, as do
    /// more than 16 waves of offenders.
    DespawnOffender,
}

/// The tick after `latest`, and all that is needed to run it more than once.
pub struct Trial<'a> {
    pub ticker: &'a mut Ticker,
    /// Equal to `start`.
    pub world: &'a mut World,
    pub latest: &'a Snapshot,
    /// `latest` with the host's edits.
    pub start: &'a Snapshot,
    pub edits: &'a CommitRecord,
    pub inputs: &'a [Input],
}

impl Trial<'_> {
    /// The next snapshot, and the offenders that were despawned to get it. After an error, the world
    /// equals `start` again.
    pub fn run(&mut self, policy: OnPanic) -> Result<(Snapshot, Vec<TickError>), TickError> {
        let (mut banned, mut offenders, mut waves) = (Vec::new(), Vec::new(), 0);
        let mut listed = HashSet::new();
        loop {
            let (panic, fault) = match self.attempt(Attempt { banned: &banned, inquiry: None }) {
                Ok(next) => return Ok((next, offenders)),
                Err(failure) => failure,
            };
            let (mut error, round) = (
                TickError::from_panic(panic, self.latest.tick() + 1, None, None),
                self.ticker.round(),
            );
            error.fault = fault;
            self.undo();
            if policy == OnPanic::FailTick || error.culprit.is_none() || waves == MOST_WAVES {
                return Err(*error);
            }
            waves += 1;

            let outcome = self.attempt(Attempt { banned: &banned, inquiry: Some(round) });
            self.undo();
            let found = outcome.err().and_then(|(panic, _)| panic.downcast().ok());
            let (known, mut seen) = (banned.len(), HashSet::new());
            for offender in found.map_or_else(Vec::new, |found: Box<Offenders>| found.0) {
                if let Some(Culprit::Entity(entity)) = offender.culprit
                    && seen.insert(entity)
                {
                    banned.push((round.stage, entity));
                    offenders.extend(listed.insert(entity).then_some(offender));
                }
            }
            if banned.len() == known {
                return Err(*error);
            }
        }
    }

    fn attempt(&mut self, attempt: Attempt<'_>) -> Result<Snapshot, (Box<dyn Any + Send>, Fault)> {
        let Self { ticker, world, latest, start, inputs, .. } = self;
        let budget = Budget::new(ticker.limits);
        let run = || ticker.run(world, latest, start, inputs, (attempt, &budget));
        catch_unwind(AssertUnwindSafe(run)).map_err(|panic| {
            (panic, if budget.is_exceeded() { Fault::Limit } else { Fault::Panic })
        })
    }

    pub fn undo(&mut self) {
        *self.world = World::from(WorldState::clone(self.start));
        self.world.record_mut().clone_from(self.edits);
        self.ticker.drop_scratch();
    }
}
