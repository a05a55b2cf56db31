//! Registers routines, background jobs and reductions.

use std::any::TypeId;

use nextthink_core::Resource;
use nextthink_core::engine::TypeVisitor;

use crate::builder::Builder;
use crate::error::BuildError;
use crate::message::Message;
use crate::reduction::Basis;
use crate::routine::Routine;
use crate::routine::registry::MessageId;
use crate::routine::runner::Waker;

/// Routines, background jobs and reductions.
impl Builder {
    /// Lets entities run the routine `R`.
    pub fn routine<R: Routine>(mut self) -> Self {
        self.program.registry.routines.insert(TypeId::of::<R>(), ());
        #[cfg(feature = "save")]
        self.program.loading.add_routine::<R>();
        TypeVisitor::visit::<R>(&mut self.inventory);
        self
    }

    /// Lets routines [wait for](crate::Next::message) an `M`. They get it after its handlers.
    pub fn awaits<M: Message>(mut self) -> Self {
        const { assert!(M::HOOK.is_none(), "a routine cannot wait for a hook's message") };
        let kind = self.message_kind::<M>();
        self.program.registry.awaited.insert(TypeId::of::<M>(), MessageId::of::<M>());
        self.program.wakers.insert(M::name(), (kind, Box::new(Waker::<M>::new())));
        self
    }

    /// Has `solve` answer requests of type `Q`, from [`Think::start_job`](crate::Think::start_job)
    /// or [`Next::job`](crate::Next::job), for work that takes longer than a tick.
    ///
    /// It must be a pure function of the request and the resource `L`, which is usually the level.
    /// Spare threads run it early. The answer is for `L` as the due tick finds it, so if that has
    /// been edited meanwhile, the due tick runs it again.
    pub fn job<Q: Message, L: Resource, A: Message>(
        mut self,
        solve: impl Fn(&Q, &L) -> A + Send + Sync + 'static,
    ) -> Self {
        if !self.program.registry.jobs.add(solve) {
            self.fail(BuildError::Twice { kind: "job", name: Q::name().into() });
        }
        #[cfg(feature = "save")]
        self.program.loading.add_message::<Q>();
        self.inventory.note_message::<Q>();
        self.learn_resource::<L>()
    }

    /// At the end of each tick, sets the resource `R` to `start` with all that thinks
    /// [fed](crate::Think::feed) it in that tick merged in: a count, or bounds.
    ///
    /// Parts are also merged with each other, so `merge` must be associative, rounding aside.
    pub fn reduce<R: Resource>(
        self,
        start: R,
        merge: impl Fn(&mut R, &R) + Send + Sync + 'static,
    ) -> Self {
        self.add_reduction(start, merge, Basis::Start)
    }

    /// Like [`reduce`](Self::reduce), but each tick adds to the total so far: a score.
    pub fn accumulate<R: Resource>(
        self,
        start: R,
        merge: impl Fn(&mut R, &R) + Send + Sync + 'static,
    ) -> Self {
        self.add_reduction(start, merge, Basis::LastTotal)
    }

    fn add_reduction<R: Resource>(
        mut self,
        start: R,
        merge: impl Fn(&mut R, &R) + Send + Sync + 'static,
        basis: Basis,
    ) -> Self {
        if !self.program.reductions.add(start, merge, basis) {
            self.fail(BuildError::Twice { kind: "reduction", name: R::name().into() });
        }
        self.learn_resource::<R>()
    }
}
