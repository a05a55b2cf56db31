//! Calls the host's thinks, handlers and visitors.
//!
//! Nothing unwinds through a C frame. A command that goes wrong leaves its error in the context,
//! and the tick fails once the callback has returned.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use nextthink::dynamic::{Column, Failure};
use nextthink::{Batch, Entity, Think};
use smallvec::SmallVec;

use crate::raw::{UserData, required};
use crate::snapshot::nt_snapshot;
use crate::status::{Result, catch, last_cause, nt_status};
use crate::types::{NT_NO_ENTITY, Types, handle, nt_entity};

/// What a callback is given. It, and all that it points to, lasts until the callback returns, and is
/// for that thread alone.
#[repr(C)]
pub struct nt_call<'a> {
    /// The number of rows: from 1 to 4,096, and 1 in a handler.
    pub count: usize,
    /// The entity in each row.
    pub entities: *const nt_entity,
    /// For each term, an array with a value for each row. No two overlap.
    pub columns: *const *mut c_void,
    /// The tick being simulated; outside one, that of `world`.
    pub tick: u64,
    /// Every entity, as it was when the tick or stage began.
    pub world: *const nt_snapshot<'a>,
    /// In a handler: the message.
    pub message: *const c_void,
    /// In a handler: who sent it, or `NT_NO_ENTITY` for an input.
    pub sender: nt_entity,
    /// As given with the callback.
    pub user: *mut c_void,
    /// Private.
    pub context: *mut c_void,
}

/// A think, handler or visitor.
pub type nt_callback = Option<unsafe extern "C-unwind" fn(call: *const nt_call<'_>)>;

#[derive(Clone, Copy)]
pub struct UserFunction {
    run: unsafe extern "C-unwind" fn(*const nt_call<'_>),
    user: UserData,
}

impl UserFunction {
    pub fn new(run: nt_callback, user: *mut c_void) -> Result<Self> {
        Ok(Self { run: required(run, "the callback")?, user: UserData::new(user) })
    }

    /// Calls it outside a tick.
    pub fn visit(self, world: &nt_snapshot<'_>, entities: &[Entity], columns: &mut [Column<'_>]) {
        self.run(&mut self.call(world, entities), columns);
    }

    #[inline(always)]
    fn call<'a>(self, world: &nt_snapshot<'a>, entities: &[Entity]) -> nt_call<'a> {
        nt_call {
            count: entities.len(),
            // On a little-endian target, a handle is laid out as its bits.
            entities: entities.as_ptr().cast(),
            columns: ptr::null(),
            tick: world.parts().0.tick().0,
            world,
            message: ptr::null(),
            sender: NT_NO_ENTITY,
            user: self.user.get(),
            context: ptr::null_mut(),
        }
    }

    #[inline(always)]
    fn run(self, call: &mut nt_call<'_>, columns: &mut [Column<'_>]) {
        let mut pointers = SmallVec::<[*mut c_void; 8]>::new();
        for column in columns {
            pointers.push(match column.bytes_mut() {
                Some(bytes) => bytes.as_mut_ptr().cast(),
                None => column.bytes().map_or(ptr::null_mut(), |it| it.as_ptr().cast_mut().cast()),
            });
        }
        call.columns = pointers.as_ptr();
        // SAFETY: the host gave this function to be called so, and all that the call points to is
        // borrowed until it returns. The header forbids writing to columns that are only read.
        unsafe { (self.run)(call) }
    }
}

enum Actor<'a, 'pass> {
    Think(&'a mut Batch<'pass>),
    Handler(&'a mut Think<'pass>),
}

/// What `nt_call::context` points to during a tick.
struct Context<'a, 'pass> {
    actor: Actor<'a, 'pass>,
    types: &'a Types,
    failure: Option<Box<Failure>>,
}

/// A think or handler of one simulation.
pub struct Callback {
    pub code: UserFunction,
    pub types: Arc<Types>,
}

impl Callback {
    #[inline]
    pub fn think(
        &self,
        cx: &mut Batch<'_>,
        columns: &mut [Column<'_>],
    ) -> std::result::Result<(), Failure> {
        let world = nt_snapshot::lend(cx.world(), &self.types);
        let mut call = nt_call { tick: cx.tick().0, ..self.code.call(&world, cx.entities()) };
        self.run(Actor::Think(cx), &mut call, columns)
    }

    #[inline]
    pub fn handle(
        &self,
        cx: &mut Think<'_>,
        message: &[u8],
        columns: &mut [Column<'_>],
    ) -> std::result::Result<(), Failure> {
        let (world, target) = (nt_snapshot::lend(cx.world(), &self.types), [cx.entity()]);
        let (tick, message, sender) = (cx.tick().0, message.as_ptr().cast(), handle(cx.sender()));
        let mut call = nt_call { tick, message, sender, ..self.code.call(&world, &target) };
        self.run(Actor::Handler(cx), &mut call, columns)
    }

    #[inline(always)]
    fn run(
        &self,
        actor: Actor<'_, '_>,
        call: &mut nt_call<'_>,
        columns: &mut [Column<'_>],
    ) -> std::result::Result<(), Failure> {
        let mut context = Context { actor, types: &self.types, failure: None };
        call.context = (&raw mut context).cast();
        self.code.run(call, columns);
        context.failure.map_or(Ok(()), |failure| Err(*failure))
    }
}

/// Runs the body of a command, as the entity in `row`. Any error but `NT_GONE` fails the tick, since
/// going on without the command would lose it.
///
/// # Safety
///
/// The header's contract, by which `call` is one that a running callback of this thread was given.
#[inline(always)]
pub unsafe fn command(
    call: Option<&nt_call<'_>>,
    row: usize,
    body: impl FnOnce(&mut Think<'_>, &Types) -> Result,
) -> nt_status {
    // SAFETY: the caller's promise.
    unsafe { act::<true>(call, row, body) }
}

/// `command`, which unless it `STOPS` still runs in a call that has failed.
///
/// # Safety
///
/// As for `command`.
#[inline(always)]
pub unsafe fn act<const STOPS: bool>(
    call: Option<&nt_call<'_>>,
    row: usize,
    body: impl FnOnce(&mut Think<'_>, &Types) -> Result,
) -> nt_status {
    let Ok(call) = required(call, "call") else { return nt_status::NT_NULL };
    // SAFETY: it is null or the context that `Callback::run` lent, which only commands touch. They
    // never call back into C with it, so no other reference to it is live.
    let context = unsafe { call.context.cast::<Context<'_, '_>>().as_mut() };
    let Some(Context { actor, types, failure }) = context else {
        return nt_status::NT_INVALID
            .because("only thinks and handlers can give commands")
            .status();
    };
    if STOPS && let Some(failure) = failure {
        return nt_status::NT_TICK_FAILED.because(&failure.reason).status();
    }
    // The tick's limits are what panics.
    let status = catch(nt_status::NT_TICK_FAILED, || match actor {
        _ if row >= call.count => Err(nt_status::NT_INVALID
            .because(format_args!("there is no row {row} among {}", call.count))),
        Actor::Think(batch) => body(&mut batch.at(row), types),
        Actor::Handler(cx) => body(cx, types),
    });
    if !matches!(status, nt_status::NT_OK | nt_status::NT_GONE) {
        failure.get_or_insert_with(|| Box::new(Failure { index: Some(row), reason: last_cause() }));
    }
    status
}
