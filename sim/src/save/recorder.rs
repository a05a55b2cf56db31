//! Writes a replay.

use std::io::Write;

use nextthink_core::codec::Put;
use nextthink_core::save::SaveError;
use nextthink_core::save::engine::{Format, Saver, write_frame};
use nextthink_core::{Tick, Timeline};

use super::frame::{END, KEYFRAME, ReplayError, TICK};
use super::mail;
use crate::simulation::Simulation;

/// Records a simulation's inputs, for a [`Replay`](super::Replay) to play back.
///
/// Where inputs do not explain a snapshot, it is saved whole as a keyframe: at the start, and after
/// a host's edit, a restore, or ticks that were not recorded.
#[derive(Debug)]
pub struct Recorder<W> {
    out: W,
    /// The snapshot that was recorded last.
    last: Option<(Timeline, Tick)>,
    ticks_between_checks: u64,
    /// Whether a frame may have been half written.
    is_torn: bool,
}

impl<W: Write> Recorder<W> {
    /// Starts a replay at the latest snapshot of `sim`.
    pub fn new(mut out: W, sim: &Simulation) -> Result<Self, ReplayError> {
        Format::REPLAY.write_header(&mut out).map_err(SaveError::from)?;
        let mut recorder = Self { out, last: None, ticks_between_checks: 1, is_torn: false };
        recorder.record(sim)?;
        Ok(recorder)
    }

    /// Records a state hash, which reads the whole world, only once in this many ticks. With 0 it
    /// records none. The default is 1.
    #[must_use]
    pub fn check_every(self, ticks: u64) -> Self {
        Self { ticks_between_checks: ticks, ..self }
    }

    /// Adds the latest snapshot of `sim`, if it is new, and flushes. Call it after every tick.
    pub fn record(&mut self, sim: &Simulation) -> Result<(), ReplayError> {
        let snapshot = sim.snapshot();
        let (timeline, tick) = (snapshot.timeline(), snapshot.tick());
        if self.last == Some((timeline, tick)) {
            return Ok(());
        }
        let follows = self.last.is_some_and(|last| (last.0, last.1 + 1) == (timeline, tick));
        let mut saver = Saver::default();
        if let Some(inputs) = sim.last_inputs().filter(|_| follows) {
            let is_checked = tick.0.is_multiple_of(self.ticks_between_checks);
            saver.bytes.put(TICK);
            saver.bytes.put(tick);
            saver.bytes.put(is_checked.then(|| snapshot.state_hash()).transpose()?);
            // An input without a handler did nothing, and no program could name its type.
            let handled = &sim.ticker.program.message_kinds;
            let parcels = inputs.iter().map(|input| &input.0);
            mail::save(parcels.filter(|it| handled.contains_key(&it.message.key())), &mut saver)?;
        } else {
            saver.bytes.put(KEYFRAME);
            snapshot.save_payload(&mut saver)?;
        }
        self.write(&saver.bytes)?;
        self.last = Some((timeline, tick));
        Ok(())
    }

    /// Marks the end, without which playing ends in [`ReplayError::CutOff`], and returns the writer.
    pub fn finish(mut self) -> Result<W, ReplayError> {
        self.write(&[END])?;
        Ok(self.out)
    }

    fn write(&mut self, payload: &[u8]) -> Result<(), ReplayError> {
        if std::mem::replace(&mut self.is_torn, true) {
            return Err(ReplayError::Failed);
        }
        write_frame(&mut self.out, payload).map_err(SaveError::from)?;
        self.is_torn = false;
        Ok(())
    }
}
