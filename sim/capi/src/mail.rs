//! Inputs from the host, and events for it.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use nextthink::Input;

use crate::raw::{self, required};
use crate::sim::nt_sim;
use crate::status::{Result, nt_status};
use crate::types::{self, NT_NO_ENTITY, nt_entity, nt_message};

fn input(sim: &nt_sim, target: nt_entity, message: nt_message, bytes: &[u8]) -> Result<Input> {
    Ok(Input::new_dynamic(types::entity(target)?, sim.types.messages.get(message)?, bytes)?)
}

/// Queues a message for the handlers of `target`, which get it before the next tick's thinks. Any
/// thread may do so, without blocking. An input whose target is gone by then is dropped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_sim_input(
    sim: *mut nt_sim,
    target: nt_entity,
    message: nt_message,
    data: *const c_void,
    size: usize,
) -> nt_status {
    // SAFETY: the header's contract.
    unsafe {
        nt_sim::call(sim, |sim| {
            let input = input(sim, target, message, raw::bytes(data, size)?)?;
            sim.inputs.send_input(input).map_err(|error| nt_status::NT_FULL.because(error))
        })
    }
}

/// Adds an input to those that the next tick is about to repeat, after a rollback or a failure.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_sim_amend(
    sim: *mut nt_sim,
    target: nt_entity,
    message: nt_message,
    data: *const c_void,
    size: usize,
) -> nt_status {
    // SAFETY: the header's contract.
    unsafe {
        nt_sim::call(sim, |sim| {
            let input = input(sim, target, message, raw::bytes(data, size)?)?;
            sim.lock()?.pending_inputs().push(input);
            Ok(())
        })
    }
}

/// Of the inputs that the next tick is about to repeat, drops those for `target`, or all of them
/// for `NT_NO_ENTITY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_sim_retract(sim: *mut nt_sim, target: nt_entity) -> nt_status {
    let body = |sim: &nt_sim| {
        let is_kept = |input: &Input| target != NT_NO_ENTITY && input.target().to_bits() != target;
        sim.lock()?.pending_inputs().retain(is_kept);
        Ok(())
    };
    // SAFETY: the header's contract.
    unsafe { nt_sim::call(sim, body) }
}

/// Copies out the events of one type that the last tick emitted, in order. `out` is an array of
/// `capacity` values of `size` bytes each. `count` gets how many there are, even if fewer fit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_sim_events(
    sim: *const nt_sim,
    message: nt_message,
    out: *mut c_void,
    size: usize,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> nt_status {
    // SAFETY: the header's contract.
    unsafe {
        nt_sim::call(sim, |sim| {
            let (message, count) = (sim.types.messages.get(message)?, required(count, "count")?);
            message.check_size(1, size)?;
            let mut room =
                raw::bytes_mut(out, size.saturating_mul(capacity))?.chunks_exact_mut(size.max(1));
            let copy = |event: &&[u8]| _ = room.next().map(|out| out.copy_from_slice(event));
            count.write(sim.lock()?.events_dynamic(message).inspect(copy).count());
            Ok(())
        })
    }
}
