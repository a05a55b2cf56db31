//! Registers thinks and settings, and checks them before any tick runs.

use std::any::type_name;
use std::borrow::Cow;
use std::num::NonZeroU32;

use hashbrown::HashMap;
use nextthink_core::engine::{LogLayout, TypeKey};
use nextthink_core::{
    AliasError, Bundle, Component, Disabled, Log, NameClash, Query, Resource, Tick, World,
};
use nextthink_jobs::Crew;

use crate::error::BuildError;
use crate::input::Inputs;
use crate::limits::Limits;
use crate::manifest::Manifest;
use crate::message::Message;
use crate::module::Inventory;
use crate::recovery::OnPanic;
use crate::registration::{self, Registration, Role};
use crate::rollback::Recent;
use crate::simulation::Simulation;
use crate::snapshot::Snapshot;
use crate::space::level::LevelFinder;
use crate::space::{Layer, Level, Position, Shape};
use crate::think::name::ThinkIndex;
use crate::think::{HandlerFn, Step, ThinkFn, runner};
use crate::tick::Ticker;
use crate::tick::program::{Code, Program, Timing};

const MOST_HISTORY: u64 = 1 << 10;
const MOST_INPUTS: u64 = 1 << 24;

/// Sets up a [`Simulation`]. Mistakes are reported by [`build`](Self::build).
///
/// An entity runs its thinks in the order in which they are registered. Different entities run in
/// parallel, and need no ordering.
#[must_use]
pub struct Builder {
    registrations: Vec<Registration>,
    pub(crate) program: Program,
    pub(crate) inventory: Inventory,
    /// The number of the stage that thinks are being added to.
    pub(crate) stage: u32,
    /// The type behind each message name.
    pub(crate) message_names: HashMap<Cow<'static, str>, &'static str>,
    first_error: Option<BuildError>,
    crew: Option<Crew>,
    world: World,
    pub(crate) log: LogLayout,
    first_tick: Tick,
    limits: Limits,
    on_panic: OnPanic,
    seed: u64,
    input_capacity: usize,
    rollback: usize,
    is_self_checked: bool,
}

impl Simulation {
    /// Starts setting up a simulation.
    pub fn builder() -> Builder {
        let mut log = LogLayout::default();
        log.depth = 16;
        Builder {
            registrations: Vec::new(),
            program: Program::default(),
            inventory: Inventory::default(),
            stage: 0,
            message_names: HashMap::new(),
            first_error: None,
            crew: None,
            world: World::new(),
            log,
            first_tick: Tick(0),
            limits: Limits::default(),
            on_panic: OnPanic::default(),
            seed: 0,
            input_capacity: 1 << 14,
            rollback: 0,
            is_self_checked: false,
        }
    }
}

