//! A background job that an entity has asked for.

use std::any::{Any, TypeId};
use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use nextthink_core::engine::{Contained, SharedResource, TypeMap};
use nextthink_core::{Remap, Remapper, Resource, StateHash, StateHasher, Tick, WorldState};

use crate::message::{AnyMessage, Message};

type Boxed = Contained<Box<dyn AnyMessage>>;

/// The answer is a function of the request and of the level on the due tick. So it is a cache, and
/// whoever gets there first may work it out.
pub struct Errand {
    pub due: Tick,
    pub request: Boxed,
    answer: OnceLock<(SharedResource, Boxed)>,
}

impl Errand {
    pub fn new(due: Tick, request: Box<dyn AnyMessage>) -> Arc<Self> {
        Arc::new(Self { due, request: Contained::new(request), answer: OnceLock::new() })
    }

    pub fn is_answered(&self) -> bool {
        self.answer.get().is_some()
    }

    /// Works out the answer, unless that is done, or waits for the thread that is doing so.
    pub fn prepare(&self, job: &Job, level: &SharedResource) -> &(SharedResource, Boxed) {
        self.answer.get_or_init(|| (level.clone(), (job.solve)(&**self.request, level)))
    }

    pub fn name(&self, jobs: &Jobs) -> fn() -> Cow<'static, str> {
        jobs.get(&**self.request).name
    }

    /// Lends `visit` the answer for the level of `world`.
    pub fn with_answer<R>(
        &self,
        jobs: &Jobs,
        world: &WorldState,
        visit: impl FnOnce(&dyn AnyMessage) -> R,
    ) -> R {
        let job = jobs.get(&**self.request);
        let level = job.level(world).unwrap_or_else(|| {
            panic!("the job `{}` needs the resource `{}`", self.request.name(), job.level_name)
        });
        match self.prepare(job, &level) {
            (assumed, answer) if assumed.is(&level) => visit(&***answer),
            _ => visit(&**(job.solve)(&**self.request, &level)),
        }
    }
}

impl Clone for Errand {
    fn clone(&self) -> Self {
        let request = Contained::new(self.request.duplicate());
        Self { due: self.due, request, answer: OnceLock::new() }
    }
}

impl Remap for Errand {
    fn remap(&mut self, remapper: &mut Remapper) {
        remapper.visit(&mut self.due);
        self.request.rewrite(remapper);
        self.answer.take();
    }
}

impl StateHash for Errand {
    fn hash_state(&self, hasher: &mut StateHasher) {
        hasher.add(&(self.due, &*self.request.name()));
        self.request.hash(hasher);
    }
}

type Solve = dyn Fn(&dyn Any, &SharedResource) -> Boxed + Send + Sync;

/// The function that answers one type of request.
pub struct Job {
    name: fn() -> Cow<'static, str>,
    level: fn(&WorldState) -> Option<SharedResource>,
    level_name: Cow<'static, str>,
    solve: Box<Solve>,
}

impl Job {
    pub fn level(&self, world: &WorldState) -> Option<SharedResource> {
        (self.level)(world)
    }
}

/// By the type of their requests.
#[derive(Clone, Default)]
pub struct Jobs(TypeMap<Arc<Job>>);

impl Jobs {
    /// Returns false if `Q` has a job already.
    pub fn add<Q: Message, L: Resource, A: Message>(
        &mut self,
        solve: impl Fn(&Q, &L) -> A + Send + Sync + 'static,
    ) -> bool {
        let solve = move |request: &dyn Any, level: &SharedResource| -> Boxed {
            let request = request.downcast_ref().expect("jobs are keyed by type");
            Contained::new(Box::new(solve(request, level.get().expect("the job found it"))))
        };
        let (level, level_name) = (WorldState::share_resource::<L>, L::name());
        let job = Job { name: Q::name, level, level_name, solve: Box::new(solve) };
        self.0.insert(TypeId::of::<Q>(), Arc::new(job)).is_none()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn find(&self, request: &dyn AnyMessage) -> Option<&Arc<Job>> {
        self.0.get(&(request as &dyn Any).type_id())
    }

    pub fn get(&self, request: &dyn AnyMessage) -> &Arc<Job> {
        self.find(request).unwrap_or_else(|| {
            panic!("cannot start the job `{}`: register it with `Builder::job`", request.name())
        })
    }

    /// An errand that is due in `ticks` ticks, at least one.
    pub fn errand(&self, now: Tick, ticks: u64, request: Box<dyn AnyMessage>) -> Arc<Errand> {
        self.get(&*request);
        Errand::new(now + ticks.max(1), request)
    }
}
