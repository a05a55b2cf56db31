//! One side of a comparison: a simulation in a steady state, and what its host does meanwhile.

use std::hint::black_box;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use nextthink::{Builder, Simulation};

use super::pace::Pace;
use crate::error::Error;
use crate::run::Workers;

/// Enough for the engine's estimates of cost to settle, however slow a tick is.
const LEAST_TICKS: u32 = 10;

pub struct Trial {
    builder: Builder,
    /// The thinks and messages of each tick. A shape that missed its work would look fast.
    expected: (u64, u64),
    workers: Workers,
    warmup: u32,
    before_tick: Box<dyn FnMut(&mut Simulation)>,
    has_reader: bool,
    pace: Pace,
}

impl Trial {
    /// On two threads, with a host that only ticks.
    pub fn new(builder: Builder, thinks: u32, messages: u32) -> Self {
        Self {
            builder,
            expected: (thinks.into(), messages.into()),
            workers: Workers::Pool(2),
            warmup: LEAST_TICKS,
            before_tick: Box::new(|_| {}),
            has_reader: false,
            pace: Pace::FlatOut,
        }
    }

    pub fn on(self, workers: Workers) -> Self {
        Self { workers, ..self }
    }

    pub fn paced(self, pace: Pace) -> Self {
        Self { pace, ..self }
    }

    /// Runs at least this many ticks before any is timed.
    pub fn warmup(self, warmup: u32) -> Self {
        Self { warmup, ..self }
    }

    /// Work for the host, which is timed with the tick.
    pub fn before_tick(self, host: impl FnMut(&mut Simulation) + 'static) -> Self {
        Self { before_tick: Box::new(host), ..self }
    }

    /// Another thread loads snapshots as fast as it can.
    pub fn with_reader(self) -> Self {
        Self { has_reader: true, ..self }
    }

    /// Warms up for `span`, and returns the mean tick time over as long again.
    pub fn mean_tick(self, span: Duration) -> Result<Duration, Error> {
        let Self { builder, expected, workers, warmup, mut before_tick, has_reader, pace } = self;
        let mut sim = builder.executor(workers.start()?).build()?;
        let (reader, is_over) = (sim.reader(), AtomicBool::new(false));
        let mut tick = || {
            before_tick(&mut sim);
            Ok(sim.tick()?)
        };
        let mean = std::thread::scope(|scope| {
            let _stop = SetOnDrop(&is_over);
            if has_reader {
                scope.spawn(|| {
                    while !is_over.load(Ordering::Relaxed) {
                        black_box(reader.latest().tick());
                    }
                });
            }
            pace.mean_cost(warmup, span, &mut tick)?;
            pace.mean_cost(LEAST_TICKS, span, || if pace == Pace::Paused { Ok(()) } else { tick() })
        })?;

        let stats = sim.stats();
        let found = (stats.entity_thinks, stats.messages);
        if found == expected { Ok(mean) } else { Err(Error::WrongWork { expected, found }) }
    }
}

/// Stops the reader even after an error or a panic, or the scope would wait for ever.
struct SetOnDrop<'a>(&'a AtomicBool);

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shape_that_misses_its_work_is_an_error() {
        let idle = Trial::new(Simulation::builder(), 1, 0).with_reader();
        let result = idle.mean_tick(Duration::ZERO);
        assert!(matches!(result, Err(Error::WrongWork { found: (0, 0), .. })));
    }
}
