//! Collects what a game is made of.

use std::collections::HashSet;
use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::num::NonZeroU32;
use std::sync::Arc;

use nextthink::Builder;
use nextthink::dynamic::{ComponentType, Field, FieldKind, MessageType, Terms, ValueLayout, When};

use crate::call::{Callback, UserFunction, nt_callback};
use crate::raw::{self, required};
use crate::status::{Result, nt_status, report};
use crate::types::{Types, not_one_of, nt_component, nt_message, nt_term, nt_think};

/// What a field holds.
pub type nt_field_kind = u32;
/// Integers, flags and handles. Every bit counts, and samples step from tick to tick.
pub const NT_BITS: nt_field_kind = 1;
/// One or more `float`. Samples blend them, and all NaNs hash alike.
pub const NT_FLOATS: nt_field_kind = 2;
/// One or more `double`, likewise.
pub const NT_DOUBLES: nt_field_kind = 3;

/// A member of a struct. See `NT_FIELD`.
#[repr(C)]
pub struct nt_field {
    pub offset: usize,
    pub size: usize,
    pub kind: nt_field_kind,
}

/// A component or message: plain data with no pointers. See `NT_TYPE` and `NT_TYPE_WITH`.
#[repr(C)]
pub struct nt_type {
    /// Saves know it by this.
    pub name: *const c_char,
    /// From 0, for a marker, to 65,536.
    pub size: usize,
    /// A power of two, up to 64.
    pub align: usize,
    /// Bytes in no field are padding, which hashes and saves ignore. A type with no fields is all
    /// `NT_BITS`, so it must have no padding.
    pub fields: *const nt_field,
    pub field_count: usize,
}

/// A think or handler.
#[repr(C)]
pub struct nt_function {
    /// It keys random draws and schedules, and appears in errors.
    pub name: *const c_char,
    /// Called on any worker, and on several at once.
    pub run: nt_callback,
    /// It runs for the entities that match all of these.
    pub terms: *const nt_term,
    pub term_count: usize,
    /// Handed to `run`. It must outlive the simulations, and what `run` changes there is not state.
    pub user: *mut c_void,
}

#[derive(Clone)]
struct Function {
    name: String,
    terms: Terms,
    code: UserFunction,
}

#[derive(Clone)]
enum Part {
    Think(Function, When),
    Handler(Function, MessageType),
    Log(ComponentType),
    Stage,
}

/// The components, messages and thinks from which any number of simulations can be made.
#[derive(Default)]
pub struct nt_game {
    pub(crate) types: Arc<Types>,
    parts: Vec<Part>,
    /// With the kind of thing that each names.
    names: HashSet<(&'static str, String)>,
}

impl nt_game {
    pub(crate) fn register(&self, builder: Builder) -> Builder {
        let callback = |code| Callback { code, types: self.types.clone() };
        let builder = self.types.components.iter().fold(builder, Builder::declare_dynamic);
        self.parts.iter().cloned().fold(builder, |builder, part| match part {
            Part::Think(Function { name, terms, code }, when) => {
                let think = callback(code);
                builder
                    .think_dynamic(name, when, terms, move |cx, columns| think.think(cx, columns))
            }
            Part::Handler(Function { name, terms, code }, message) => {
                let handler = callback(code);
                builder.on_dynamic(name, &message, terms, move |cx, bytes, columns| {
                    handler.handle(cx, bytes, columns)
                })
            }
            Part::Log(component) => builder.log_dynamic(&component),
            Part::Stage => builder.stage(),
        })
    }

    /// Takes a name for what `add` defines, unless that fails.
    fn define<T>(
        &mut self,
        kind: &'static str,
        name: &str,
        add: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let entry = (kind, name.to_owned());
        let objection = match name {
            "" => "is empty",
            _ if name.starts_with("nextthink::") => "begins as the library's own do",
            _ if self.names.contains(&entry) => "is taken",
            _ => return add(self).inspect(|_| _ = self.names.insert(entry)),
        };
        Err(nt_status::NT_INVALID.because(format_args!("the {kind} name `{name}` {objection}")))
    }

