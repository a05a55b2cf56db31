//! Pins and reads snapshots.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::Arc;
use std::time::Duration;

use nextthink::{Entity, InterpolateError, Moment, Snapshot, Tick};

use crate::call::{UserFunction, nt_callback};
use crate::raw::{self, required};
use crate::sim::nt_sim;
use crate::status::{Error, Result, nt_status, report};
use crate::types::{self, Types, miss, nt_component, nt_entity, nt_term};

/// The whole simulation at the end of one tick. It never changes, and any threads may read it at once.
pub struct nt_snapshot<'a>(Hold<'a>);

enum Hold<'a> {
    Pinned(Arc<Snapshot>, Arc<Types>),
    /// To a callback.
    Lent(&'a Snapshot, &'a Types),
}

impl<'a> nt_snapshot<'a> {
    #[inline]
    pub(crate) fn lend(snapshot: &'a Snapshot, types: &'a Types) -> Self {
        Self(Hold::Lent(snapshot, types))
    }

    fn pin(snapshot: Arc<Snapshot>, sim: &nt_sim) -> *mut Self {
        Box::into_raw(Box::new(Self(Hold::Pinned(snapshot, sim.types.clone()))))
    }

    #[inline]
    pub(crate) fn parts(&self) -> (&Snapshot, &Types) {
        match &self.0 {
            Hold::Pinned(snapshot, types) => (snapshot, types),
            Hold::Lent(snapshot, types) => (snapshot, types),
        }
    }

    /// The state that a stage begins with is no whole tick, so some uses are refused.
    pub(crate) fn check_pinned(&self) -> Result {
        let refusal =
            || nt_status::NT_INVALID.because("this needs a pinned snapshot, not a callback's");
        matches!(self.0, Hold::Pinned(..)).then_some(()).ok_or_else(refusal)
    }

    /// Runs the body of a function that reads a snapshot.
    #[inline(always)]
    pub(crate) fn call(
        snapshot: Option<&Self>,
        body: impl FnOnce(&Snapshot, &Types) -> Result,
    ) -> nt_status {
        report(|| {
            let (snapshot, types) = required(snapshot, "snapshot")?.parts();
            body(snapshot, types)
        })
    }
}

/// What a snapshot is of.
#[repr(C)]
pub struct nt_snapshot_info {
    /// The last tick that had ended.
    pub tick: u64,
    /// The number of rollbacks, restores and loads before it.
    pub timeline: u64,
    /// The earliest tick that can be sampled, if anything is logged.
    pub oldest_tick: u64,
    pub entities: usize,
}

/// A time between ticks.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct nt_moment {
    /// The last tick that had ended.
    pub tick: u64,
    /// How far towards the end of the next, from 0 to 1.
    pub fraction: f32,
}

impl From<nt_moment> for Moment {
    fn from(moment: nt_moment) -> Self {
        Tick(moment.tick).and(moment.fraction)
    }
}

/// Pins the latest snapshot, which keeps its memory alive and holds up nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_sim_pin(
    sim: *const nt_sim,
    snapshot: Option<&mut MaybeUninit<*mut nt_snapshot<'static>>>,
) -> nt_status {
    let body = |sim: &nt_sim| {
        required(snapshot, "snapshot")?.write(nt_snapshot::pin(sim.reader.latest(), sim));
        Ok(())
    };
    // SAFETY: the header's contract.
    unsafe { nt_sim::call(sim, body) }
}

/// Pins the latest snapshot, as soon as that is newer than `seen`, which is pinned.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_sim_wait(
    sim: *const nt_sim,
    seen: Option<&nt_snapshot<'_>>,
    timeout_ms: u32,
    snapshot: Option<&mut MaybeUninit<*mut nt_snapshot<'static>>>,
) -> nt_status {
    let body = |sim: &nt_sim| {
        let (seen, out) = (required(seen, "seen")?, required(snapshot, "snapshot")?);
        seen.check_pinned()?;
        let newer = sim.reader.wait_newer(seen.parts().0, Duration::from_millis(timeout_ms.into()));
        let late =
            || nt_status::NT_TIMEOUT.because(format_args!("no tick ended within {timeout_ms} ms"));
        out.write(nt_snapshot::pin(newer.ok_or_else(late)?, sim));
        Ok(())
    };
    // SAFETY: the header's contract.
    unsafe { nt_sim::call(sim, body) }
}

/// Lets go of a pinned snapshot, or null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_snapshot_release(snapshot: *mut nt_snapshot<'_>) -> nt_status {
    report(|| {
        // SAFETY: by the header's contract it is valid and not used again, and a pinned one is a box.
        unsafe {
            if let Some(alive) = snapshot.as_ref() {
                alive.check_pinned()?;
                drop(Box::from_raw(snapshot));
            }
        }
        Ok(())
    })
}

