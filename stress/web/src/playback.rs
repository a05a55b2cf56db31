//! Time: playing, pausing and rewinding.

use std::sync::Arc;
use std::time::Duration;

use nextthink::Moment;
use nextthink::pace::Pacer;
use nextthink::prelude::*;
use wasm_bindgen::JsError;

use crate::shots::Shots;

const TICK_RATE: u32 = 20;
pub const TICKS_KEPT: usize = 15 * TICK_RATE as usize;

pub struct Playback {
    sim: Simulation,
    pub pacer: Pacer,
    pub shots: Shots,
    /// A kept snapshot that is only being looked at. The next tick rolls back to it.
    rewound: Option<Arc<Snapshot>>,
    blend: f32,
}

impl Playback {
    pub fn new(sim: Simulation) -> Result<Self, JsError> {
        let pacer = Pacer::new(TICK_RATE)?;
        Ok(Self { sim, pacer, shots: Shots::default(), rewound: None, blend: 0.0 })
    }

    pub fn advance(&mut self, elapsed: Duration) -> Result<u32, JsError> {
        let frame = self.pacer.advance(elapsed, || {
            if let Some(snapshot) = self.rewound.take() {
                self.sim.rollback(snapshot.tick())?;
            }
            self.sim.tick()?;
            self.shots.record(&self.sim);
            Ok::<_, JsError>(())
        })?;
        self.blend = frame.blend;
        Ok(frame.ticks)
    }

    /// Pauses at the kept tick that is nearest to `tick`.
    pub fn rewind(&mut self, tick: Tick) {
        self.pacer.pause();
        let nearest = self.sim.kept_snapshots().min_by_key(|it| it.tick().0.abs_diff(tick.0));
        self.rewound = nearest.filter(|it| it.tick() < self.sim.snapshot().tick()).cloned();
    }

    pub fn shown(&self) -> &Snapshot {
        self.rewound.as_ref().unwrap_or(self.sim.snapshot())
    }

    /// The time to draw, on the way from the tick before to the one shown.
    pub fn moment(&self) -> Moment {
        let (tick, log) = (self.shown().tick(), self.shown().log());
        let before = tick.0.checked_sub(1).map(Tick).filter(|&before| log.has_tick(before));
        before.map_or(tick.into(), |before| before.and(self.blend))
    }

    /// The oldest tick kept, the one shown and the newest.
    pub fn ticks(&self) -> [Tick; 3] {
        let newest = self.sim.snapshot().tick();
        let oldest = self.sim.kept_snapshots().next().map_or(newest, |it| it.tick());
        [oldest, self.shown().tick(), newest]
    }
}
