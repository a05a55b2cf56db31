//! Routines that are under way.

use std::sync::Arc;

use nextthink_core::engine::prefetch;
use nextthink_core::{Entity, Remap, Remapper, StateHasher, Tick};
use smallvec::SmallVec;

use super::locals::Locals;
use super::plan::Plan;
use super::registry::MessageId;
use crate::StateHash;
use crate::errand::Errand;

pub const NEVER: Tick = Tick(u64::MAX);

/// Each frame waits for the one after it. Only the last can run.
#[derive(Default)]
pub struct Stack(pub SmallVec<[Frame; 1]>);

#[derive(StateHash)]
pub enum Frame {
    Routine {
        locals: Locals,
        until: Tick,
        cue: Cue,
    },
    Wait {
        until: Tick,
    },
    /// A sequence or a repeat, which started its latest part in the tick `since`.
    Parts {
        plan: Plan,
        started: u64,
        since: Tick,
    },
    Race(Vec<Stack>),
}

/// What can wake a routine before its time, or comes with it.
#[derive(Clone, StateHash)]
pub enum Cue {
    None,
    Message(MessageId),
    /// The routine also waits for its time, and is looked at then.
    End(Entity),
    Job(Arc<Errand>),
}

impl Stack {
    /// When it next runs, unless a cue comes first. It has just been looked at.
    #[inline]
    pub fn deadline(&self, now: Tick) -> Tick {
        match self.0.last() {
            Some(Frame::Routine { cue: Cue::End(_), until, .. }) if *until <= now => NEVER,
            Some(Frame::Routine { until, .. } | Frame::Wait { until }) => *until,
            Some(Frame::Parts { since, .. }) => *since + 1,
            Some(Frame::Race(rivals)) => {
                rivals.iter().map(|it| it.deadline(now)).min().unwrap_or(NEVER)
            }
            None => NEVER,
        }
    }

    /// Starts fetching what is `depth` pointers away on the way to the routine that runs next.
    #[inline]
    pub fn prefetch(&self, depth: usize) {
        let Some(deeper) = depth.checked_sub(1) else {
            return self.0.last().into_iter().for_each(|frame| prefetch(frame));
        };
        match self.0.last() {
            Some(Frame::Routine { locals, .. }) => {
                prefetch(std::ptr::from_ref(locals.as_any()).cast::<u8>());
            }
            Some(Frame::Race(rivals)) if deeper == 0 => rivals.iter().for_each(|it| prefetch(it)),
            Some(Frame::Race(rivals)) => rivals.iter().for_each(|it| it.prefetch(deeper)),
            _ => {}
        }
    }

    /// The first result of `visit` for a routine here, outer ones first.
    pub fn find_map<'a, T>(
        &'a self,
        visit: &mut impl FnMut(&'a Locals, &'a Cue) -> Option<T>,
    ) -> Option<T> {
        self.0.iter().find_map(|frame| match frame {
            Frame::Routine { locals, cue, .. } => visit(locals, cue),
            Frame::Race(rivals) => rivals.iter().find_map(|rival| rival.find_map(visit)),
            Frame::Wait { .. } | Frame::Parts { .. } => None,
        })
    }
}

// A stack is copied after each step, over an older version of itself that nearly always has the
// same shape. So `clone_from` keeps what it can.
impl Clone for Stack {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }

    #[inline]
    fn clone_from(&mut self, source: &Self) {
        if self.0.len() == source.0.len() {
            self.0.clone_from_slice(&source.0);
        } else {
            self.0.clone_from(&source.0);
        }
    }
}

impl Clone for Frame {
    fn clone(&self) -> Self {
        match *self {
            Self::Routine { ref locals, until, ref cue } => {
                Self::Routine { locals: locals.clone(), until, cue: cue.clone() }
            }
            Self::Wait { until } => Self::Wait { until },
            Self::Parts { ref plan, started, since } => {
                Self::Parts { plan: plan.clone(), started, since }
            }
            Self::Race(ref rivals) => Self::Race(rivals.clone()),
        }
    }

    #[inline]
    fn clone_from(&mut self, source: &Self) {
        match (self, source) {
            (
                Self::Routine { locals, until, cue },
                Self::Routine { locals: a, until: b, cue: c },
            ) => {
                locals.clone_from(a);
                (*until, *cue) = (*b, c.clone());
            }
            (
                Self::Parts { plan, started, since },
                Self::Parts { plan: a, started: b, since: c },
            ) if Arc::ptr_eq(&plan.0, &a.0) => {
                (*started, *since) = (*b, *c);
            }
            (Self::Race(rivals), Self::Race(theirs)) => rivals.clone_from(theirs),
            (own, _) => *own = source.clone(),
        }
    }
}

impl StateHash for Stack {
    fn hash_state(&self, hasher: &mut StateHasher) {
        hasher.add(&*self.0);
    }
}

impl Remap for Stack {
    fn remap(&mut self, remapper: &mut Remapper) {
        remapper.visit(&mut *self.0);
    }
}
