//! Saves and loads a column of [`Routines`]. It is a payload of its own, so that each type of
//! routine and request is defined once.

use std::sync::Arc;

use nextthink_core::codec::{Codec, Put, Savable};
pub use nextthink_core::save::engine::Saver;
use nextthink_core::save::engine::{Catalogue, Loader, Recipe, Recipes};
use nextthink_core::save::{LoadError, SaveError};
use nextthink_core::{Component, Entity, Tick};

use super::component::{Backlog, Routines};
use super::frame::{Cue, Frame, Stack};
pub use super::locals::Locals;
use super::locals::Routine;
use super::plan::{Grouping, MOST_NESTING, Node, Plan};
use super::registry::{MessageId, Registry};
use crate::errand::Errand;
use crate::message::AnyMessage;

/// The types that a program's routines can hold.
pub struct Known {
    pub routines: Recipes<Locals>,
    pub messages: Recipes<Box<dyn AnyMessage>>,
    pub registry: Registry,
}

pub fn savable<R: Component>() -> Savable<R> {
    Savable { name: R::name(), codec: R::codec, hash: R::hash_state }
}

pub fn recipe<Old: Component, New: Routine>(
    migrate: impl Fn(Old) -> New + Send + Sync + 'static,
) -> Recipe<Locals> {
    Recipe::new(savable(), migrate, |mut values| {
        Locals::new(values.pop().expect("routines are stored one at a time"))
    })
}

/// Without `known`, it can only save.
pub fn codec(known: Option<Known>) -> Codec<Routines> {
    let write = |column: &[Routines]| {
        let mut writer = Writer(Saver::default());
        column.iter().try_for_each(|it| writer.routines(it)).map_err(|it| it.to_string())?;
        Ok(writer.0.bytes)
    };
    Codec::opaque(write, move |bytes, count| {
        let known = known.as_ref().ok_or("only a simulation can load routines")?;
        let catalogue = Catalogue::default();
        let mut reader = Reader { loader: Loader::new(bytes, &catalogue), known };
        let column = (0..count).map(|_| reader.routines()).collect::<Result<_, _>>();
        let column = column.map_err(|error| error.to_string())?;
        reader.loader.cursor.finish()?;
        Ok(column)
    })
}

struct Writer(Saver);

type Written = Result<(), SaveError>;

impl Writer {
    fn routines(&mut self, routines: &Routines) -> Written {
        self.0.bytes.put(routines.wake_at);
        self.0.bytes.put(routines.is_cancelled);
        self.stack(&routines.stack)?;
        let nothing = Backlog::default();
        let Backlog { plans, errands } = routines.backlog.as_deref().unwrap_or(&nothing);
        self.list(plans.iter(), Self::plan)?;
        self.list(errands.iter(), |writer, errand| writer.errand(errand))
    }

    fn list<T>(
        &mut self,
        mut items: impl ExactSizeIterator<Item = T>,
        write: impl Fn(&mut Self, T) -> Written,
    ) -> Written {
        self.0.bytes.put_count(items.len());
        items.try_for_each(|item| write(self, item))
    }

    fn tagged(&mut self, tag: u8, number: u64) {
        self.0.bytes.put(tag);
        self.0.bytes.put(number);
    }

    fn stack(&mut self, stack: &Stack) -> Written {
        self.list(stack.0.iter(), |writer, frame| match frame {
            Frame::Routine { locals, until, cue } => {
                writer.tagged(0, until.0);
                locals.0.save(&mut writer.0)?;
                writer.cue(cue)
            }
            Frame::Wait { until } => {
                writer.tagged(1, until.0);
                Ok(())
            }
            Frame::Parts { plan, started, since } => {
                writer.tagged(2, since.0);
                writer.0.bytes.put(*started);
                writer.plan(plan)
            }
            Frame::Race(rivals) => {
                writer.tagged(3, 0);
                writer.list(rivals.iter(), Self::stack)
            }
        })
    }

    fn cue(&mut self, cue: &Cue) -> Written {
        match cue {
            Cue::None => self.tagged(0, 0),
            Cue::Message(id) => self.tagged(1, id.0),
            Cue::End(entity) => self.tagged(2, entity.to_bits()),
            Cue::Job(errand) => {
                self.tagged(3, 0);
                self.errand(errand)?;
            }
        }
        Ok(())
    }

