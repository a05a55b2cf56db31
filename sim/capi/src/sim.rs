//! Makes simulations, and moves them through time.

use std::mem::MaybeUninit;
use std::sync::Arc;

use atomic_refcell::{AtomicRefCell, AtomicRefMut};
use nextthink::{Culprit, Fault, InputSender, Reader, Simulation, Tick, TickError};

use crate::config::nt_config;
use crate::game::nt_game;
use crate::raw::{offer, required};
use crate::snapshot::nt_snapshot;
use crate::status::{Error, Result, nt_status, report};
use crate::types::{Types, handle, nt_entity};

/// A world and its thinks. Any thread may call `nt_sim_input`, `nt_sim_pin` and `nt_sim_wait` at any
/// time. Of the other functions only one runs at once, and a second gets `NT_BUSY`.
pub struct nt_sim {
    simulation: AtomicRefCell<Simulation>,
    pub(crate) types: Arc<Types>,
    pub(crate) reader: Reader,
    pub(crate) inputs: InputSender,
    pub(crate) max_entities: u64,
}

// C moves a simulation between threads without the compiler seeing it.
const _: fn(Simulation) -> Box<dyn Send> = |simulation| Box::new(simulation);

impl nt_sim {
    /// Runs the body of a function that takes a simulation.
    ///
    /// # Safety
    ///
    /// The header's contract.
    #[inline(always)]
    pub(crate) unsafe fn call(sim: *const Self, body: impl FnOnce(&Self) -> Result) -> nt_status {
        // SAFETY: the caller's promise. Only shared references are ever made of it.
        report(|| body(required(unsafe { sim.as_ref() }, "sim")?))
    }

    #[inline]
    pub(crate) fn lock(&self) -> Result<AtomicRefMut<'_, Simulation>> {
        self.simulation.try_borrow_mut().map_err(|_| {
            nt_status::NT_BUSY.because(
                "the simulation is in another call; from a callback, use its `nt_call` instead",
            )
        })
    }
}

/// Where a simulation stands.
#[repr(C)]
pub struct nt_sim_info {
    /// The last tick that has ended. The first is 1.
    pub tick: u64,
    /// The earliest that can be rolled back to.
    pub oldest_tick: u64,
    /// With the host's edits since that tick.
    pub entities: usize,
    /// Whether the next tick has run before, and been rolled back.
    pub is_resimulating: bool,
}

/// Makes a simulation with no entities, of the game as it is now. `config` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn nt_sim_new(
    game: Option<&nt_game>,
    config: Option<&nt_config>,
    sim: Option<&mut MaybeUninit<*mut nt_sim>>,
) -> nt_status {
    report(|| {
        let (game, sim) = (required(game, "game")?, required(sim, "sim")?);
        let config = config.copied().unwrap_or_default();
        let simulation = game.register(config.builder()?).build();
        let simulation = simulation.map_err(|error| nt_status::NT_INVALID.because(error))?;
        sim.write(Box::into_raw(Box::new(nt_sim {
            types: game.types.clone(),
            reader: simulation.reader(),
            inputs: simulation.input_sender(),
            max_entities: config.limits().entities,
            simulation: AtomicRefCell::new(simulation),
        })));
        Ok(())
    })
}

/// Frees a simulation, or null. No other thread may be using it. Its pinned snapshots live on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_sim_free(sim: *mut nt_sim) -> nt_status {
    report(|| {
        // SAFETY: by the header's contract it comes from `nt_sim_new`, and is not used again. The
        // lock shows that no call further up the stack has it.
        unsafe {
            if let Some(alive) = sim.as_ref() {
                drop(alive.lock()?);
                drop(Box::from_raw(sim));
            }
        }
        Ok(())
    })
}

/// Runs one tick, and publishes its snapshot. After `NT_TICK_FAILED` the tick has not happened at
/// all, and its inputs still wait. `culprit` may be null, and gets the entity at fault, if any.
/// Going past a limit is nobody's fault.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_sim_tick(
    sim: *mut nt_sim,
    culprit: Option<&mut MaybeUninit<nt_entity>>,
) -> nt_status {
    let body = |sim: &nt_sim| {
        let outcome = sim.lock()?.tick();
        let at_fault = match outcome {
            // Whoever happens to go past a limit may have done nothing wrong.
            Err(TickError { fault: Fault::Limit, .. }) => None,
            Err(TickError { culprit: Some(Culprit::Entity(entity)), .. }) => Some(entity),
            _ => None,
        };
        offer(culprit, handle(at_fault));
        outcome.map_err(|error| describe(&error, at_fault))
    };
    // SAFETY: the header's contract.
    unsafe { nt_sim::call(sim, body) }
}

/// Unlike the error's own text, this does not speak of panics.
fn describe(error: &TickError, at_fault: Option<nextthink::Entity>) -> Error {
    let think = error.think.as_ref().map(|it| format!(" in `{it}`")).unwrap_or_default();
    let entity = at_fault.map(|it| format!(" for entity {it}")).unwrap_or_default();
    let TickError { tick, message, .. } = error;
    nt_status::NT_TICK_FAILED.because(format_args!("tick {tick} failed{think}{entity}: {message}"))
}

/// Says where the simulation stands.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_sim_describe(
    sim: *const nt_sim,
    info: Option<&mut MaybeUninit<nt_sim_info>>,
) -> nt_status {
    let body = |sim: &nt_sim| {
        let sim = sim.lock()?;
        required(info, "info")?.write(nt_sim_info {
            tick: sim.snapshot().tick().0,
            oldest_tick: sim.kept_snapshots().next().unwrap_or(sim.snapshot()).tick().0,
            entities: sim.world().len(),
            is_resimulating: sim.is_resimulating(),
        });
        Ok(())
    };
    // SAFETY: the header's contract.
    unsafe { nt_sim::call(sim, body) }
}

/// Goes back to the end of a recent tick, and drops the host's edits since. The ticks that follow
/// take the inputs that they had before, which `nt_sim_amend` can correct. Handles of entities that
/// were spawned since are void.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_sim_rollback(sim: *mut nt_sim, tick: u64) -> nt_status {
    let body = |sim: &nt_sim| {
        sim.lock()?.rollback(Tick(tick)).map_err(|error| nt_status::NT_NOT_KEPT.because(error))
    };
    // SAFETY: the header's contract.
    unsafe { nt_sim::call(sim, body) }
}

/// Goes to a pinned snapshot of any simulation of the same game, without copying it. The ticks kept
/// for rollback are dropped, and handles of entities that the snapshot lacks are void.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_sim_restore(
    sim: *mut nt_sim,
    snapshot: Option<&nt_snapshot<'_>>,
) -> nt_status {
    let body = |sim: &nt_sim| {
        let (snapshot, mut simulation) = (required(snapshot, "snapshot")?, sim.lock()?);
        snapshot.check_pinned()?;
        let (snapshot, types) = snapshot.parts();
        if !std::ptr::eq(types, &*sim.types) {
            return Err(nt_status::NT_INVALID.because("the snapshot is of another game"));
        }
        simulation.restore(snapshot);
        Ok(())
    };
    // SAFETY: the header's contract.
    unsafe { nt_sim::call(sim, body) }
}
