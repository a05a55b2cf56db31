//! The values of chosen components over the last few ticks.
//!
//! A page is one chunk's column, shared with the snapshot that had it, so recording copies nothing.
//! A log tick holds its pages and its slot table, and never a snapshot or another tick.

mod blend;
#[cfg(feature = "save")]
mod save;
mod write;

use std::any::TypeId;

pub use blend::Blend;
use hashbrown::HashMap;
pub use write::{LogLayout, Shard};

use crate::component::Component;
use crate::entity::Entity;
use crate::storage::buffer::Buffer;
use crate::storage::slots::SlotTable;
use crate::sync::Counted;
use crate::tick::Tick;

type Page = Counted<Buffer>;

/// One component's page for each chunk.
type Track = Vec<Option<Page>>;

struct LogTick {
    slots: Counted<SlotTable>,
    /// In the order of the layout.
    tracks: Vec<Counted<Track>>,
    /// The latest teleport of each entity that has had one in the ticks held, up to this one.
    teleports: Counted<HashMap<Entity, Tick>>,
}

/// The logged components of every entity, exactly, for each of the most recent ticks.
#[derive(Clone, Default)]
pub struct Log {
    layout: std::sync::Arc<LogLayout>,
    oldest: Tick,
    /// Consecutive, from `oldest`.
    ticks: Vec<Counted<LogTick>>,
}

/// Why [`Log::interpolate`] has no value.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum InterpolateError {
    /// The builder was not asked to log the component.
    #[error("`{0}` is not logged; add it with `Builder::log`")]
    NotLogged(&'static str),
    /// Neither tick is held, or the entity had no such component in either.
    #[error("the log has no such value for entity {0} at tick {1} or {2}")]
    NoRecord(Entity, Tick, Tick),
    /// The fraction is NaN or infinite.
    #[error("cannot interpolate by the fraction {0}")]
    NonFiniteFraction(f32),
}

impl Log {
    /// The oldest and newest tick held, if any is. All those between are held too.
    pub fn span(&self) -> Option<std::ops::RangeInclusive<Tick>> {
        Some(self.oldest..=self.oldest + self.ticks.len().checked_sub(1)? as u64)
    }

    /// The entity's `T` at the end of `tick`, in constant time. `None` if the tick is not held,
    /// `T` is not logged, or the entity had none.
    #[inline]
    pub fn locate<T: Component>(&self, tick: Tick, entity: Entity) -> Option<&T> {
        let tick = self.ticks.get(self.position(tick)?)?;
        let place = tick.slots.read().place_or_nowhere(entity);
        let track = &tick.tracks[self.layout.track(TypeId::of::<T>())?];
        track.get(place.chunk().index())?.as_ref()?.as_slice().get(place.row())
    }

    /// The entity's `T` a fraction `t` of the way from tick `from` to tick `to`, in constant
    /// time.
    ///
    /// If only one tick has a value, that is the result. Across a teleport nothing is blended: the
    /// earlier value holds until the later tick is reached.
    pub fn interpolate<T: Component + Blend>(
        &self,
        entity: Entity,
        from: Tick,
        to: Tick,
        t: f32,
    ) -> Result<T, InterpolateError> {
        if !t.is_finite() {
            return Err(InterpolateError::NonFiniteFraction(t));
        }
        match (self.locate::<T>(from, entity), self.locate::<T>(to, entity)) {
            (Some(a), Some(b)) if self.has_teleport(entity, from.min(to), from.max(to)) => {
                let is_at_to = if from < to { t >= 1.0 } else { t > 0.0 };
                Ok(if is_at_to { b.clone() } else { a.clone() })
            }
            (Some(a), Some(b)) => Ok(a.blend(b, t)),
            (Some(only), None) | (None, Some(only)) => Ok(only.clone()),
            (None, None) if self.layout.track(TypeId::of::<T>()).is_none() => {
                Err(InterpolateError::NotLogged(std::any::type_name::<T>()))
            }
            (None, None) => Err(InterpolateError::NoRecord(entity, from, to)),
        }
    }

    /// Whether the entity jumped after `earlier`, up to `later`. Both ticks are held.
    fn has_teleport(&self, entity: Entity, earlier: Tick, later: Tick) -> bool {
        let teleports = &self.ticks[(later.0 - self.oldest.0) as usize].teleports;
        teleports.get(&entity).is_some_and(|&tick| tick > earlier)
    }

    #[inline]
    fn position(&self, tick: Tick) -> Option<usize> {
        tick.0.checked_sub(self.oldest.0)?.try_into().ok()
    }
}

impl std::fmt::Debug for Log {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Log").field(&self.span()).finish()
    }
}
