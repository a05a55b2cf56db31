//! The world as it was a moment ago.

use nextthink_core::{Blend, Component, Entity, Log, Moment, Tick};

use super::index::Index;
use super::past::{Interval, Slack};
use crate::snapshot::Snapshot;

/// Why a snapshot could not be [rewound](super::Space::rewind).
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum RewindError {
    /// The simulation keeps no past to search.
    #[error("cannot rewind: the simulation was built without `Builder::lag_compensation`")]
    NotKept,
    /// The moment has left the log.
    #[error(
        "cannot rewind to tick {wanted}: the oldest available is tick {oldest}; \
         clamp the time, or raise `Builder::history`"
    )]
    TooOld {
        /// The tick that the moment needs.
        wanted: Tick,
        /// The first tick in the log.
        oldest: Tick,
    },
    /// The moment has not ended yet.
    #[error("cannot rewind to a time that needs tick {wanted}: the newest is tick {newest}")]
    TooNew {
        /// The tick that the moment needs.
        wanted: Tick,
        /// The last tick in the log.
        newest: Tick,
    },
    /// The moment's fraction is out of range, or NaN.
    #[error("cannot rewind by the fraction {0}: it must be from 0 to 1")]
    Fraction(f32),
}

/// The logged components of every entity at a past moment, as a client that samples the log sees
/// them. Search it through [`Space`](super::Space).
#[derive(Clone, Copy)]
pub struct Rewound<'a> {
    pub(super) world: &'a Snapshot,
    /// Its fraction is below 1.
    moment: Moment,
    pub(super) index: &'a Index,
    /// Unless the moment is the very end of a tick: the next tick's index, and the slack of both.
    pub(super) next: Option<(&'a Index, &'a [Vec<Slack>; 2])>,
}

impl<'a> Rewound<'a> {
    pub(super) fn new(world: &'a Snapshot, moment: Moment) -> Result<Self, RewindError> {
        let (log, past) = (world.log(), &world.extra().past);
        let (oldest, newest) =
            log.span().filter(|_| past.is_kept()).ok_or(RewindError::NotKept)?.into_inner();
        let moment = match moment.fraction {
            0.0..1.0 => moment,
            1.0 => (moment.tick + 1).into(),
            fraction => return Err(RewindError::Fraction(fraction)),
        };
        let (tick, last) = (moment.tick, last_tick_of(moment));
        if tick < oldest {
            return Err(RewindError::TooOld { wanted: tick, oldest });
        } else if last > newest {
            return Err(RewindError::TooNew { wanted: last, newest });
        }
        let next = (last > tick).then(|| (past.index(log, last), past.slack(log, tick)));
        Ok(Self { world, moment, index: past.index(log, tick), next })
    }

    /// The time that this shows.
    pub fn moment(&self) -> Moment {
        self.moment
    }

    /// The entity's `T` then, blended between the ticks around it. `None` if it had none, or `T`
    /// is not logged.
    #[inline]
    pub fn get<T: Component + Blend>(&self, entity: Entity) -> Option<T> {
        let Moment { tick, fraction } = self.moment;
        self.log().interpolate(entity, tick, last_tick_of(self.moment), fraction).ok()
    }

    /// Like [`get`](Self::get), for a component that is not blended: its value holds until the
    /// next tick.
    #[inline]
    pub fn held<T: Component>(&self, entity: Entity) -> Option<&'a T> {
        let at = |tick| self.log().locate(tick, entity);
        at(self.moment.tick).or_else(|| at(last_tick_of(self.moment)))
    }

    #[inline]
    pub(super) fn log(&self) -> &'a Log {
        self.world.log()
    }

    #[inline]
    pub(super) fn interval(&self) -> Interval<'a> {
        Interval { log: self.log(), tick: self.moment.tick }
    }
}

#[inline]
fn last_tick_of(moment: Moment) -> Tick {
    moment.tick + u64::from(moment.fraction > 0.0)
}

impl std::fmt::Debug for Rewound<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Rewound").field(&self.moment).finish()
    }
}
