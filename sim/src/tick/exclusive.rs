//! A stage that is one call with the whole world.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use nextthink_core::{StateHasher, Tick, World, WorldState};

use super::Ticker;
use super::program::Code;
use crate::error::TickError;
use crate::forecast::Round;
use crate::snapshot::Snapshot;
use crate::spans::span;
use crate::stats::Phase;
use crate::think::Step;
use crate::think::name::ThinkIndex;
use crate::think::outbox::Sample;
use crate::think::trace::{Hashes, Trace};

impl Ticker {
    pub(super) fn run_exclusive(
        &mut self,
        index: ThinkIndex,
        world: &mut World,
        before: &Snapshot,
        tick: Tick,
    ) {
        let (function, crew) = (self.program.function(index), &self.meter.crew);
        let Code::Exclusive(step) = &function.code else { unreachable!("the builder pairs them") };
        let _phase = span!(INFO, "think");
        let _call = span!(TRACE, "call", function = &*function.name, entities = world.len());
        let start = crew.now();
        if let Err(panic) =
            catch_unwind(AssertUnwindSafe(|| step(world, &Step { tick, before, crew })))
        {
            resume_unwind(TickError::from_panic(panic, tick, Some(&function.name), None));
        }
        let sample = Sample { think: index, calls: 1, time: crew.now().saturating_sub(start) };
        self.scratch.output.add_outbox().samples.push(sample);
        self.meter.lap(Phase::Think);
    }

    pub(super) fn audit_exclusive(&mut self, think: ThinkIndex, world: &WorldState, stage: u32) {
        let mut hasher = StateHasher::default();
        hasher.add(world);
        let hashes = hasher.finish().map(|made| Hashes { made, ..Hashes::default() });
        let trace = Trace { round: Round { stage, number: 0 }, place: None, think, hashes };
        self.scratch.output.add_outbox().traces.push(trace);
    }
}
