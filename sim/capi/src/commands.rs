//! What thinks and handlers can do. Each command acts for the entity in one row of the call.

use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;

use nextthink::{NextThink, Think, Tick};

use crate::call::{act, command, nt_call};
use crate::raw::{self, offer};
use crate::status::nt_status;
use crate::types::{
    self, NT_NO_ENTITY, Types, ValueList, nt_component, nt_entity, nt_message, nt_think, nt_value,
};

pub fn next_think(think: Option<&str>, now: Tick, ticks: u64) -> NextThink {
    think.map_or(NextThink::NEVER, |think| NextThink::at(now + ticks.max(1), think))
}

/// Sends a message from the entity in `row`. The target's handlers get it later in this tick, in
/// sender order, or in the next if the target has just been spawned.
///
/// This and the other commands do nothing to an entity that is gone, and return `NT_GONE` for
/// `NT_NO_ENTITY`. Any other error also fails the tick.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_send(
    call: Option<&nt_call<'_>>,
    row: usize,
    target: nt_entity,
    message: nt_message,
    data: *const c_void,
    size: usize,
) -> nt_status {
    // SAFETY: the header's contract.
    unsafe {
        command(call, row, |cx, types| {
            let (message, bytes) = (types.messages.get(message)?, raw::bytes(data, size)?);
            Ok(cx.send_dynamic(types::entity(target)?, message, bytes)?)
        })
    }
}

/// Tells the host, which reads it with `nt_sim_events`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_emit(
    call: Option<&nt_call<'_>>,
    row: usize,
    message: nt_message,
    data: *const c_void,
    size: usize,
) -> nt_status {
    // SAFETY: the header's contract.
    unsafe {
        command(call, row, |cx, types| {
            Ok(cx.emit_dynamic(types.messages.get(message)?, raw::bytes(data, size)?)?)
        })
    }
}

/// Spawns an entity at the end of the stage. `entity` may be null, and gets the handle, which can be
/// stored, sent and given commands at once. After an error it gets `NT_NO_ENTITY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_spawn(
    call: Option<&nt_call<'_>>,
    row: usize,
    values: *const nt_value,
    value_count: usize,
    entity: Option<&mut MaybeUninit<nt_entity>>,
) -> nt_status {
    let mut spawned = NT_NO_ENTITY;
    // SAFETY: the header's contract.
    let status = unsafe {
        command(call, row, |cx, types| {
            let mut list = ValueList::new();
            types.values((values, value_count), &mut list)?;
            spawned = cx.spawn_dynamic(&list)?.to_bits();
            Ok(())
        })
    };
    offer(entity, spawned);
    status
}

/// Ends any entity at the end of the stage. One that ends itself handles no more messages.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_despawn(
    call: Option<&nt_call<'_>>,
    row: usize,
    entity: nt_entity,
) -> nt_status {
    // SAFETY: the header's contract.
    unsafe { command(call, row, |cx, _| types::entity(entity).map(|it| cx.despawn_entity(it))) }
}

/// Gives any entity a component at the end of the stage, or replaces its value. The last command
/// for a component counts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_set(
    call: Option<&nt_call<'_>>,
    row: usize,
    entity: nt_entity,
    component: nt_component,
    data: *const c_void,
    size: usize,
) -> nt_status {
    // SAFETY: the header's contract.
    unsafe {
        command(call, row, |cx, types| {
            let (component, bytes) = (types.components.get(component)?, raw::bytes(data, size)?);
            Ok(cx.insert_dynamic(types::entity(entity)?, component, bytes)?)
        })
    }
}

/// Takes a component from any entity at the end of the stage, if it has one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_remove(
    call: Option<&nt_call<'_>>,
    row: usize,
    entity: nt_entity,
    component: nt_component,
) -> nt_status {
    let body = |cx: &mut Think<'_>, types: &Types| {
        let component = types.components.get(component)?;
        types::entity(entity).map(|it| cx.remove_dynamic(it, component))
    };
    // SAFETY: the header's contract.
    unsafe { command(call, row, body) }
}

/// Runs `think` for any entity in `ticks` ticks, at least one, instead of whatever was scheduled.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_schedule(
    call: Option<&nt_call<'_>>,
    row: usize,
    entity: nt_entity,
    think: nt_think,
    ticks: u64,
) -> nt_status {
    let body = |cx: &mut Think<'_>, types: &Types| {
        match (types.think(think)?, types::entity(entity)?) {
            (think, other) if other != cx.entity() => {
                cx.insert(other, next_think(think, cx.tick(), ticks))
            }
            (Some(think), _) => cx.think_in(ticks, think),
            (None, _) => cx.cancel_think(),
        }
        Ok(())
    };
    // SAFETY: the header's contract.
    unsafe { command(call, row, body) }
}

/// Says that the entity in `row` has jumped, so that samples do not blend it into this tick.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_teleported(call: Option<&nt_call<'_>>, row: usize) -> nt_status {
    let body = |cx: &mut Think<'_>, _: &Types| {
        cx.mark_teleported();
        Ok(())
    };
    // SAFETY: the header's contract.
    unsafe { command(call, row, body) }
}

/// Makes `count` draws of 64 random bits. They depend only on the seed, the tick, the entity, the
/// function's name, and the draws and messages that the entity has had before. See `NT_UNIT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_random(
    call: Option<&nt_call<'_>>,
    row: usize,
    out: *mut u64,
    count: usize,
) -> nt_status {
    // SAFETY: the header's contract.
    unsafe {
        act::<false>(call, row, |cx, _| {
            let (out, mut random) = (raw::array_mut(out, count, "out")?, cx.random());
            out.iter_mut().for_each(|draw| _ = draw.write(random.bits()));
            Ok(())
        })
    }
}

/// Fails the tick once the callback has returned, and blames the entity in `row`. `reason` may be
/// null. This and all later commands of the call return `NT_TICK_FAILED`, except `nt_random`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_fail(
    call: Option<&nt_call<'_>>,
    row: usize,
    reason: *const c_char,
) -> nt_status {
    // SAFETY: the header's contract.
    unsafe {
        let reason = if reason.is_null() { c"it gave no reason" } else { CStr::from_ptr(reason) };
        command(call, row, |_, _| Err(nt_status::NT_TICK_FAILED.because(reason.to_string_lossy())))
    }
}
