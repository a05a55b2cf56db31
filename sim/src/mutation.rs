//! Registers mutators, and puts them around their targets.

use std::borrow::Cow;

use nextthink_core::Query;
use nextthink_core::engine::Access;

use nextthink_core::engine::TypeKey;

use crate::builder::Builder;
use crate::error::ModuleError;
use crate::message::Message;
use crate::registration::Role;
use crate::think::mutator::{self, Names};
use crate::think::name::ThinkIndex;
use crate::think::runner::{HandlerRunner, ThinkRunner};
use crate::think::{InnerHandler, InnerThink, Think};
use crate::tick::program::{Code, Program};

type Wrap<R> = Box<dyn FnOnce(Box<R>, Names) -> Box<R> + Send + Sync>;

enum Wrapper {
    Think(Wrap<dyn ThinkRunner>),
    Handler { message: (TypeKey, Cow<'static, str>), wrap: Wrap<dyn HandlerRunner> },
}

/// A mutator that has yet to find its target.
pub struct Mutation {
    pub target: String,
    wrapper: Wrapper,
}

/// For mutators. Those of one target are called in the order in which they are registered.
impl Builder {
    /// Runs `mutator` in place of the think named `target`, for the entities that also match `Q`.
    /// It may [call](InnerThink::call) the next in line, which in the end is the target.
    pub fn mutate_think<Q, F>(self, target: impl Into<String>, mutator: F) -> Self
    where
        Q: Query + 'static,
        F: Fn(&mut Think<'_>, &mut InnerThink<'_, Q>) + Send + Sync + 'static,
    {
        let wrapper = Access::check().map(|access| {
            Wrapper::Think(Box::new(move |inner, names| {
                mutator::think(mutator, access, inner, names)
            }))
        });
        let role =
            wrapper.map(|wrapper| Role::Mutator(Mutation { target: target.into(), wrapper }));
        self.learn::<Q>().register_as::<F>(role)
    }

    /// Runs `mutator` in place of the handler named `target`, for the entities that also match `Q`.
    /// It may [call](InnerHandler::call) the next in line, with any message of that type.
    pub fn mutate_handler<M, Q, F>(self, target: impl Into<String>, mutator: F) -> Self
    where
        M: Message,
        Q: Query + 'static,
        F: Fn(&mut Think<'_>, &M, &mut InnerHandler<'_, M, Q>) + Send + Sync + 'static,
    {
        let wrapper = Access::check().map(|access| Wrapper::Handler {
            message: (TypeKey::of::<M>(), M::name()),
            wrap: Box::new(move |inner, names| mutator::handler(mutator, access, inner, names)),
        });
        let role =
            wrapper.map(|wrapper| Role::Mutator(Mutation { target: target.into(), wrapper }));
        self.learn::<Q>().register_as::<F>(role)
    }
}

impl Mutation {
    /// Wraps the target, with whatever wraps it already.
    pub fn apply(self, mutator: String, program: &mut Program) -> Result<(), ModuleError> {
        let Self { target, wrapper } = self;
        let Some(index) = program.functions.iter().position(|it| it.name == target) else {
            let own_name = target.rsplit("::").next().unwrap_or_default();
            let names = program.functions.iter().map(|it| &it.name);
            let similar =
                names.filter(|it| it.rsplit("::").next() == Some(own_name)).cloned().collect();
            return Err(ModuleError::UnknownTarget { mutator, target, similar });
        };
        let handles = |message: &TypeKey| {
            let kind = program.message_kinds.get(message);
            kind.is_some_and(|&kind| {
                program.handlers[kind as usize].contains(&ThinkIndex(index as u32))
            })
        };
        let mut function = program.functions.remove(index);
        let names = Names::new(mutator.clone(), target.clone());
        function.code = match (wrapper, function.code) {
            (Wrapper::Think(wrap), Code::Think(inner, timing)) => {
                Code::Think(wrap(inner, names), timing)
            }
            (Wrapper::Handler { message, wrap }, Code::Handler(inner)) if handles(&message.0) => {
                Code::Handler(wrap(inner, names))
            }
            (wrapper, _) => {
                let expected = match wrapper {
                    Wrapper::Think(_) => "a think".into(),
                    Wrapper::Handler { message, .. } => format!("a handler of `{}`", message.1),
                };
                return Err(ModuleError::WrongTarget { mutator, target, expected });
            }
        };
        program.functions.insert(index, function);
        Ok(())
    }
}
