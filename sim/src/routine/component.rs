//! The component that holds an entity's routines.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::Arc;

use nextthink_core::{Component, Entity, Remapper, StateHasher, Tick};

use super::frame::{Cue, NEVER, Stack};
use super::locals::Routine;
use super::plan::{IntoPlan, Plan};
use crate::StateHash;
use crate::errand::Errand;

/// The deadline of routines that have been changed from outside.
const AT_ONCE: Tick = Tick(0);

/// An entity's [routines](Routine): those under way, those queued, and its background jobs.
///
/// They step after the entity's thinks of the first stage. What those or a handler start or cancel
/// here takes effect in the same tick. Removing the component, or inserting another, cancels what it was running.
/// Assigning to it through a reference would close nothing, so use [`cancel`](Self::cancel).
pub struct Routines {
    /// No later than the next thing to do.
    pub(super) wake_at: Tick,
    pub(super) is_cancelled: bool,
    pub(super) stack: Stack,
    /// `None` if it would be empty.
    pub(super) backlog: Option<Box<Backlog>>,
}

#[derive(Clone, Default, StateHash)]
pub struct Backlog {
    pub plans: VecDeque<Plan>,
    /// Those that thinks started, by due tick.
    pub errands: VecDeque<Arc<Errand>>,
}

impl Routines {
    /// Routines that start with `plan`, when the entity first thinks.
    pub fn new(plan: impl IntoPlan) -> Self {
        let mut routines = Self::default();
        routines.queue(plan);
        routines
    }

    /// Runs `plan` after all that is running or queued, or at once if there is nothing.
    pub fn queue(&mut self, plan: impl IntoPlan) {
        self.backlog.get_or_insert_default().plans.push_back(plan.into_plan());
        self.wake_at = AT_ONCE;
    }

    /// Closes all that is running, and drops all that is queued so far.
    pub fn cancel(&mut self) {
        self.edit_backlog(|backlog| backlog.plans.clear());
        (self.is_cancelled, self.wake_at) = (true, AT_ONCE);
    }

    /// Whether nothing is running or queued. A routine that asks does not count itself.
    pub fn is_idle(&self) -> bool {
        self.running().is_none() && self.backlog.as_ref().is_none_or(|it| it.plans.is_empty())
    }

    /// The locals of the outermost `R` that is running.
    pub fn get<R: Routine>(&self) -> Option<&R> {
        self.running()?.find_map(&mut |locals, _| locals.as_any().downcast_ref())
    }

    fn running(&self) -> Option<&Stack> {
        Some(&self.stack).filter(|stack| !self.is_cancelled && !stack.0.is_empty())
    }

    #[inline]
    pub(crate) fn deadline(&self) -> Tick {
        self.wake_at
    }

    pub(crate) fn has_nothing_open(&self) -> bool {
        self.stack.0.is_empty()
    }

    pub(crate) fn is_urgent(&self) -> bool {
        self.wake_at == AT_ONCE
    }

    pub(crate) fn wake_by(&mut self, tick: Tick) {
        self.wake_at = self.wake_at.min(tick);
    }

    pub(crate) fn assign(&mut self, errand: Arc<Errand>) {
        self.wake_by(errand.due);
        let errands = &mut self.backlog.get_or_insert_default().errands;
        errands.insert(errands.partition_point(|it| it.due <= errand.due), errand);
    }

    pub(crate) fn for_each_errand(&self, mut visit: impl FnMut(&Arc<Errand>)) {
        self.backlog.iter().flat_map(|backlog| &backlog.errands).for_each(&mut visit);
        self.stack.find_map(&mut |_, cue| {
            if let Cue::Job(errand) = cue {
                visit(errand);
            }
            None::<()>
        });
    }

    pub(super) fn awaits_end_of(&self, target: Entity) -> bool {
        let is_it = |cue: &Cue| matches!(*cue, Cue::End(it) if it == target);
        self.stack.find_map(&mut |_, cue| is_it(cue).then_some(())).is_some()
    }

    #[inline]
    pub(super) fn edit_backlog<T>(&mut self, edit: impl FnOnce(&mut Backlog) -> T) -> Option<T> {
        let result = edit(self.backlog.as_mut()?);
        self.backlog.take_if(|backlog| backlog.plans.is_empty() && backlog.errands.is_empty());
        Some(result)
    }

    /// Puts the stack back, once all that was due has run.
    #[inline]
    pub(super) fn rest(&mut self, stack: Stack, now: Tick) {
        let errand = self.backlog.as_ref().and_then(|backlog| backlog.errands.front());
        self.wake_at = stack.deadline(now).min(errand.map_or(NEVER, |errand| errand.due));
        self.stack = stack;
    }

    /// What `new` has under way is a copy of something that another entity opened, and is left out.
    fn take_over(&mut self, new: Self) {
        self.cancel();
        new.backlog.into_iter().flat_map(|backlog| backlog.plans).for_each(|it| self.queue(it));
    }
}

impl Default for Routines {
    fn default() -> Self {
        Self { wake_at: NEVER, is_cancelled: false, stack: Stack::default(), backlog: None }
    }
}

impl Clone for Routines {
    fn clone(&self) -> Self {
        Self { stack: self.stack.clone(), backlog: self.backlog.clone(), ..*self }
    }

    #[inline]
    fn clone_from(&mut self, source: &Self) {
        (self.wake_at, self.is_cancelled) = (source.wake_at, source.is_cancelled);
        self.stack.clone_from(&source.stack);
        self.backlog.clone_from(&source.backlog);
    }
}

impl Component for Routines {
    const TAKE_OVER: Option<fn(&mut Self, Self)> = Some(Self::take_over);

    fn name() -> Cow<'static, str> {
        "nextthink::Routines".into()
    }

    fn hash_state(&self, hasher: &mut StateHasher) {
        hasher.add(&(self.wake_at, self.is_cancelled, &self.stack, &self.backlog));
    }

    /// Whoever it waited for may have been left behind, so it looks at once.
    fn remap(&mut self, remapper: &mut Remapper) {
        remapper.visit(&mut (&mut self.stack, &mut self.backlog));
        self.wake_at = AT_ONCE;
    }

    #[cfg(feature = "save")]
    fn codec() -> Option<nextthink_core::codec::Codec<Self>> {
        Some(super::codec::codec(None))
    }
}

impl std::fmt::Debug for Routines {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut list = f.debug_tuple("Routines");
        self.stack.find_map(&mut |locals, _| {
            list.field(locals);
            None::<()>
        });
        list.finish()
    }
}