    /// # Safety
    ///
    /// The header's contract.
    unsafe fn add_function(
        &mut self,
        function: Option<&nt_function>,
        part: impl FnOnce(&mut Self, Function) -> Result<Part>,
    ) -> Result {
        let &nt_function { name, run, terms, term_count, user } = required(function, "function")?;
        // SAFETY: the caller's promise.
        let (name, terms) =
            unsafe { (raw::text(name, "name")?, self.types.terms(terms, term_count)?) };
        let function = Function { name: name.into(), terms, code: UserFunction::new(run, user)? };
        let part = self.define("function", name, |game| part(game, function))?;
        self.parts.push(part);
        Ok(())
    }
}

impl nt_type {
    /// # Safety
    ///
    /// The header's contract.
    unsafe fn check(&self) -> Result<(&str, ValueLayout)> {
        // SAFETY: the caller's promise.
        let (name, fields) = unsafe {
            (raw::text(self.name, "name")?, raw::array(self.fields, self.field_count, "fields")?)
        };
        let field = |&nt_field { offset, size, kind }| {
            let kind = match kind {
                NT_BITS => FieldKind::Bits,
                NT_FLOATS => FieldKind::F32,
                NT_DOUBLES => FieldKind::F64,
                _ => return Err(not_one_of("nt_field_kind", kind)),
            };
            Ok(Field { bytes: offset..offset.saturating_add(size), kind })
        };
        let fields = fields.iter().map(field).collect::<Result<Vec<_>>>()?;
        let layout = ValueLayout::new(self.size, self.align, &fields);
        let refuse = |error| nt_status::NT_INVALID.because(format_args!("in `{name}`, {error}"));
        Ok((name, layout.map_err(refuse)?))
    }
}

/// An empty game. Only one thread may use it at a time.
#[unsafe(no_mangle)]
pub extern "C" fn nt_game_new() -> Box<nt_game> {
    Box::default()
}

/// Frees a game, or null. Its simulations live on.
#[unsafe(no_mangle)]
pub extern "C" fn nt_game_free(game: Option<Box<nt_game>>) {
    drop(game);
}

/// Defines a component.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_game_component(
    game: Option<&mut nt_game>,
    definition: Option<&nt_type>,
    id: Option<&mut MaybeUninit<nt_component>>,
) -> nt_status {
    report(|| {
        // SAFETY: the header's contract.
        let ((name, layout), id) =
            (unsafe { required(definition, "definition")?.check()? }, required(id, "id")?);
        id.write(required(game, "game")?.define("component", name, |game| {
            Arc::make_mut(&mut game.types).components.add(ComponentType::new(name, layout))
        })?);
        Ok(())
    })
}

/// Defines a message, which can also be an input or an event.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_game_message(
    game: Option<&mut nt_game>,
    definition: Option<&nt_type>,
    id: Option<&mut MaybeUninit<nt_message>>,
) -> nt_status {
    report(|| {
        // SAFETY: the header's contract.
        let ((name, layout), id) =
            (unsafe { required(definition, "definition")?.check()? }, required(id, "id")?);
        id.write(required(game, "game")?.define("message", name, |game| {
            Arc::make_mut(&mut game.types).messages.add(MessageType::new(name, layout))
        })?);
        Ok(())
    })
}

/// Adds a think that each entity runs once in every `period` ticks, after the thinks added before.
/// With a period of 1 it is called once a chunk, and otherwise once a run of rows that are due.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_game_think(
    game: Option<&mut nt_game>,
    function: Option<&nt_function>,
    period: u32,
) -> nt_status {
    report(|| {
        let period = NonZeroU32::new(period);
        let period =
            period.ok_or_else(|| nt_status::NT_INVALID.because("a period is at least 1"))?;
        let part = |_: &mut _, think| Ok(Part::Think(think, When::Every(period)));
        // SAFETY: the header's contract.
        unsafe { required(game, "game")?.add_function(function, part) }
    })
}

/// Adds a think that runs only for entities that it has been scheduled for.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_game_scheduled(
    game: Option<&mut nt_game>,
    function: Option<&nt_function>,
    id: Option<&mut MaybeUninit<nt_think>>,
) -> nt_status {
    report(|| {
        let id = required(id, "id")?;
        let part = |game: &mut nt_game, think: Function| {
            id.write(Arc::make_mut(&mut game.types).thinks.add(think.name.clone())?);
            Ok(Part::Think(think, When::Due))
        };
        // SAFETY: the header's contract.
        unsafe { required(game, "game")?.add_function(function, part) }
    })
}

/// Adds a handler, which is called once for each such message or input, with its target's row.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_game_handler(
    game: Option<&mut nt_game>,
    function: Option<&nt_function>,
    message: nt_message,
) -> nt_status {
    report(|| {
        let part = |game: &mut nt_game, handler| {
            Ok(Part::Handler(handler, game.types.messages.get(message)?.clone()))
        };
        // SAFETY: the header's contract.
        unsafe { required(game, "game")?.add_function(function, part) }
    })
}

/// Starts a new stage. Thinks added from now on see all that earlier stages did in the same tick.
#[unsafe(no_mangle)]
pub extern "C" fn nt_game_stage(game: Option<&mut nt_game>) -> nt_status {
    report(|| required(game, "game").map(|game| game.parts.push(Part::Stage)))
}

/// Keeps a component's values of recent ticks, for `nt_snapshot_sample`.
#[unsafe(no_mangle)]
pub extern "C" fn nt_game_log(game: Option<&mut nt_game>, component: nt_component) -> nt_status {
    report(|| {
        let game = required(game, "game")?;
        game.parts.push(Part::Log(game.types.components.get(component)?.clone()));
        Ok(())
    })
}
