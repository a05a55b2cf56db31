//! The way in to searches, traces and rewinds.

use glam::Vec3;
use nextthink_core::Moment;

use super::find::Find;
use super::level::Level;
use super::rewind::{RewindError, Rewound};
use super::trace::Trace;
use super::view::View;
use crate::snapshot::Snapshot;

/// Searches a [`Snapshot`] or a [`Rewound`] one, from a think (`cx.world().find(..)`) or from any
/// other thread. A think's own entity is there like any other, as it was when the tick began.
pub trait Space {
    #[doc(hidden)]
    fn view(&self) -> View<'_>;

    /// Starts a search for entities whose position is at most `radius` from `center`, on any layer.
    ///
    /// The radius may be infinite, which reaches 9e18. Nothing is found if it is negative or NaN,
    /// or if `center` is not finite.
    #[inline]
    fn find(&self, center: Vec3, radius: f32) -> Find<'_> {
        Find::new(self.view(), center, radius)
    }

    /// Starts a trace of the line from `start` to `end`. Nothing is hit if either is not finite.
    #[inline]
    fn trace(&self, start: Vec3, end: Vec3) -> Trace<'_> {
        Trace::new(self.view(), start, end)
    }

    /// The level: the resource named with [`Builder::level`](crate::Builder::level), or else a
    /// level of the library's that is a resource, or else [`OpenSpace`](super::OpenSpace). It is
    /// not rewound.
    #[inline]
    fn level(&self) -> &dyn Level {
        self.view().level()
    }

    /// The world as it was at a tick in the log, or between two, such as `Tick(7).and(0.25)`.
    ///
    /// It copies nothing. The first rewind to between two ticks measures how far entities moved
    /// there, and all others share that.
    fn rewind(&self, moment: impl Into<Moment>) -> Result<Rewound<'_>, RewindError> {
        Rewound::new(self.view().world, moment.into())
    }
}

impl Space for Snapshot {
    #[inline]
    fn view(&self) -> View<'_> {
        View { world: self, past: None }
    }
}

impl Space for Rewound<'_> {
    #[inline]
    fn view(&self) -> View<'_> {
        View { world: self.world, past: Some(self) }
    }
}
