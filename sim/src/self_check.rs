//! Runs a tick twice, to find code that is not deterministic.

use nextthink_core::HashError;

use crate::error::{Culprit, Fault, TickError};
use crate::recovery::{OnPanic, Trial};
use crate::snapshot::Snapshot;
use crate::think::trace::Trace;
use crate::tick::audit::culprits;

const ADVICE: &str = "look for clocks, random seeds, hash map order and shared mutable state";

/// One run of the tick.
struct Run {
    next: Snapshot,
    offenders: Vec<TickError>,
    traces: Vec<Trace>,
}

impl Trial<'_> {
    /// Like `run`, but it is an error too if a second run goes differently.
    pub fn run_twice(&mut self, policy: OnPanic) -> Result<(Snapshot, Vec<TickError>), TickError> {
        let first = self.run_traced(policy)?;
        self.undo();
        let second = self.run_traced(policy)?;
        let finding = self.compare(&first, &second);
        match finding.unwrap_or_else(|error| Some(self.error(error.to_string()))) {
            None => Ok((second.next, second.offenders)),
            Some(error) => {
                self.undo();
                Err(error)
            }
        }
    }

    fn run_traced(&mut self, policy: OnPanic) -> Result<Run, TickError> {
        let (next, offenders) = self.run(policy)?;
        Ok(Run { next, offenders, traces: self.ticker.traces() })
    }

    fn compare(&self, first: &Run, second: &Run) -> Result<Option<TickError>, HashError> {
        let is_in_both = |it: &&TickError| {
            let has = |run: &Run| run.offenders.iter().any(|other| other.culprit == it.culprit);
            has(first) && has(second)
        };
        if let Some(lone) =
            first.offenders.iter().chain(&second.offenders).find(|it| !is_in_both(it))
        {
            let message = format!("only one of two runs panicked: {}", lone.message);
            return Ok(Some(TickError { fault: Fault::SelfCheck, message, ..lone.clone() }));
        }
        let mut culprits = culprits(&first.traces, &second.traces)?.into_iter();
        if let Some((think, entity)) = culprits.next() {
            let others: String = culprits
                .map(|(other, _)| format!(", nor is `{}`", self.ticker.name_of(other)))
                .collect();
            return Ok(Some(TickError {
                think: Some(self.ticker.name_of(think).into()),
                culprit: entity.map(Culprit::Chunk),
                ..self.error(format!("it is not deterministic{others}; {ADVICE}"))
            }));
        }
        let has_diverged = first.next.state_hash()? != second.next.state_hash()?;
        Ok(has_diverged.then(|| {
            self.error("the thinks agree, so some `Clone` or hash is not deterministic".into())
        }))
    }

    fn error(&self, message: String) -> TickError {
        let tick = self.latest.tick() + 1;
        TickError { tick, fault: Fault::SelfCheck, think: None, culprit: None, message }
    }
}
