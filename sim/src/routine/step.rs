//! Runs one entity's routines until they all wait.

use std::any::Any;

use nextthink_core::Tick;
use nextthink_core::engine::Rows;

use super::component::Routines;
use super::frame::{Cue, Frame, NEVER, Stack};
use super::locals::Ending;
use super::next::{Flow, Pause};
use super::own::Own;
use super::plan::{Grouping, MOST_NESTING, Node, Plan};
use super::registry::MessageId;
use crate::think::Think;
use crate::think::chore::Chore;

/// Starting more than this in one go is taken for an endless loop.
const MOST_STARTS: u32 = 1 << 16;

/// Why the routines are being looked at.
#[derive(Clone, Copy)]
pub enum Stimulus<'a> {
    Time,
    Message(MessageId, &'a dyn Any),
}

#[derive(PartialEq)]
enum Status {
    Waiting,
    Ended,
}

pub struct Stepper<'a, 'm> {
    cx: Think<'a>,
    me: Own<'m>,
    starts: u32,
    races: usize,
}

impl<'a, 'm> Stepper<'a, 'm> {
    #[inline]
    pub fn new(cx: Think<'a>, me: Own<'m>) -> Self {
        Self { cx, me, starts: 0, races: 0 }
    }

    /// The stack is out of the component meanwhile, so that routines can queue and cancel there.
    #[inline]
    pub fn run(&mut self, stimulus: Stimulus<'_>) {
        let Self { cx, me, .. } = self;
        let routines = routines_of(me);
        if routines.is_urgent() {
            // They may have come from another world.
            routines.for_each_errand(|errand| cx.add_chore(Chore::Launch(errand.clone())));
        }
        let mut stack = std::mem::take(&mut routines.stack);
        let (has_backlog, was_due_at) = (routines.backlog.is_some(), routines.wake_at);
        if !routines.is_cancelled {
            self.poll(&mut stack, stimulus);
        }
        if has_backlog && matches!(stimulus, Stimulus::Time) {
            self.answer_errands();
        }
        loop {
            let (is_ending, now) = (self.cx.is_despawning(), self.cx.tick());
            let routines = routines_of(&mut self.me);
            if std::mem::take(&mut routines.is_cancelled) {
                self.cancel(&mut stack);
            } else if stack.0.is_empty()
                && !is_ending
                && let Some(Some(plan)) = routines.edit_backlog(|it| it.plans.pop_front())
            {
                self.start(&mut stack, &plan);
            } else {
                routines.rest(stack, now);
                // A message does not stand in for the look that is due because an entity has ended.
                if matches!(stimulus, Stimulus::Message(..)) && was_due_at <= now + 1 {
                    routines.wake_by(was_due_at);
                }
                return;
            }
        }
    }

    /// Closes all that is open, innermost first.
    pub fn cancel(&mut self, stack: &mut Stack) {
        self.me.outcome = None;
        while let Some(frame) = stack.0.pop() {
            match frame {
                Frame::Routine { mut locals, .. } => {
                    locals.0.close(&mut self.cx, &mut self.me, Ending::Cancelled);
                }
                Frame::Race(mut rivals) => rivals.iter_mut().for_each(|it| self.cancel(it)),
                Frame::Wait { .. } | Frame::Parts { .. } => {}
            }
        }
    }

    fn answer_errands(&mut self) {
        let (now, world, registry) = (self.cx.tick(), self.cx.world(), self.cx.registry());
        while let Some(Some(errand)) =
            routines_of(&mut self.me).edit_backlog(|it| it.errands.pop_front_if(|it| it.due <= now))
        {
            self.cx.note_routine(errand.name(&registry.jobs));
            errand.with_answer(&registry.jobs, world, |answer| self.cx.send_to_self(answer));
        }
    }

    /// Goes on, if what the stack waits for has come.
    #[inline]
    fn poll(&mut self, stack: &mut Stack, stimulus: Stimulus<'_>) -> Status {
        let (now, world) = (self.cx.tick(), self.cx.world());
        match (stack.0.last_mut(), stimulus) {
            (Some(Frame::Routine { cue: Cue::Message(wanted), .. }), Stimulus::Message(id, it))
                if *wanted == id =>
            {
                self.resume(stack, Some(it))
            }
            (Some(Frame::Race(rivals)), _) => {
                self.enter_race();
                let has_winner =
                    rivals.iter_mut().any(|it| self.poll(it, stimulus) == Status::Ended);
                self.races -= 1;
                if has_winner { self.finish_race(stack) } else { Status::Waiting }
            }
            (_, Stimulus::Message(..)) | (None, _) => Status::Waiting,
            (Some(&mut Frame::Routine { cue: Cue::End(target), until, .. }), _)
                if until > now || world.contains(target) =>
            {
                Status::Waiting
            }
            (Some(Frame::Routine { until, .. } | Frame::Wait { until }), _) if *until > now => {
                Status::Waiting
            }
            (Some(Frame::Routine { cue: Cue::Job(errand), .. }), _) => {
                let (errand, jobs) = (errand.clone(), &self.cx.registry().jobs);
                self.cx.note_routine(errand.name(jobs));
                errand.with_answer(jobs, world, |answer| self.resume(stack, Some(answer)))
            }
            _ => self.resume(stack, None),
        }
    }

    fn start(&mut self, stack: &mut Stack, plan: &Plan) -> Status {
        if self.push(stack, plan) { self.resume(stack, None) } else { Status::Waiting }
    }

