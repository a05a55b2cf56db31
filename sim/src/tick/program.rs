//! The registered thinks, handlers and steps: everything about a simulation that is not state.

use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::Arc;

use nextthink_core::World;
use nextthink_core::engine::TypeMap;

use crate::classes::ClassTable;
use crate::forecast::Round;
use crate::manifest::Manifest;
use crate::module::StartingResource;
use crate::space::level::LevelFinder;
use crate::think::Step;
use crate::think::name::{Schedulable, ThinkId, ThinkIndex};
use crate::think::runner::{HandlerRunner, ThinkRunner};

#[derive(Clone, Copy, PartialEq)]
pub enum Timing {
    Every(NonZeroU32),
    WhenDue,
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

#[derive(Default)]
pub struct Program {
    pub functions: Vec<Function>,
    /// The first is always of thinks, if only to deliver the tick's inputs.
    pub stages: Vec<Stage>,
    /// For each of `stages`, its number as the builder counted. No module can change another's.
    pub stage_numbers: Vec<u32>,
    pub schedulable: Schedulable,
    pub classes: ClassTable,
    pub manifest: Arc<Manifest>,
    pub resources: Vec<StartingResource>,
    pub message_kinds: TypeMap<u32>,
    /// For each kind of message.
    pub handlers: Vec<Vec<ThinkIndex>>,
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
