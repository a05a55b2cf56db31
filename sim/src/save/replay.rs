//! Plays a replay.

use std::io::Read;

use nextthink_core::Tick;
use nextthink_core::save::LoadError;
use nextthink_core::save::engine::{Format, Loader, read_frame};

use super::frame::{END, KEYFRAME, ReplayError, TICK};
use super::{load, mail};
use crate::input::Input;
use crate::simulation::Simulation;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Progress {
    Unstarted,
    Playing,
    Ended,
    Failed,
}

/// Plays what a [`Recorder`](super::Recorder) wrote, on a simulation with the same thinks.
#[derive(Debug)]
pub struct Replay<R> {
    input: R,
    progress: Progress,
}

impl<R: Read> Replay<R> {
    /// Checks that `input` begins as a replay does.
    pub fn open(mut input: R) -> Result<Self, ReplayError> {
        Format::REPLAY.read_header(&mut input)?;
        Ok(Self { input, progress: Progress::Unstarted })
    }

    /// Brings `sim` to the next snapshot that was recorded, and returns false if there is none.
    ///
    /// A keyframe is restored, and the first step is always one. Any other step runs a tick with
    /// the recorded inputs in place of those pending, and checks its hash. An error ends the replay.
    pub fn step(&mut self, sim: &mut Simulation) -> Result<bool, ReplayError> {
        let played = match self.progress {
            Progress::Ended => return Ok(false),
            Progress::Failed => return Err(ReplayError::Failed),
            Progress::Unstarted | Progress::Playing => self.play_frame(sim),
        };
        self.progress = *played.as_ref().unwrap_or(&Progress::Failed);
        Ok(played? == Progress::Playing)
    }

    fn play_frame(&mut self, sim: &mut Simulation) -> Result<Progress, ReplayError> {
        let has_started = self.progress == Progress::Playing;
        let frame = match read_frame(&mut self.input, sim.ticker.program.loading.largest_save) {
            Err(LoadError::Truncated) if has_started => {
                return Err(ReplayError::CutOff(sim.snapshot().tick()));
            }
            frame => frame?,
        };
        match frame.split_first() {
            Some((&KEYFRAME, payload)) => {
                let snapshot =
                    load::decode(&sim.ticker, payload, sim.world(), sim.snapshot().log())?;
                sim.restore(&snapshot);
            }
            Some((&TICK, payload)) if has_started => RecordedTick::read(payload, sim)?.play(sim)?,
            Some((&END, [])) if has_started => return Ok(Progress::Ended),
            _ => return Err(LoadError::Corrupt("a frame is out of place").into()),
        }
        Ok(Progress::Playing)
    }
}

struct RecordedTick {
    tick: Tick,
    hash: Option<u64>,
    inputs: Vec<Input>,
}

impl RecordedTick {
    fn read(payload: &[u8], sim: &Simulation) -> Result<Self, LoadError> {
        let loading = &sim.ticker.program.loading;
        let mut loader = Loader::new(payload, &loading.catalogue);
        let (tick, hash) = (loader.cursor.get()?, loader.cursor.get()?);
        let inputs = mail::load(&mut loader, &loading.messages)?.into_iter().map(Input).collect();
        loader.cursor.finish()?;
        Ok(Self { tick, hash, inputs })
    }

    fn play(self, sim: &mut Simulation) -> Result<(), ReplayError> {
        let (Self { tick, hash, inputs }, at) = (self, sim.snapshot().tick());
        if tick != at + 1 {
            return Err(ReplayError::OutOfStep { next: tick, at });
        }
        *sim.pending_inputs() = inputs;
        sim.tick()?;
        let Some(recorded) = hash else { return Ok(()) };
        let found = sim.snapshot().state_hash()?;
        if found == recorded {
            Ok(())
        } else {
            Err(ReplayError::Diverged { tick, recorded, found })
        }
    }
}