    /// Steps the top frame, and whichever then comes to the top, until one waits.
    #[inline]
    fn resume(&mut self, stack: &mut Stack, mut message: Option<&dyn Any>) -> Status {
        let (now, mut is_first) = (self.cx.tick(), true);
        while let Some(frame) = stack.0.last_mut() {
            if !std::mem::take(&mut is_first) && self.is_stopped() || self.cx.is_despawning() {
                return Status::Waiting;
            }
            let child = match frame {
                Frame::Routine { locals, until, cue } => {
                    let flow = locals.0.step(&mut self.cx, &mut self.me.with(message.take()));
                    match flow {
                        Flow::Pause(Pause::Call(child)) => {
                            (*until, *cue) = (NEVER, Cue::None);
                            Some(child)
                        }
                        Flow::Pause(pause) => {
                            (*until, *cue) = self.begin_waiting(pause);
                            return Status::Waiting;
                        }
                        Flow::Done(outcome) => {
                            locals.0.close(&mut self.cx, &mut self.me, Ending::Finished);
                            self.me.outcome = outcome;
                            None
                        }
                    }
                }
                Frame::Parts { plan, started, since } => {
                    let part = plan.part(*started);
                    if part.is_some() && plan.is_repeat() && *started > 0 && *since == now {
                        self.me.outcome = None;
                        return Status::Waiting;
                    }
                    (*started, *since) = (started.saturating_add(1), now);
                    part.cloned()
                }
                Frame::Wait { .. } | Frame::Race(_) => None,
            };
            match child {
                Some(child) if !self.push(stack, &child) => return Status::Waiting,
                Some(_) => {}
                None => _ = stack.0.pop(),
            }
        }
        Status::Ended
    }

    /// Puts a frame for `plan` on the stack. Returns whether the top frame can run now.
    fn push(&mut self, stack: &mut Stack, plan: &Plan) -> bool {
        self.starts += 1;
        assert!(
            self.starts <= MOST_STARTS,
            "more than {MOST_STARTS} routines started in one tick; look for a loop that never waits"
        );
        let now = self.cx.tick();
        match &*plan.0 {
            _ if self.is_stopped() => return false,
            Node::Routine(template) => {
                self.cx.registry().check_routine(template.as_any().type_id(), template.0.name());
                let mut locals = template.clone();
                locals.0.open(&mut self.cx, &mut self.me);
                stack.0.push(Frame::Routine { locals, until: NEVER, cue: Cue::None });
            }
            Node::Wait(0) => self.me.outcome = None,
            &Node::Wait(ticks) => {
                self.me.outcome = None;
                stack.0.push(Frame::Wait { until: now + ticks });
                return false;
            }
            Node::Group(Grouping::Race, parts, _) => {
                let (mut rivals, given) = (Vec::with_capacity(parts.len()), self.me.outcome.take());
                self.enter_race();
                let has_winner = parts.iter().any(|part| {
                    self.me.outcome.clone_from(&given);
                    let mut rival = Stack::default();
                    let status = self.start(&mut rival, part);
                    rivals.push(rival);
                    status == Status::Ended
                });
                self.races -= 1;
                if !has_winner {
                    stack.0.push(Frame::Race(rivals));
                    return false;
                }
                self.cancel_losers(&mut rivals);
            }
            Node::Group(..) => {
                stack.0.push(Frame::Parts { plan: plan.clone(), started: 0, since: now });
            }
        }
        true
    }

    /// Whether a routine has just despawned the entity, or cancelled them all.
    fn is_stopped(&mut self) -> bool {
        self.cx.is_despawning() || routines_of(&mut self.me).is_cancelled
    }

    fn enter_race(&mut self) {
        self.races += 1;
        assert!(self.races <= MOST_NESTING, "races are nested more than {MOST_NESTING} deep");
    }

    fn finish_race(&mut self, stack: &mut Stack) -> Status {
        if let Some(Frame::Race(mut rivals)) = stack.0.pop() {
            self.cancel_losers(&mut rivals);
        }
        self.resume(stack, None)
    }

    fn cancel_losers(&mut self, rivals: &mut [Stack]) {
        let outcome = self.me.outcome.take();
        rivals.iter_mut().for_each(|rival| self.cancel(rival));
        self.me.outcome = outcome;
    }

    #[inline]
    fn begin_waiting(&mut self, pause: Pause) -> (Tick, Cue) {
        let (now, registry) = (self.cx.tick(), self.cx.registry());
        match pause {
            Pause::Ticks(ticks) => (now + ticks.max(1), Cue::None),
            Pause::Message { kind, timeout } => {
                (now + timeout.max(1), Cue::Message(registry.message_id(kind())))
            }
            Pause::End(target) => {
                self.cx.add_chore(Chore::Watch { target, watcher: self.cx.entity() });
                (now + 1, Cue::End(target))
            }
            Pause::Job { ticks, request } => {
                let errand = registry.jobs.errand(now, ticks, request);
                self.cx.add_chore(Chore::Launch(errand.clone()));
                (errand.due, Cue::Job(errand))
            }
            Pause::Call(_) => unreachable!("a call does not wait"),
        }
    }
}

#[inline]
fn routines_of<'a>(me: &'a mut Own<'_>) -> &'a mut Routines {
    let column = me.chunk.write::<Routines>(Rows::Only(&[]));
    &mut column.expect("the runner matched")[usize::from(me.row)]
}