    fn plan(&mut self, plan: &Plan) -> Written {
        let (tag, number) = match *plan.0 {
            Node::Routine(_) => (0, 0),
            Node::Wait(ticks) => (1, ticks),
            Node::Group(Grouping::Sequence, ..) => (2, 0),
            Node::Group(Grouping::Race, ..) => (3, 0),
            Node::Group(Grouping::Repeat(count), ..) => (4, count),
        };
        self.tagged(tag, number);
        match &*plan.0 {
            Node::Routine(locals) => locals.0.save(&mut self.0),
            Node::Wait(_) => Ok(()),
            Node::Group(_, parts, _) => self.list(parts.iter(), Self::plan),
        }
    }

    fn errand(&mut self, errand: &Errand) -> Written {
        self.0.bytes.put(errand.due);
        errand.request.savable().save(&mut self.0)
    }
}

struct Reader<'a> {
    loader: Loader<'a>,
    known: &'a Known,
}

type Read<T> = Result<T, LoadError>;

const IMPOSSIBLE: LoadError = LoadError::Corrupt("a routine is in an impossible state");

impl Reader<'_> {
    fn routines(&mut self) -> Read<Routines> {
        let (wake_at, is_cancelled) = (self.loader.cursor.get()?, self.loader.cursor.get()?);
        let stack = self.stack(0)?;
        let plans = self.list(|reader| reader.plan(0))?;
        let backlog = Some(Box::new(Backlog { plans, errands: self.list(Self::errand)? }));
        let mut routines = Routines { wake_at, is_cancelled, stack, backlog };
        routines.edit_backlog(|_| ());
        Ok(routines)
    }

    fn list<T, C: FromIterator<T>>(&mut self, read: impl Fn(&mut Self) -> Read<T>) -> Read<C> {
        (0..self.loader.cursor.count()?).map(|_| read(self)).collect()
    }

    fn tagged(&mut self) -> Read<(u8, u64)> {
        Ok((self.loader.cursor.get()?, self.loader.cursor.get()?))
    }

    fn stack(&mut self, races: usize) -> Read<Stack> {
        let frame = |reader: &mut Self| match reader.tagged()? {
            (0, until) => Ok(Frame::Routine {
                locals: reader.locals()?,
                until: Tick(until),
                cue: reader.cue()?,
            }),
            (1, until) => Ok(Frame::Wait { until: Tick(until) }),
            (2, since) => {
                let started = reader.loader.cursor.get()?;
                Ok(Frame::Parts { started, since: Tick(since), plan: reader.plan(0)? })
            }
            (3, _) if races < MOST_NESTING => {
                reader.list(|it| it.stack(races + 1)).map(Frame::Race)
            }
            _ => Err(IMPOSSIBLE),
        };
        self.list(frame).map(Stack)
    }

    fn cue(&mut self) -> Read<Cue> {
        match self.tagged()? {
            (0, _) => Ok(Cue::None),
            (1, id) if self.known.registry.awaited.values().any(|it| it.0 == id) => {
                Ok(Cue::Message(MessageId(id)))
            }
            (1, id) => Err(LoadError::Unknown {
                kind: "awaited message",
                name: format!("#{id:016x}"),
                remedy: "register it, under the name that it had, with `Builder::awaits`",
            }),
            (2, bits) => Entity::from_bits(bits).map(Cue::End).ok_or(IMPOSSIBLE),
            (3, _) => self.errand().map(Cue::Job),
            _ => Err(IMPOSSIBLE),
        }
    }

    fn plan(&mut self, depth: usize) -> Read<Plan> {
        let grouping = match self.tagged()? {
            (0, _) => return Ok(Plan(Arc::new(Node::Routine(self.locals()?)))),
            (1, ticks) => return Ok(super::plan::wait(ticks)),
            _ if depth == MOST_NESTING => return Err(IMPOSSIBLE),
            (2, _) => Grouping::Sequence,
            (3, _) => Grouping::Race,
            (4, count) => Grouping::Repeat(count),
            _ => return Err(IMPOSSIBLE),
        };
        Ok(Plan::group(grouping, self.list(|reader| reader.plan(depth + 1))?))
    }

    fn locals(&mut self) -> Read<Locals> {
        self.loader.value(&self.known.routines)?.ok_or(IMPOSSIBLE)
    }

    fn errand(&mut self) -> Read<Arc<Errand>> {
        let due = self.loader.cursor.get()?;
        let request = self.loader.value(&self.known.messages)?.ok_or(IMPOSSIBLE)?;
        if self.known.registry.jobs.find(&*request).is_none() {
            let remedy = "register it with `Builder::job`";
            return Err(LoadError::Unknown { kind: "job", name: request.name().into(), remedy });
        }
        Ok(Errand::new(due, request))
    }
}
