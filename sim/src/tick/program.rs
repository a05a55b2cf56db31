//! The registered thinks, handlers and steps: everything about a simulation that is not state.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::Arc;

use nextthink_core::engine::{Chunk, KeyMap, TypeKey, TypeMap};
use nextthink_core::{World, WorldState};

use crate::classes::ClassTable;
use crate::forecast::Round;
use crate::hook::Removed;
use crate::manifest::Manifest;
use crate::message::{Hook, Message, Occasion};
use crate::module::StartingResource;
use crate::reduction::Reductions;
use crate::routine::Routines;
use crate::routine::registry::Registry;
use crate::routine::runner::{Closer, Scheduler};
use crate::space::level::LevelFinder;
use crate::think::Step;
use crate::think::name::{Schedulable, ThinkId, ThinkIndex};
use crate::think::runner::{HandlerRunner, ThinkRunner};

#[derive(Clone, Copy, PartialEq)]
pub enum Timing {
    Every(NonZeroU32),
    WhenDue,
    /// When an entity's routines are due, after its other thinks.
    Routines,
}

pub type Exclusive = Box<dyn Fn(&mut World, &Step<'_>) + Send + Sync>;

pub enum Code {
    Think(Box<dyn ThinkRunner>, Timing),
    Handler(Box<dyn HandlerRunner>),
    Exclusive(Exclusive),
}

pub struct Function {
    pub name: String,
    pub id: ThinkId,
    pub code: Code,
}

/// A run of the program's functions.
pub enum Stage {
    Thinks(Range<ThinkIndex>),
    Exclusive(ThinkIndex),
}

/// A hook, and the kind of its message.
pub struct Hooked {
    pub hook: Hook,
    kind: u32,
    name: Cow<'static, str>,
}

#[derive(Default)]
pub struct Program {
    pub functions: Vec<Function>,
    /// The first is always of thinks, if only to deliver the tick's inputs.
    pub stages: Vec<Stage>,
    /// For each of `stages`, a number that adding a module cannot change: the builder's count, or
    /// for an exclusive step, a hash of its name.
    pub stage_numbers: Vec<u32>,
    pub schedulable: Schedulable,
    pub classes: ClassTable,
    pub manifest: Arc<Manifest>,
    pub resources: Vec<StartingResource>,
    pub message_kinds: KeyMap<u32>,
    /// For each kind of message.
    pub handlers: Vec<Vec<ThinkIndex>>,
    /// By name, so that no module changes the order of another's.
    hooked: Vec<Hooked>,
    pub registry: Registry,
    /// The handlers that wake routines, by the name and with the kind of their message.
    pub wakers: BTreeMap<Cow<'static, str>, (u32, Box<dyn HandlerRunner>)>,
    pub reductions: Reductions,
    /// The types of message that timers can send.
    pub timers: TypeMap<()>,
    pub level: LevelFinder,
    #[cfg(feature = "save")]
    pub loading: crate::save::Loading,
    /// Tells what was cached for this program from what was cached for another.
    pub identity: Arc<()>,
}

impl Program {
    /// `round` as random draws and the forecast know it: by its stage's number, and not its position.
    #[inline]
    pub fn stable(&self, round: Round) -> Round {
        Round { stage: self.stage_numbers[round.stage as usize], ..round }
    }

    pub fn message_kind<M: Message>(&mut self) -> u32 {
        *self.message_kinds.entry(TypeKey::of::<M>()).or_insert_with(|| {
            let kind = self.handlers.len() as u32;
            self.handlers.push(Vec::new());
            self.hooked.extend(M::HOOK.map(|hook| Hooked { hook, kind, name: M::name() }));
            self.hooked.sort_by(|a, b| a.name.cmp(&b.name));
            #[cfg(feature = "save")]
            self.loading.add_message::<M>();
            kind
        })
    }

    /// Adds what runs routines, after all that was registered.
    pub fn add_library(&mut self) {
        for (message, (kind, waker)) in std::mem::take(&mut self.wakers) {
            let index = self.add(format!("routines awaiting {message}"), Code::Handler(waker));
            self.handlers[kind as usize].push(index);
        }
        let closer = self.add("closing routines".into(), Code::Handler(Box::new(Closer)));
        let kind = self.message_kind::<Removed<Routines>>();
        self.handlers[kind as usize].push(closer);
        self.add("routines".into(), Code::Think(Box::new(Scheduler), Timing::Routines));
        #[cfg(feature = "save")]
        self.loading.finish(self.registry.clone());
    }

    fn add(&mut self, name: String, code: Code) -> ThinkIndex {
        let name = format!("nextthink::{name}");
        self.functions.push(Function { id: ThinkId::of(&name), name, code });
        self.last()
    }

    /// The think that runs routines, once the library has been added.
    #[inline]
    pub fn last(&self) -> ThinkIndex {
        ThinkIndex(self.functions.len() as u32 - 1)
    }

    /// The hooks that can be called for in `world`.
    pub fn hooks(&self, world: &WorldState, occasion: Occasion) -> impl Iterator<Item = &Hooked> {
        self.hooked
            .iter()
            .filter(move |it| it.hook.occasion == occasion && (it.hook.is_known)(world))
    }

    /// Those that a despawn can call for.
    pub fn farewells(&self, world: &WorldState) -> impl Iterator<Item = &Hooked> {
        self.hooks(world, Occasion::Removed).chain(self.hooks(world, Occasion::Despawned))
    }

    pub fn has_farewell(&self, chunk: &Chunk) -> bool {
        let mut hooks = self.hooked.iter().filter(|it| it.hook.occasion != Occasion::Added);
        hooks.any(|it| (it.hook.applies)(chunk) && self.is_handled(it, chunk))
    }

    pub fn is_handled(&self, hooked: &Hooked, chunk: &Chunk) -> bool {
        self.handlers(hooked.kind).any(|(_, handler)| handler.matches(chunk))
    }

    #[inline]
    pub fn function(&self, index: ThinkIndex) -> &Function {
        &self.functions[index.0 as usize]
    }

    /// The think at `index`, unless that is another kind of function.
    #[inline]
    pub fn think(&self, index: ThinkIndex) -> Option<(&dyn ThinkRunner, Timing)> {
        match &self.function(index).code {
            Code::Think(runner, timing) => Some((&**runner, *timing)),
            Code::Handler(_) | Code::Exclusive(_) => None,
        }
    }

    /// The handlers of a kind of message, in the order of registration.
    #[inline]
    pub fn handlers(
        &self,
        kind: u32,
    ) -> impl Iterator<Item = (ThinkIndex, &dyn HandlerRunner)> + Clone {
        self.handlers[kind as usize].iter().filter_map(|&index| match &self.function(index).code {
            Code::Handler(runner) => Some((index, &**runner)),
            Code::Think(..) | Code::Exclusive(_) => None,
        })
    }
}
