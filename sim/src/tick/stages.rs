//! Runs a tick's stages in turn, and after each change of the world, the hooks that it calls for.

use nextthink_core::World;
use nextthink_core::engine::Arc;

use super::Ticker;
use super::inquiry::Attempt;
use super::job::{Mode, Scene};
use super::notices::Bookmark;
use super::program::Stage;
use super::stage::StageRun;
use super::wave::Wave;
use crate::forecast::{Round, Undealt};
use crate::input::Input;
use crate::limits::Budget;
use crate::routine::watchers::{self, Watchers};
use crate::snapshot::Snapshot;
use crate::spans::span;
use crate::stats::Phase;

pub struct Stages<'a> {
    pub ticker: &'a mut Ticker,
    pub world: &'a mut World,
    pub latest: &'a Snapshot,
    /// `latest` with the host's edits.
    pub start: &'a Snapshot,
    /// The world as it was last frozen, unless that is `start`.
    pub sealed: Option<Arc<Snapshot>>,
    /// Whether the world differs from that.
    pub has_changed: bool,
    pub budget: &'a Budget,
    pub attempt: Attempt<'a>,
}

impl Stages<'_> {
    /// Returns the world as it was last frozen, unless that is `start`.
    pub fn run(mut self, inputs: &[Input]) -> Option<Arc<Snapshot>> {
        let (latest, start) = (self.latest, self.start);
        for number in 0..self.ticker.program.stages.len() as u32 {
            if number == 0 {
                self.despawn_offenders(number);
                self.react_to_edits(latest, Bookmark::default(), number, Wave::BEFORE);
            } else if self.attempt.banned.iter().any(|&(stage, _)| stage == number) {
                let (before, since) = (self.seal(), Bookmark::at_end_of(self.world.record()));
                self.despawn_offenders(number);
                self.react_to_edits(
                    before.as_deref().unwrap_or(start),
                    since,
                    number,
                    Wave::BEFORE,
                );
            }

            let sealed = self.seal();
            let past = sealed.as_deref().unwrap_or(start);
            match self.ticker.program.stages[number as usize] {
                Stage::Thinks(ref thinks) => {
                    let mail = latest.extra().mail.iter().chain(inputs.iter().map(|it| &it.0));
                    let (thinks, mail) = (thinks.clone(), mail.take_while(|_| number == 0));
                    self.has_changed = self.stage(number, past).run(&thinks, mail);
                    self.run_hooks(past, number, Wave::AFTER);
                }
                Stage::Exclusive(index) => {
                    let since = Bookmark::at_end_of(self.world.record());
                    self.ticker.run_exclusive(index, self.world, past, latest.tick() + 1);
                    if self.ticker.is_audited {
                        self.ticker.audit_exclusive(index, self.world, number);
                    }
                    self.has_changed = true;
                    self.react_to_edits(past, since, number, Wave::AFTER);
                }
            }
            self.budget.check_entities(self.world.len());
        }
        self.sealed
    }

    fn despawn_offenders(&mut self, stage: u32) {
        for &(_, offender) in self.attempt.banned.iter().filter(|it| it.0 == stage) {
            self.has_changed |= self.world.despawn(offender);
        }
    }

    /// Deals with the direct edits that have made the world of `before`.
    fn react_to_edits(&mut self, before: &Snapshot, since: Bookmark, stage: u32, wave: Wave) {
        let (notices, program) = (&mut self.ticker.scratch.output.notices, &self.ticker.program);
        if before.extra().is_set_up && stage == 0 {
            notices.add_everything(self.world, program);
        } else {
            notices.add_edits(before, self.world, since, program);
        }
        if before.component_id::<Watchers>().is_some() {
            let ended = self.world.record().despawned[since.despawned..].to_vec();
            for Watchers { entities, .. } in ended.into_iter().filter_map(|it| before.get(it)) {
                let now = self.latest.tick() + 1;
                entities.iter().for_each(|&watcher| watchers::wake(self.world, watcher, now));
                self.has_changed = true;
            }
        }
        self.run_hooks(before, stage, wave);
    }

    /// Runs the hooks that are waiting, and those that they cause. `before` has the departed.
    fn run_hooks(&mut self, before: &Snapshot, stage: u32, mut wave: Wave) {
        while !self.ticker.scratch.output.notices.is_empty() {
            let (sealed, start) = (self.seal(), self.start);
            self.stage(stage, sealed.as_deref().unwrap_or(start)).run_hooks(wave, before);
            (self.has_changed, wave) = (true, wave.next());
            self.budget.check_entities(self.world.len());
        }
    }

    /// The world as thinks can read it, unless that is `start`.
    fn seal(&mut self) -> Option<Arc<Snapshot>> {
        if std::mem::take(&mut self.has_changed) {
            let _span = span!(INFO, "record");
            let past = self.sealed.as_deref().unwrap_or(self.start);
            self.sealed = Some(self.ticker.seal(self.world, past));
            self.ticker.meter.lap(Phase::Record);
        }
        self.sealed.clone()
    }

    fn stage<'a>(&'a mut self, number: u32, past: &'a Snapshot) -> StageRun<'a> {
        let Ticker { program, meter, scratch, is_audited, .. } = &mut *self.ticker;
        let scene = Scene {
            program,
            past,
            departed: None,
            tick: self.latest.tick() + 1,
            undealt: Undealt::default(),
            budget: self.budget,
            round: Round::default(),
            mode: if *is_audited { Mode::Audit } else { Mode::Usual },
        };
        let (attempt, output) = (self.attempt, &mut scratch.output);
        StageRun { number, attempt, scene, world: self.world, output, meter }
    }
}
