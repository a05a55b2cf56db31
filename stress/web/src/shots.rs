//! Tracers. They are events and not state, so they are kept beside the snapshots.

use std::collections::BTreeMap;

use nextthink::Moment;
use nextthink::prelude::*;
use nextthink_workloads::skirmish::{Health, Shot};

use crate::playback::TICKS_KEPT;

const TICKS_VISIBLE: u64 = 5;

#[derive(Message, Clone, Copy)]
pub struct Tracer {
    pub from: Vec3,
    pub to: Vec3,
    /// The shooter's.
    pub team: u8,
    pub is_fatal: bool,
}

/// Runs after the handler that does the damage.
pub fn witness(cx: &mut Think, _: &Shot, at: &Position, team: &Layer, health: &Health) {
    if let Some(from) = cx.sender().and_then(|shooter| cx.world().get::<Position>(shooter)) {
        cx.emit(Tracer { from: from.0, to: at.0, team: team.0 ^ 1, is_fatal: health.0 <= 0 });
    }
}

#[derive(Default)]
pub struct Shots(BTreeMap<Tick, Vec<Tracer>>);

impl Shots {
    /// Keeps those of the last tick.
    pub fn record(&mut self, sim: &Simulation) {
        self.0.insert(sim.snapshot().tick(), sim.events().map(|event| *event).collect());
        if self.0.len() > TICKS_KEPT + TICKS_VISIBLE as usize {
            self.0.pop_first();
        }
    }

    /// Each with its age, from 0 to 1.
    pub fn visible_at(&self, now: Moment) -> impl Iterator<Item = (&Tracer, f32)> {
        let newest = now.tick + 1;
        let oldest = Tick(newest.0.saturating_sub(TICKS_VISIBLE - 1));
        self.0.range(oldest..=newest).flat_map(move |(tick, tracers)| {
            let age = ((newest.0 - tick.0) as f32 + now.fraction) / TICKS_VISIBLE as f32;
            tracers.iter().map(move |tracer| (tracer, age))
        })
    }
}
