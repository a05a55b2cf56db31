//! The think phase for one chunk: every due think, in the order of registration.

use std::ops::Range;
use std::sync::Arc;

use nextthink_core::engine::{Chunk, ChunkMut, Row, Rows};
use nextthink_core::{Disabled, Tick};

use super::deadlines::Deadlines;
use super::job::{ChunkJob, Mode};
use super::program::{Program, Timing};
use super::split::{SLOW, Split};
use super::stagger::list_staggered;
use crate::error::Culprit;
use crate::routine::Routines;
use crate::routine::runner::has_routines_to_run;
use crate::think::NextThink;
use crate::think::name::ThinkIndex;

/// Which thinks a chunk can run. It is a cache that stays with the chunk.
#[repr(align(64))]
pub struct Agenda {
    program: Arc<()>,
    /// The thinks with a period that match the chunk, ascending.
    periodic: Vec<ThinkIndex>,
    deadlines: Option<Deadlines>,
    routines: Option<Box<Deadlines>>,
    /// The scheduled thinks that are due in this stage, ascending.
    due: Vec<(ThinkIndex, Row)>,
    rows: Vec<Row>,
    pace: Pace,
}

impl Agenda {
    /// Lends `visit` the chunk's agenda.
    #[inline]
    pub fn with<R>(
        chunk: &mut ChunkMut<'_>,
        program: &Program,
        visit: impl FnOnce(&mut ChunkMut<'_>, &mut Self) -> R,
    ) -> R {
        chunk.with_cache(
            |chunk| Self::new(chunk, program),
            |chunk, agenda| {
                if !Arc::ptr_eq(&agenda.program, &program.identity) {
                    *agenda = Self::new(chunk, program);
                }
                visit(chunk, agenda)
            },
        )
    }

    fn new(chunk: &Chunk, program: &Program) -> Self {
        let is_periodic = |index: &ThinkIndex| {
            program
                .think(*index)
                .is_some_and(|(it, timing)| matches!(timing, Timing::Every(_)) && it.matches(chunk))
        };
        Self {
            program: program.identity.clone(),
            periodic: (0..program.functions.len() as u32)
                .map(ThinkIndex)
                .filter(is_periodic)
                .collect(),
            deadlines: chunk.has::<NextThink>().then(Deadlines::default),
            routines: has_routines_to_run(chunk).then(Box::default),
            due: Vec::new(),
            rows: Vec::new(),
            pace: Pace::default(),
        }
    }

    /// Runs the stage's due thinks. If the job `is_heavy`, it runs alone and shares out slow ones.
    pub fn run(&mut self, job: &mut ChunkJob<'_>, stage: &Range<ThinkIndex>, is_heavy: bool) {
        self.pace.is_heavy = is_heavy;
        self.list_due(job, stage);
        let periodic_thinks = self.periodic_in(stage);
        let (mut periodic, mut due) = (periodic_thinks.clone(), 0..self.due.len());
        loop {
            let next_periodic = periodic.clone().next().map(|index| self.periodic[index]);
            match due.clone().next().map(|index| self.due[index].0) {
                Some(think) if next_periodic.is_none_or(|other| think < other) => {
                    let count = self.due[due.clone()].partition_point(|&(it, _)| it == think);
                    self.run_scheduled(job, think, due.start..due.start + count);
                    due.start += count;
                }
                _ => {
                    let Some(think) = next_periodic else { break };
                    self.run_periodic(job, think);
                    periodic.start += 1;
                }
            }
        }
        let routines_wake_at = self.run_routines(job);
        let thinks_wake_at = match &mut self.deadlines {
            _ if !periodic_thinks.is_empty() => Tick(0),
            Some(deadlines) => {
                deadlines.catch_up::<NextThink>(&job.chunk, job.pass.tick);
                deadlines.none_due_before()
            }
            None => Tick(u64::MAX),
        };
        job.out.wake_at = thinks_wake_at.min(routines_wake_at);
    }

    /// Returns a tick before which no more are due.
    #[inline]
    fn run_routines(&mut self, job: &mut ChunkJob<'_>) -> Tick {
        // Only in the first stage, or a module that adds another would start them earlier.
        let routines = self.routines.as_mut().filter(|_| job.round.stage == 0);
        let Some(deadlines) = routines else { return Tick(u64::MAX) };
        deadlines.catch_up::<Routines>(&job.chunk, job.pass.tick);
        self.rows.clear();
        deadlines.take_due(job.pass.tick, &mut self.rows);
        job.run_routines(&self.rows);
        deadlines.catch_up::<Routines>(&job.chunk, job.pass.tick);
        deadlines.none_due_before()
    }

    fn periodic_in(&self, stage: &Range<ThinkIndex>) -> Range<usize> {
        let position = |bound| self.periodic.partition_point(|&think| think < bound);
        position(stage.start)..position(stage.end)
    }

    fn list_due(&mut self, job: &mut ChunkJob<'_>, stage: &Range<ThinkIndex>) {
        self.due.clear();
        let Some(deadlines) = &mut self.deadlines else { return };
        deadlines.catch_up::<NextThink>(&job.chunk, job.pass.tick);
        self.rows.clear();
        deadlines.take_due(job.pass.tick, &mut self.rows);
        if !self.rows.is_empty() && job.chunk.has::<Disabled>() {
            // They are listed again once they have been enabled, which moves them.
            self.rows.retain(|&row| !waits_while_disabled(job, row));
        }
        if self.rows.is_empty() {
            return;
        }

        // These rows are about to be cleared and set again, so this one claim covers all that, and
        // gets them reread afterwards.
        let column =
            job.chunk.write::<NextThink>(Rows::Only(&self.rows)).expect("it has deadlines");
        let (only, mut last, mut unknown) = (deadlines.only_think(), None, Vec::new());
        for &row in &self.rows {
            let id = only.unwrap_or_else(|| column[usize::from(row)].think());
            let known = last.filter(|&(last_id, _)| last_id == id).map(|(_, think)| think);
            let Some(think) = known.or_else(|| job.program.schedulable.by_id.get(&id).copied())
            else {
                unknown.push(row);
                continue;
            };
            last = Some((id, think));
            if stage.contains(&think) {
                self.due.push((think, row));
            }
        }
        for row in unknown {
            if job.mode == Mode::Inquiry {
                job.catch_offender(|job| refuse_unknown_think(job, row));
            } else {
                refuse_unknown_think(job, row);
            }
        }
        if !self.due.is_sorted_by_key(|&(think, _)| think) {
            self.due.sort_unstable();
        }
    }

    fn run_scheduled(&mut self, job: &mut ChunkJob<'_>, think: ThinkIndex, due: Range<usize>) {
        let (id, now) = (job.program.function(think).id, job.pass.tick);
        let column = job.chunk.write::<NextThink>(Rows::Only(&[])).expect("it has deadlines");
        let is_first = job.out.samples.is_empty();
        self.rows.clear();
        for &(_, row) in &self.due[due] {
            let next = &mut column[usize::from(row)];
            // An earlier think of this tick may have cancelled or moved it.
            if is_first || next.deadline() <= now && next.think() == id {
                *next = NextThink::NEVER;
                self.rows.push(row);
            }
        }
        if job.program.think(think).is_some_and(|(runner, _)| runner.matches(&job.chunk)) {
            self.pace.run(job, think, Rows::Only(&self.rows));
        } else {
            job.out.missed_thinks += self.rows.len() as u64;
        }
    }

    fn run_periodic(&mut self, job: &mut ChunkJob<'_>, think: ThinkIndex) {
        match job.program.think(think) {
            Some((_, Timing::Every(period))) if period.get() > 1 => {
                self.rows.clear();
                list_staggered(job.pass.entities, period, job.pass.tick, &mut self.rows);
                self.pace.run(job, think, Rows::Only(&self.rows));
            }
            _ => self.pace.run(job, think, Rows::All),
        }
    }
}

fn waits_while_disabled(job: &ChunkJob<'_>, row: Row) -> bool {
    let next = job.chunk.column::<NextThink>().expect("it has deadlines")[usize::from(row)];
    let think = job.program.schedulable.by_id.get(&next.think());
    think.and_then(|&it| job.program.think(it)).is_some_and(|(it, _)| !it.matches(&job.chunk))
}

#[cold]
fn refuse_unknown_think(job: &mut ChunkJob<'_>, row: Row) {
    job.out.culprit = Some(Culprit::Entity(job.pass.entities[usize::from(row)]));
    panic!(
        "its `NextThink` names a think that was not registered with `Builder::think_when_due` \
         (for a closure or a renamed think, pass the name)"
    );
}

/// Which of a chunk's thinks were slow when they last ran.
#[derive(Default)]
struct Pace {
    is_heavy: bool,
    slow: Vec<Split>,
}

impl Pace {
    fn run(&mut self, job: &mut ChunkJob<'_>, think: ThinkIndex, rows: Rows<'_>) {
        let calls = match rows {
            Rows::All => job.pass.entities.len(),
            Rows::Only(rows) => rows.len(),
        };
        let Some((runner, _)) = job.program.think(think).filter(|_| calls > 0) else { return };
        let _span = job.span(think, calls);
        job.begin(think, 0);
        let known = self.slow.iter().position(|split| split.think == think);
        let work = match known.filter(|_| self.is_heavy && calls > 1 && job.mode == Mode::Usual) {
            Some(split) => Some(self.slow[split].run(job, runner, rows)),
            None => {
                job.run_whole(runner, rows);
                None
            }
        };
        let time = job.end(calls, work);
        match known {
            None if time > SLOW && runner.can_be_cut() => {
                self.slow.push(Split::new(think, job.pass.entities.len(), job.crew.workers()));
            }
            Some(split) if time < SLOW / 2 => _ = self.slow.swap_remove(split),
            _ => {}
        }
    }
}
