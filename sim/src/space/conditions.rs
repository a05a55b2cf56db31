//! The ready-made ways to narrow a search.

use glam::Vec3;
use nextthink_core::{Component, Entity};

use super::bounds::Bounds;
use super::components::LayerSet;
use super::filter::{Filter, InBox, TieBreak};
use super::find::Find;
use super::found::Found;
use super::outlook::Outlook;

/// Conditions are tested in the order in which they are added, so put the costly ones last.
impl<'a, L: LayerSet, F: Filter<Found>, K: TieBreak> Find<'a, L, F, K> {
    /// Keeps those whose position is in the box, faces included. Only that box is searched, so the
    /// radius may be infinite.
    #[inline]
    pub fn in_box(self, min: Vec3, max: Vec3) -> Find<'a, L, InBox<F>, K> {
        let bounds = if min.cmple(max).all() { Bounds { min, max } } else { Bounds::EMPTY };
        self.wrap_filter(|inner| InBox { inner, bounds })
    }

    /// Keeps those at most `half_angle` radians off `direction`, as seen from the center, and any
    /// at the center itself. Nothing is kept if the direction is zero or either is not finite.
    #[inline]
    pub fn in_arc(
        self,
        direction: Vec3,
        half_angle: f32,
    ) -> Find<'a, L, (F, impl Fn(&Found) -> bool + Copy + use<L, F, K>), K> {
        let (center, axis) = (self.ball.center.as_dvec3(), direction.as_dvec3().normalize());
        let half_angle = f64::from(half_angle);
        // The platform's own cosine would not give the same bits everywhere.
        let cosine = match half_angle {
            0.0..std::f64::consts::PI => libm::cos(half_angle),
            std::f64::consts::PI..f64::INFINITY => -2.0,
            _ => f64::NAN,
        };
        self.filter(move |found| {
            let offset = found.position.as_dvec3() - center;
            offset.dot(axis) >= offset.length() * (cosine - 1e-15)
        })
    }

    /// Leaves out `entity`, such as the one that searches.
    #[inline]
    pub fn except(
        self,
        entity: Entity,
    ) -> Find<'a, L, (F, impl Fn(&Found) -> bool + Copy + use<L, F, K>), K> {
        self.filter(move |found| found.entity != entity)
    }

    /// Keeps those that have a `T`. In a rewound view, one that is not logged counts as it is now.
    #[inline]
    pub fn with<T: Component>(
        self,
    ) -> Find<'a, L, (F, impl Fn(&Found) -> bool + Copy + use<'a, L, F, K, T>), K> {
        let view = self.ball.view;
        self.filter(move |found| view.get::<T>(found.entity).is_some())
    }

    /// Keeps those that [`with`](Self::with) would leave out.
    #[inline]
    pub fn without<T: Component>(
        self,
    ) -> Find<'a, L, (F, impl Fn(&Found) -> bool + Copy + use<'a, L, F, K, T>), K> {
        let view = self.ball.view;
        self.filter(move |found| view.get::<T>(found.entity).is_none())
    }

    /// Keeps those that the level says may be visible from `eye`: their position, or the box around
    /// their [`Shape`](super::Shape), touches a cluster in its visible set.
    #[inline]
    pub fn in_pvs_of(
        self,
        eye: Vec3,
    ) -> Find<'a, L, (F, impl Fn(&Found) -> bool + Copy + use<'a, L, F, K>), K> {
        let outlook = Outlook::sight(self.ball.view.level(), eye);
        self.in_outlook(outlook)
    }

    /// Like [`in_pvs_of`](Self::in_pvs_of), for those that may hear a sound at `source`.
    #[inline]
    pub fn in_phs_of(
        self,
        source: Vec3,
    ) -> Find<'a, L, (F, impl Fn(&Found) -> bool + Copy + use<'a, L, F, K>), K> {
        let outlook = Outlook::hearing(self.ball.view.level(), source);
        self.in_outlook(outlook)
    }

    /// Keeps those whose position has a clear line through the level from `eye`. Entities do not
    /// block it.
    #[inline]
    pub fn in_sight_of(
        self,
        eye: Vec3,
    ) -> Find<'a, L, (F, impl Fn(&Found) -> bool + Copy + use<'a, L, F, K>), K> {
        let level = self.ball.view.level();
        self.filter(move |found| eye.is_finite() && level.line_of_sight(eye, found.position))
    }

    #[inline]
    fn in_outlook(
        self,
        outlook: Outlook<'a>,
    ) -> Find<'a, L, (F, impl Fn(&Found) -> bool + Copy + use<'a, L, F, K>), K> {
        let view = self.ball.view;
        self.filter(move |found| outlook.has(found.position, || view.get(found.entity)))
    }
}