/// Says what a snapshot is of.
#[unsafe(no_mangle)]
pub extern "C" fn nt_snapshot_describe(
    snapshot: Option<&nt_snapshot<'_>>,
    info: Option<&mut MaybeUninit<nt_snapshot_info>>,
) -> nt_status {
    nt_snapshot::call(snapshot, |snapshot, _| {
        required(info, "info")?.write(nt_snapshot_info {
            tick: snapshot.tick().0,
            timeline: snapshot.timeline().0,
            oldest_tick: snapshot.log().span().map_or(snapshot.tick(), |span| *span.start()).0,
            entities: snapshot.len(),
        });
        Ok(())
    })
}

/// Whether an entity is alive. Nothing is in a null snapshot.
#[unsafe(no_mangle)]
pub extern "C" fn nt_snapshot_contains(
    snapshot: Option<&nt_snapshot<'_>>,
    entity: nt_entity,
) -> bool {
    snapshot
        .zip(Entity::from_bits(entity))
        .is_some_and(|(it, entity)| it.parts().0.contains(entity))
}

/// Copies out an entity's component.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_snapshot_get(
    snapshot: Option<&nt_snapshot<'_>>,
    entity: nt_entity,
    component: nt_component,
    out: *mut c_void,
    size: usize,
) -> nt_status {
    nt_snapshot::call(snapshot, |snapshot, types| {
        // SAFETY: the header's contract.
        types.read(snapshot, entity, component, unsafe { raw::bytes_mut(out, size)? })
    })
}

/// Calls `visit` on this thread for each chunk that matches. No term may write.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_snapshot_each(
    snapshot: Option<&nt_snapshot<'_>>,
    terms: *const nt_term,
    term_count: usize,
    visit: nt_callback,
    user: *mut c_void,
) -> nt_status {
    nt_snapshot::call(snapshot, |snapshot, types| {
        // SAFETY: the header's contract.
        let (terms, code) =
            (unsafe { types.terms(terms, term_count)? }, UserFunction::new(visit, user)?);
        if let Some((component, _)) = terms.iter().find(|(_, term)| term.writes()) {
            let name = component.descriptor().name();
            return Err(
                nt_status::NT_INVALID.because(format_args!("cannot write `{name}` in a snapshot"))
            );
        }
        let world = nt_snapshot::lend(snapshot, types);
        snapshot.each_dynamic(&terms, |entities, columns| code.visit(&world, entities, columns));
        Ok(())
    })
}

/// Copies out an entity's logged component as it was at a moment. Positions and the floats of
/// declared fields are blended. After the snapshot's tick, values rest as they were in it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_snapshot_sample(
    snapshot: Option<&nt_snapshot<'_>>,
    entity: nt_entity,
    component: nt_component,
    moment: nt_moment,
    out: *mut c_void,
    size: usize,
) -> nt_status {
    nt_snapshot::call(snapshot, |snapshot, types| {
        // SAFETY: the header's contract.
        let (component, out) =
            (types.components.get(component)?, unsafe { raw::bytes_mut(out, size)? });
        component.check_size(1, size)?;
        let sampled =
            snapshot.log().sample_dynamic(types::entity(entity)?, component, moment.into(), out);
        sampled.map_err(|error| explain(error, snapshot, component.descriptor().name()))
    })
}

fn explain(error: InterpolateError, snapshot: &Snapshot, component: &str) -> Error {
    match error {
        InterpolateError::NoRecord(entity, ..) => miss(snapshot, entity),
        InterpolateError::NotLogged(_) => nt_status::NT_INVALID
            .because(format_args!("`{component}` is not logged; add it with `nt_game_log`")),
        InterpolateError::TooOld { .. } | InterpolateError::Empty => {
            nt_status::NT_NOT_KEPT.because(error)
        }
        _ => nt_status::NT_INVALID.because(error),
    }
}

/// A hash of all simulation state: equal for equal histories, on any number of threads.
#[unsafe(no_mangle)]
pub extern "C" fn nt_snapshot_hash(
    snapshot: Option<&nt_snapshot<'_>>,
    hash: Option<&mut MaybeUninit<u64>>,
) -> nt_status {
    nt_snapshot::call(snapshot, |snapshot, _| {
        let hash = required(hash, "hash")?;
        hash.write(snapshot.state_hash().map_err(|error| nt_status::NT_INTERNAL.because(error))?);
        Ok(())
    })
}
