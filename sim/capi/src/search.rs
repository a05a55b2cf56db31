//! Finds and traces.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use nextthink::Snapshot;
use nextthink::space::{
    Filter, Find, Found, Hit, Layer, LayerSet, Layers, RewindError, Rewound, Space,
};

use crate::raw::{self, required};
use crate::snapshot::{nt_moment, nt_snapshot};
use crate::space::{nt_shape, nt_vec3};
use crate::status::{Error, Result, nt_status};
use crate::types::{NT_NO_ENTITY, handle, nt_entity};

/// What a search or trace considers. All zero is everything, as it is in the snapshot.
#[repr(C)]
pub struct nt_scope {
    /// With none, every layer.
    pub layers: *const u8,
    pub layer_count: usize,
    /// An entity to leave out, such as the one that looks.
    pub ignore: nt_entity,
    /// May be null. Leaves out the entities that it refuses. Which it is shown, and when, is not fixed.
    pub accept: Option<unsafe extern "C-unwind" fn(entity: nt_entity, user: *mut c_void) -> bool>,
    /// Handed to `accept`.
    pub user: *mut c_void,
    /// May be null. Looks at the world as it was then, which needs `nt_config.lag_compensation`.
    pub moment: *const nt_moment,
}

/// A search for entities that have a position and a layer.
#[repr(C)]
pub struct nt_search {
    pub center: nt_vec3,
    /// May be infinite.
    pub radius: f32,
    /// Whether to leave out what the level hides from the center.
    pub in_sight: bool,
    pub scope: nt_scope,
}

/// An entity that a search found.
#[repr(C)]
pub struct nt_found {
    pub entity: nt_entity,
    pub position: nt_vec3,
    pub distance_squared: f32,
}

/// A line, or a shape that moves along one. It hits the level, and entities that have a shape.
#[repr(C)]
pub struct nt_ray {
    pub start: nt_vec3,
    pub end: nt_vec3,
    pub shape: nt_shape,
    /// Whether it passes through the level.
    pub entities_only: bool,
    pub scope: nt_scope,
}

/// Something that a trace ran into.
#[repr(C)]
pub struct nt_hit {
    /// `NT_NO_ENTITY` for the level.
    pub entity: nt_entity,
    /// How far along the line, from 0 to 1.
    pub fraction: f32,
    /// Where the line, or the shape's position, stops.
    pub point: nt_vec3,
    /// Of unit length, or zero if it started in solid.
    pub normal: nt_vec3,
    pub started_in_solid: bool,
}

impl From<Found> for nt_found {
    #[inline]
    fn from(Found { entity, position, distance_squared, .. }: Found) -> Self {
        Self { entity: entity.to_bits(), position: position.into(), distance_squared }
    }
}

impl From<Hit> for nt_hit {
    #[inline]
    fn from(Hit { entity, fraction, point, normal, started_in_solid, .. }: Hit) -> Self {
        Self {
            entity: handle(entity),
            fraction,
            point: point.into(),
            normal: normal.into(),
            started_in_solid,
        }
    }
}

impl nt_scope {
    /// # Safety
    ///
    /// The header's contract.
    #[inline]
    unsafe fn check<'a>(&self, snapshot: &'a Snapshot) -> Result<(&[u8], Option<Rewound<'a>>)> {
        // SAFETY: the caller's promise.
        let (layers, moment) =
            unsafe { (raw::array(self.layers, self.layer_count, "layers")?, self.moment.as_ref()) };
        let past = moment.map(|&moment| snapshot.rewind(moment)).transpose();
        Ok((layers, past.map_err(explain)?))
    }

    #[inline]
    fn accepts(&self, entity: nt_entity) -> bool {
        // SAFETY: the host gave this function and `user` to be called so.
        entity != self.ignore
            && self.accept.is_none_or(|accept| unsafe { accept(entity, self.user) })
    }
}

fn explain(error: RewindError) -> Error {
    let is_outside_log = matches!(error, RewindError::TooOld { .. } | RewindError::TooNew { .. });
    (if is_outside_log { nt_status::NT_NOT_KEPT } else { nt_status::NT_INVALID }).because(error)
}

#[inline]
fn layer_set(layers: &[u8]) -> Layers {
    layers.iter().map(|&it| Layers::from(Layer(it))).reduce(|a, b| a | b).unwrap_or(Layers::ALL)
}

/// Returns how many of `results` fitted.
#[inline]
fn fill<T>(out: &mut [MaybeUninit<T>], results: impl IntoIterator<Item: Into<T>>) -> usize {
    out.iter_mut().zip(results).map(|(out, result)| out.write(result.into())).count()
}

fn run<L: LayerSet, F: Filter<Found>>(
    find: Find<'_, L, F>,
    out: &mut [MaybeUninit<nt_found>],
) -> usize {
    match out.len() {
        0 => find.count(),
        1 => fill(out, find.nearest()),
        _ => fill(out, find.closest_first()),
    }
}

/// Finds the nearest entities, up to `capacity`, closest first and then by handle. `count` gets how
/// many were found or, with a capacity of 0, how many there are.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_find(
    snapshot: Option<&nt_snapshot<'_>>,
    search: Option<&nt_search>,
    found: *mut nt_found,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> nt_status {
    nt_snapshot::call(snapshot, |snapshot, _| {
        let (&nt_search { center, radius, in_sight, ref scope }, count) =
            (required(search, "search")?, required(count, "count")?);
        // SAFETY: the header's contract.
        let ((layers, past), out) =
            unsafe { (scope.check(snapshot)?, raw::array_mut(found, capacity, "found")?) };
        let center = center.into();
        let find = past
            .as_ref()
            .map_or_else(|| snapshot.find(center, radius), |it| it.find(center, radius));
        let level = in_sight.then(|| snapshot.level());
        let accepts = |it: &Found| {
            scope.accepts(it.entity.to_bits())
                && level.is_none_or(|level| level.line_of_sight(center, it.position))
        };
        let is_unfiltered = scope.ignore == NT_NO_ENTITY && scope.accept.is_none() && !in_sight;
        count.write(match *layers {
            [only] if is_unfiltered => run(find.on(Layer(only)), out),
            _ => run(find.on(layer_set(layers)).filter(accepts), out),
        });
        Ok(())
    })
}

/// Gives the first hits, up to `capacity`, in order and as far as the level lets it go. `count` gets
/// how many were given or, with a capacity of 0, 1 if there is any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_trace(
    snapshot: Option<&nt_snapshot<'_>>,
    ray: Option<&nt_ray>,
    hits: *mut nt_hit,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> nt_status {
    nt_snapshot::call(snapshot, |snapshot, _| {
        let (ray, count) = (required(ray, "ray")?, required(count, "count")?);
        // SAFETY: the header's contract.
        let ((layers, past), out) =
            unsafe { (ray.scope.check(snapshot)?, raw::array_mut(hits, capacity, "hits")?) };
        let (start, end) = (ray.start.into(), ray.end.into());
        let trace =
            past.as_ref().map_or_else(|| snapshot.trace(start, end), |it| it.trace(start, end));
        let trace = if ray.entities_only { trace.entities_only() } else { trace };
        let trace = trace.sweep(ray.shape.check()?).on(layer_set(layers));
        let trace = trace.filter(|entity| ray.scope.accepts(entity.to_bits()));
        count.write(match capacity {
            0 => trace.any().into(),
            1 => fill(out, trace.first()),
            _ => fill(out, trace.all()),
        });
        Ok(())
    })
}
