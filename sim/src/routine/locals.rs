//! The trait that a routine implements, and the same with its type erased.

use std::any::{Any, TypeId};
use std::borrow::Cow;
use std::rc::Rc;

use nextthink_core::{Component, Remap, Remapper, StateHash, StateHasher};

use super::next::{Flow, Next};
use super::own::{Outcome, Own};
use crate::think::Think;

/// A loop that runs a step at a time: `open(); while condition() { body() } close()`.
///
/// The type's fields are the loop's locals. They are plain data, as a component's are, so give the
/// type `#[derive(Component, Clone)]`. Register it with [`Builder::routine`](crate::Builder::routine),
/// and start it through an entity's [`Routines`](crate::Routines).
#[allow(unused_variables)]
pub trait Routine: Component {
    /// What [`Next::done`] hands to the routine that runs next.
    type Output: 'static;

    /// Runs once, just before the first step.
    fn open(&mut self, cx: &mut Think<'_>, me: &mut Own<'_>) {}

    /// Tested before each step. When it is false, the routine ends without an output.
    fn condition(&self, cx: &mut Think<'_>, me: &mut Own<'_>) -> bool {
        true
    }

    /// One step. It says when the next is.
    fn body(&mut self, cx: &mut Think<'_>, me: &mut Own<'_>) -> Next<Self::Output>;

    /// Runs exactly once if `open` did, however the routine ends. Children close before parents.
    fn close(&mut self, cx: &mut Think<'_>, me: &mut Own<'_>, ending: Ending) {}
}

/// Why a routine is closing.
#[derive(crate::StateHash, Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Ending {
    /// It was done, or its condition was false.
    Finished,
    /// It lost a race or was cancelled, or its entity ended.
    Cancelled,
}

pub trait AnyRoutine: Any + Send + Sync {
    fn name(&self) -> fn() -> Cow<'static, str>;
    fn hash(&self, hasher: &mut StateHasher);
    fn rewrite(&mut self, remapper: &mut Remapper);
    fn duplicate(&self) -> Locals;
    /// Returns false if `source` is of another type.
    fn assign(&mut self, source: &dyn Any) -> bool;
    fn open(&mut self, cx: &mut Think<'_>, me: &mut Own<'_>);
    fn step(&mut self, cx: &mut Think<'_>, me: &mut Own<'_>) -> Flow<Option<Outcome>>;
    fn close(&mut self, cx: &mut Think<'_>, me: &mut Own<'_>, ending: Ending);
    #[cfg(feature = "save")]
    fn save(&self, saver: &mut super::codec::Saver) -> Result<(), crate::save::SaveError>;
}

impl<R: Routine> AnyRoutine for R {
    fn name(&self) -> fn() -> Cow<'static, str> {
        R::name
    }

    fn hash(&self, hasher: &mut StateHasher) {
        hasher.add(&*R::name());
        self.hash_state(hasher);
    }

    fn rewrite(&mut self, remapper: &mut Remapper) {
        self.remap(remapper);
    }

    fn duplicate(&self) -> Locals {
        Locals::new(self.clone())
    }

    fn assign(&mut self, source: &dyn Any) -> bool {
        source.downcast_ref().map(|source| self.clone_from(source)).is_some()
    }

    fn open(&mut self, cx: &mut Think<'_>, me: &mut Own<'_>) {
        cx.note_routine(R::name);
        Routine::open(self, cx, me);
    }

    fn step(&mut self, cx: &mut Think<'_>, me: &mut Own<'_>) -> Flow<Option<Outcome>> {
        cx.note_routine(R::name);
        if !self.condition(cx, me) {
            return Flow::Done(None);
        }
        match self.body(cx, me).0 {
            Flow::Pause(pause) => Flow::Pause(pause),
            Flow::Done(output) => Flow::Done(Some((TypeId::of::<R>(), Rc::new(output)))),
        }
    }

    fn close(&mut self, cx: &mut Think<'_>, me: &mut Own<'_>, ending: Ending) {
        cx.note_routine(R::name);
        Routine::close(self, cx, me, ending);
    }

    #[cfg(feature = "save")]
    fn save(&self, saver: &mut super::codec::Saver) -> Result<(), crate::save::SaveError> {
        saver.value(&super::codec::savable(), self)
    }
}

/// A routine of any type.
pub struct Locals(pub Box<dyn AnyRoutine>);

impl Locals {
    pub fn new(routine: impl Routine) -> Self {
        Self(Box::new(routine))
    }

    pub fn as_any(&self) -> &dyn Any {
        &*self.0
    }
}

impl Clone for Locals {
    fn clone(&self) -> Self {
        self.0.duplicate()
    }

    /// Keeps the box, since this happens for each routine that has stepped.
    fn clone_from(&mut self, source: &Self) {
        if !self.0.assign(source.as_any()) {
            *self = source.clone();
        }
    }
}

impl Remap for Locals {
    fn remap(&mut self, remapper: &mut Remapper) {
        self.0.rewrite(remapper);
    }
}

impl StateHash for Locals {
    fn hash_state(&self, hasher: &mut StateHasher) {
        self.0.hash(hasher);
    }
}

impl std::fmt::Debug for Locals {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0.name()())
    }
}