impl Builder {
    /// Runs `think` every tick, for each entity that has what its [parameters](ThinkFn) ask for.
    pub fn think<M: 'static>(self, think: impl ThinkFn<M>) -> Self {
        self.think_every(1, think)
    }

    /// Runs `think` once in every `ticks` ticks for each such entity, a share of them each tick.
    pub fn think_every<M: 'static, F: ThinkFn<M>>(mut self, ticks: u32, think: F) -> Self {
        self.check_range("the period of a think", ticks.into(), 1, u32::MAX.into());
        let timing = Timing::Every(NonZeroU32::new(ticks).unwrap_or(NonZeroU32::MIN));
        let code = runner::think(think).map(|runner| Code::Think(runner, timing));
        self.learn::<F::Query>().register::<F>(code)
    }

    /// Runs `think` only for an entity that has scheduled it, with
    /// [`Think::think_in`](crate::Think::think_in) or a [`NextThink`](crate::NextThink).
    pub fn think_when_due<M: 'static, F: ThinkFn<M>>(self, think: F) -> Self {
        let code = runner::think(think).map(|runner| Code::Think(runner, Timing::WhenDue));
        self.learn::<F::Query>().register::<F>(code)
    }

    /// Runs `handler` for each message and input of its type, in any stage, if the target has what
    /// its [parameters](HandlerFn) ask for.
    ///
    /// What handlers send is delivered in a further round. What is still under way
    /// 8 rounds after the thinks waits for the next tick.
    pub fn on_message<M: 'static, F: HandlerFn<M>>(mut self, handler: F) -> Self {
        let (index, kind) = (self.next_index(), self.message_kind::<F::Message>());
        self.program.handlers[kind as usize].push(index);
        self.learn::<F::Query>().register::<F>(runner::handler(handler).map(Code::Handler))
    }

    /// Starts a new stage. Its thinks see all that earlier stages did in the same tick.
    pub fn stage(mut self) -> Self {
        self.stage += 1;
        self
    }

    /// Adds a stage that is one call of `step` with the whole world, such as the host's physics.
    /// Whatever it must remember belongs in a resource.
    pub fn exclusive<F>(self, step: F) -> Self
    where
        F: Fn(&mut World, &Step<'_>) + Send + Sync + 'static,
    {
        self.register::<F>(Ok(Code::Exclusive(Box::new(step)))).stage()
    }

    /// Sets the stable name of the function registered last, which is otherwise its Rust name
    /// without modules. Names key random draws and schedules, and appear in errors and statistics.
    pub fn named(mut self, name: impl Into<String>) -> Self {
        match self.registrations.last_mut().filter(|last| last.owner == self.inventory.owner) {
            Some(last) => (last.name, last.is_named) = (name.into().into(), true),
            None => _ = self.first_error.get_or_insert(BuildError::NothingToName(name.into())),
        }
        self
    }

    /// Keeps every entity's `T` for recent ticks, in [`Snapshot::log`](nextthink_core::Snapshot::log).
    pub fn log<T: Component>(mut self) -> Self {
        self.log.add::<T>();
        self.learn::<&T>()
    }

    /// Logs what searches and traces need, and keeps the spatial index of each tick in the log, so
    /// that snapshots can be [rewound](crate::space::Space::rewind).
    pub fn lag_compensation(self) -> Self {
        self.log::<Position>().log::<Layer>().log::<Shape>().log::<Disabled>()
    }

    /// Makes the resource `L` the level that searches and traces consult, whenever the world has
    /// one. The library's own levels need no naming.
    pub fn level<L: Level + Resource>(mut self) -> Self {
        self.program.level = LevelFinder::of::<L>();
        self.learn_resource::<L>()
    }

    /// Sets how many ticks the log keeps, up to 1,024. The default is 16.
    pub fn history(mut self, ticks: usize) -> Self {
        self.check_range("the history", ticks as u64, 1, MOST_HISTORY);
        self.log.depth = ticks;
        self
    }

    /// Keeps snapshots and inputs for going back this many ticks, up to 1,024, with
    /// [`Simulation::rollback`]. The default is 0.
    pub fn rollback(mut self, ticks: usize) -> Self {
        self.check_range("the ticks kept for rollback", ticks as u64, 0, MOST_HISTORY);
        Self { rollback: ticks, ..self }
    }

    /// Rolls every tick back and runs it again, and fails it with an error that names each think,
    /// handler or step whose two runs differ. It hashes all that they touch, so it is for tests.
    pub fn self_check(self) -> Self {
        Self { is_self_checked: true, ..self }
    }

    /// Seeds [`Think::random`](crate::Think::random). The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets how many inputs can wait for a tick, up to 2^24. The default is 16,384.
    pub fn input_capacity(mut self, inputs: usize) -> Self {
        self.check_range("the input capacity", inputs as u64, 1, MOST_INPUTS);
        Self { input_capacity: inputs, ..self }
    }

    /// Sets the bounds that catch runaway loops.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Chooses what a panic in a think or handler does. By default it fails the tick.
    pub fn on_panic(self, on_panic: OnPanic) -> Self {
        Self { on_panic, ..self }
    }

    /// Numbers the first snapshot, up to 2^62. The default is 0, so that the first tick is 1.
    pub fn first_tick(mut self, first_tick: Tick) -> Self {
        self.check_range("the first tick", first_tick.0, 0, 1 << 62);
        Self { first_tick, ..self }
    }

    /// Starts from `world`, which becomes the first snapshot.
    pub fn world(self, world: World) -> Self {
        Self { world, ..self }
    }

    /// Chooses the threads: an [`Executor`](crate::jobs::Executor), or a [`Crew`] with a clock of your own.
    ///
    /// By default the simulation starts a [`Pool`](crate::jobs::Pool) of its own with a worker for
    /// each core, or runs inline without the `rayon` feature. Results never depend on the choice.
    pub fn executor(self, executor: impl Into<Crew>) -> Self {
        Self { crew: Some(executor.into()), ..self }
    }

    /// Checks the set-up, and publishes the first snapshot.
    pub fn build(self) -> Result<Simulation, BuildError> {
        let (tick, seed) = (self.first_tick, self.seed);
        self.build_from(|ticker, world, log| {
            ticker.program.resources.iter().for_each(|resource| (resource.insert)(world));
            Ok(ticker.first_snapshot(world, tick, log, seed))
        })
    }

    /// What [`Simulation::manifest`] would give, for a client that runs no simulation.
    pub fn manifest(self) -> Result<Manifest, BuildError> {
        Ok(self.executor(nextthink_jobs::Inline).build()?.manifest().clone())
    }

    /// `first` makes the first snapshot, and leaves the world equal to it.
    pub(crate) fn build_from(
        self,
        first: impl FnOnce(&mut Ticker, &mut World, Log) -> Result<Snapshot, BuildError>,
    ) -> Result<Simulation, BuildError> {
        let mut all = self;
        // A module that is missing or there twice causes other errors, which say less.
        all.inventory.check_dependencies()?;
        if let Some(error) = all.first_error {
            return Err(error);
        }
        registration::link(all.registrations, &mut all.program, &mut all.inventory)?;
        all.program.add_library();
        all.program.manifest = all.inventory.into_manifest()?.into();
        #[cfg(feature = "save")]
        {
            let (size, max) = (all.program.manifest.to_bytes().len(), crate::manifest::MOST_BYTES);
            if size > max {
                let (setting, value, max) =
                    ("the manifest's size in bytes", size as u64, max as u64);
                return Err(BuildError::OutOfRange { setting, value, min: 1, max });
            }
        }
        let mut ticker =
            Ticker::new(all.program, all.limits, all.crew.map_or_else(default_crew, Ok)?);
        ticker.is_audited = all.is_self_checked;
        let first = first(&mut ticker, &mut all.world, Log::new(all.log))?;
        let (inputs, recent) = (Inputs::new(all.input_capacity), Recent::new(all.rollback));
        Ok(Simulation::new(all.world, first, ticker, (inputs, recent), all.on_panic))
    }

    /// Lets saves with the components of `Q` be loaded, and puts them in the present module.
    pub(crate) fn learn<Q: Query>(mut self) -> Self {
        #[cfg(feature = "save")]
        self.program.loading.catalogue.add_query::<Q>();
        Q::borrows(&mut self.inventory);
        self
    }

    /// `learn`, for a bundle.
    pub(crate) fn learn_bundle<B: Bundle>(mut self) -> Self {
        #[cfg(feature = "save")]
        self.program.loading.catalogue.add_bundle::<B>();
        B::types(&mut self.inventory);
        self
    }

    /// `learn`, for a resource.
    pub(crate) fn learn_resource<R: Resource>(mut self) -> Self {
        #[cfg(feature = "save")]
        self.program.loading.catalogue.add_resource::<R>();
        self.inventory.note_resource::<R>();
        self
    }

    pub(crate) fn message_kind<M: Message>(&mut self) -> u32 {
        if !self.program.message_kinds.contains_key(&TypeKey::of::<M>()) {
            let (name, path) = (M::name(), type_name::<M>());
            if let Some(other) = self.message_names.insert(name.clone(), path) {
                self.fail(NameClash::new(&name, other, path));
            }
        }
        self.inventory.note_message::<M>();
        self.program.message_kind::<M>()
    }

    /// Makes `build` fail, with this error unless there was an earlier one.
    pub(crate) fn fail(&mut self, error: impl Into<BuildError>) {
        self.first_error.get_or_insert(error.into());
    }

    pub(crate) fn next_index(&self) -> ThinkIndex {
        ThinkIndex(self.registrations.len() as u32)
    }

    pub(crate) fn register<F: 'static>(self, code: Result<Code, AliasError>) -> Self {
        self.register_as::<F>(code.map(Role::Function))
    }

    pub(crate) fn register_as<F: 'static>(mut self, role: Result<Role, AliasError>) -> Self {
        self.registrations.push(Registration::of::<F>(role, self.inventory.owner, self.stage));
        self
    }

    pub(crate) fn check_range(&mut self, setting: &'static str, value: u64, min: u64, max: u64) {
        if !(min..=max).contains(&value) {
            self.first_error.get_or_insert(BuildError::OutOfRange { setting, value, min, max });
        }
    }
}

#[cfg(all(feature = "rayon", not(target_family = "wasm")))]
fn default_crew() -> Result<Crew, BuildError> {
    Ok(Crew::new(nextthink_jobs::Pool::per_core()?))
}

#[cfg(not(all(feature = "rayon", not(target_family = "wasm"))))]
fn default_crew() -> Result<Crew, BuildError> {
    Ok(Crew::new(nextthink_jobs::Inline))
}

impl std::fmt::Debug for Builder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.registrations.iter().map(|it| &it.name)).finish()
    }
}
