//! The host's edits between ticks. Thinks see them in the next tick, and snapshots after it.

use std::ffi::c_void;

use nextthink::dynamic::Column;
use nextthink::{Entity, Gone};

use crate::call::{UserFunction, nt_callback};
use crate::commands::next_think;
use crate::raw;
use crate::sim::nt_sim;
use crate::snapshot::nt_snapshot;
use crate::status::{Error, nt_status};
use crate::types::{self, ValueList, miss, nt_component, nt_entity, nt_term, nt_think, nt_value};

/// Spawns `count` entities. Each of `values` is an array of that many. `entities` may be null, and
/// gets their handles.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_sim_spawn(
    sim: *mut nt_sim,
    values: *const nt_value,
    value_count: usize,
    count: usize,
    entities: *mut nt_entity,
) -> nt_status {
    // SAFETY: the header's contract.
    unsafe {
        nt_sim::call(sim, |sim| {
            let (mut simulation, mut list) = (sim.lock()?, ValueList::new());
            sim.types.values((values, value_count), &mut list)?;
            if simulation.world().len().saturating_add(count) as u64 > sim.max_entities {
                return Err(nt_status::NT_FULL.because(format_args!(
                    "{count} more entities would pass the limit of {}; see `nt_config.max_entities`",
                    sim.max_entities
                )));
            }
            let out =
                raw::array_mut(entities, if entities.is_null() { 0 } else { count }, "entities")?;
            let spawned = simulation.world_mut().spawn_dynamic(count, &list)?;
            out.iter_mut().zip(spawned).for_each(|(out, entity)| _ = out.write(entity.to_bits()));
            Ok(())
        })
    }
}

/// Ends an entity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_sim_despawn(sim: *mut nt_sim, entity: nt_entity) -> nt_status {
    let body = |sim: &nt_sim| {
        let was_alive = sim.lock()?.world_mut().despawn(types::entity(entity)?);
        if was_alive { Ok(()) } else { Err(Error::gone(entity)) }
    };
    // SAFETY: the header's contract.
    unsafe { nt_sim::call(sim, body) }
}

/// Copies out an entity's component, as the next tick will find it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_sim_get(
    sim: *const nt_sim,
    entity: nt_entity,
    component: nt_component,
    out: *mut c_void,
    size: usize,
) -> nt_status {
    // SAFETY: the header's contract.
    unsafe {
        nt_sim::call(sim, |sim| {
            sim.types.read(sim.lock()?.world(), entity, component, raw::bytes_mut(out, size)?)
        })
    }
}

/// Gives an entity a component, or replaces its value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_sim_set(
    sim: *mut nt_sim,
    entity: nt_entity,
    component: nt_component,
    data: *const c_void,
    size: usize,
) -> nt_status {
    // SAFETY: the header's contract.
    unsafe {
        nt_sim::call(sim, |sim| {
            let (component, bytes) =
                (sim.types.components.get(component)?, raw::bytes(data, size)?);
            Ok(sim.lock()?.world_mut().insert_dynamic(types::entity(entity)?, component, bytes)?)
        })
    }
}

/// Takes a component from an entity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_sim_remove(
    sim: *mut nt_sim,
    entity: nt_entity,
    component: nt_component,
) -> nt_status {
    let body = |sim: &nt_sim| {
        let (component, entity) = (sim.types.components.get(component)?, types::entity(entity)?);
        let mut sim = sim.lock()?;
        let had_it = sim.world_mut().remove_dynamic(entity, component);
        if had_it { Ok(()) } else { Err(miss(sim.world(), entity)) }
    };
    // SAFETY: the header's contract.
    unsafe { nt_sim::call(sim, body) }
}

/// Runs `think` for an entity in `ticks` ticks, at least one, instead of whatever was scheduled.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_sim_schedule(
    sim: *mut nt_sim,
    entity: nt_entity,
    think: nt_think,
    ticks: u64,
) -> nt_status {
    let body = |sim: &nt_sim| {
        let (think, mut sim) = (sim.types.think(think)?, sim.lock()?);
        let next = next_think(think, sim.snapshot().tick(), ticks);
        Ok(sim.world_mut().insert(types::entity(entity)?, next)?)
    };
    // SAFETY: the header's contract.
    unsafe { nt_sim::call(sim, body) }
}

/// Says that an entity has jumped, so that samples do not blend it into the next tick.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_sim_teleported(sim: *mut nt_sim, entity: nt_entity) -> nt_status {
    let body = |sim: &nt_sim| {
        let (entity, mut sim) = (types::entity(entity)?, sim.lock()?);
        sim.world()
            .contains(entity)
            .then(|| sim.world_mut().mark_teleported(entity))
            .ok_or_else(|| Gone(entity).into())
    };
    // SAFETY: the header's contract.
    unsafe { nt_sim::call(sim, body) }
}

/// Calls `visit` on this thread for each chunk that matches. It may write columns, but can give no
/// commands. Its `world` is the latest snapshot.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_sim_each(
    sim: *mut nt_sim,
    terms: *const nt_term,
    term_count: usize,
    visit: nt_callback,
    user: *mut c_void,
) -> nt_status {
    // SAFETY: the header's contract.
    unsafe {
        nt_sim::call(sim, |sim| {
            let (terms, code) =
                (sim.types.terms(terms, term_count)?, UserFunction::new(visit, user)?);
            let mut simulation = sim.lock()?;
            let latest = simulation.snapshot().clone();
            let world = nt_snapshot::lend(&latest, &sim.types);
            let visit = |entities: &[Entity], columns: &mut [Column<'_>]| {
                code.visit(&world, entities, columns)
            };
            // A tick that follows edits has more to do, so reading must not count as one.
            if terms.iter().any(|(_, term)| term.writes()) {
                simulation.world_mut().each_dynamic_mut(&terms, visit);
            } else {
                simulation.world().each_dynamic(&terms, visit);
            }
            Ok(())
        })
    }
}
