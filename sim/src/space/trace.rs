//! What a line, or a shape that moves along one, runs into.

use std::cmp::Ordering;

use glam::Vec3;
use nextthink_core::Entity;
use smallvec::SmallVec;

use super::components::{LayerSet, Layers};
use super::contact::{Contact, contact};
use super::filter::{Anything, Filter};
use super::level::Impact;
use super::ray::Ray;
use super::shape::Shape;
use super::sweep::Path;
use super::view::View;

/// Something that a trace ran into.
#[derive(crate::StateHash, Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Hit {
    /// The entity, or `None` for the level.
    pub entity: Option<Entity>,
    /// How far along the line, from 0 to 1.
    pub fraction: f32,
    /// The line's point there, rounded so as not to be inside what was hit. For a swept shape, that
    /// is where its position stops.
    pub point: Vec3,
    /// Of unit length, and out of the surface that was hit. Zero if the trace started in solid.
    pub normal: Vec3,
    /// Whether the trace began inside it. The fraction is then 0. Merely touching is not inside.
    pub started_in_solid: bool,
}

impl Hit {
    #[inline]
    fn new(
        entity: Option<Entity>,
        ray: &Ray,
        contact: Contact,
        is_inside: impl Fn(Vec3) -> bool,
    ) -> Self {
        let Contact::Enters(fraction, normal) = contact else {
            let (point, normal) = (ray.start.as_vec3(), Vec3::ZERO);
            return Self { entity, fraction: 0.0, point, normal, started_in_solid: true };
        };
        // Rounding can leave the point a hair inside, where the next trace from it would be stuck.
        let (exact, normal) = (ray.at(fraction), normal.normalize_or_zero());
        let scale = (ray.start.abs() + ray.span.abs() * fraction).max_element();
        let pushed = [0.0, 6e-8, 5e-7]
            .into_iter()
            .map(|margin| (exact + normal * (scale * margin)).as_vec3());
        let point = first_free(pushed.chain(backing_off(ray, fraction)), is_inside, ray);
        // Adding zero turns a negative zero into a positive one.
        Self {
            entity,
            fraction: fraction as f32 + 0.0,
            point,
            normal: normal.as_vec3() + 0.0,
            started_in_solid: false,
        }
    }

    fn order(&self, other: &Self) -> Ordering {
        let key = |it: &Self| (!it.started_in_solid, it.entity.is_none(), it.entity);
        self.fraction.total_cmp(&other.fraction).then_with(|| key(self).cmp(&key(other)))
    }
}

/// Points ever further back along the ray, for a corner, where no one normal leads out.
fn backing_off(ray: &Ray, fraction: f64) -> impl Iterator<Item = Vec3> {
    (1..=12)
        .rev()
        .map(move |steps| ray.at(fraction - fraction / f64::from(1 << (2 * steps))).as_vec3())
}

#[inline]
fn first_free(
    mut points: impl Iterator<Item = Vec3>,
    is_inside: impl Fn(Vec3) -> bool,
    ray: &Ray,
) -> Vec3 {
    points.find(|&it| it.is_finite() && !is_inside(it)).unwrap_or(ray.start.as_vec3())
}

/// A trace, to be narrowed and then run. It hits the level, and entities that have a [`Shape`].
#[derive(Clone, Copy)]
#[must_use]
pub struct Trace<'a, F = Anything> {
    view: View<'a>,
    start: Vec3,
    end: Vec3,
    shape: Shape,
    layers: Layers,
    hits_level: bool,
    filter: F,
}

impl<'a> Trace<'a> {
    #[inline]
    pub(super) fn new(view: View<'a>, start: Vec3, end: Vec3) -> Self {
        Self {
            view,
            start,
            end,
            shape: Shape::POINT,
            layers: Layers::ALL,
            hits_level: true,
            filter: Anything,
        }
    }
}

impl<'a, F: Filter<Entity>> Trace<'a, F> {
    /// Moves `shape` along the line, instead of a point. One that is not sound hits nothing.
    #[inline]
    pub fn sweep(self, shape: Shape) -> Self {
        Self { shape, ..self }
    }

    /// Hits only the entities on a [`Layer`](super::Layer), or on a set of them.
    #[inline]
    pub fn on(self, layers: impl LayerSet + Into<Layers>) -> Self {
        Self { layers: layers.into(), ..self }
    }

    /// Passes through the level.
    #[inline]
    pub fn entities_only(self) -> Self {
        Self { hits_level: false, ..self }
    }

    /// Leaves out all entities.
    pub fn level_only(self) -> Self {
        self.on(Layers::default())
    }

    /// Passes through `entity`, such as the one that shoots.
    #[inline]
    pub fn except(
        self,
        entity: Entity,
    ) -> Trace<'a, (F, impl Fn(&Entity) -> bool + Copy + use<F>)> {
        self.filter(move |&other| other != entity)
    }

    /// Passes through the entities that `accepts` refuses. Which it is shown, and when, is not fixed.
    #[inline]
    pub fn filter<G: Fn(&Entity) -> bool>(self, accepts: G) -> Trace<'a, (F, G)> {
        let Self { view, start, end, shape, layers, hits_level, filter } = self;
        Trace { view, start, end, shape, layers, hits_level, filter: (filter, accepts) }
    }

    /// The first hit. Of several at one fraction, that is one that the trace started in, then the
    /// lowest handle, and the level last.
    pub fn first(&self) -> Option<Hit> {
        let mut first: Option<Hit> = None;
        self.run(self.start, self.end, |hit, limit| {
            if first.is_none_or(|first| hit.order(&first).is_lt()) {
                (first, *limit) = (Some(hit), hit.fraction.next_up().into());
            }
        });
        first.map(|hit| self.freed(hit))
    }

    /// Whether there is any hit. This is quicker than finding the first.
    pub fn any(&self) -> bool {
        self.hits_any(self.start, self.end)
    }

    /// Every hit in order, up to where the level stops the trace. A trace of no length gives all that its shape overlaps.
    pub fn all(&self) -> impl ExactSizeIterator<Item = Hit> + use<F> {
        let mut all: SmallVec<[Hit; 32]> = SmallVec::new();
        self.run(self.start, self.end, |hit, _| all.push(hit));
        all.sort_unstable_by(Hit::order);
        if let Some(stop) = all.iter().find(|hit| hit.entity.is_none()).map(|hit| hit.fraction) {
            all.retain(|hit| hit.fraction <= stop);
        }
        all.iter_mut().take(1).for_each(|first| *first = self.freed(*first));
        all.into_iter()
    }

    fn hits_any(&self, start: Vec3, end: Vec3) -> bool {
        let mut any = false;
        self.run(start, end, |_, limit| (any, *limit) = (true, -1.0));
        any
    }

    /// Keeps a mover's first stop out of all that it could hit, and not only of what it did.
    #[inline]
    fn freed(&self, hit: Hit) -> Hit {
        if hit.started_in_solid || self.shape == Shape::POINT {
            return hit;
        }
        let ray = &Ray::between(self.start, self.end);
        let points = std::iter::once(hit.point).chain(backing_off(ray, hit.fraction.into()));
        Hit { point: first_free(points, |point| self.hits_any(point, point), ray), ..hit }
    }

    /// Calls `take` with each hit up to a limit, which it may lower, and with some after that.
    fn run(&self, start: Vec3, end: Vec3, mut take: impl FnMut(Hit, &mut f64)) {
        let is_finite = start.is_finite() && end.is_finite();
        let Some(reach) = self.shape.reach().filter(|_| is_finite) else { return };
        let (ray, mut limit) = (Ray::between(start, end), 1.0);
        if self.hits_level
            && let level = self.view.level()
            && let Some(impact) = level.trace(start, end, &self.shape)
        {
            let contact = match impact {
                Impact::Inside => Contact::Inside,
                Impact::Enters { fraction, normal } => {
                    Contact::Enters(fraction.into(), normal.as_dvec3())
                }
            };
            let is_inside = |point| level.trace(point, point, &self.shape).is_some();
            let hit = Hit::new(None, &ray, contact, is_inside);
            limit = hit.fraction.next_up().into();
            take(hit, &mut limit);
        }
        self.view.sweep(
            self.layers,
            (&Path::new(ray), reach),
            &mut limit,
            &mut |entity, body, limit| {
                if *limit >= 0.0
                    && self.filter.accepts(&entity)
                    && let Some(first) = contact(&ray, &self.shape, body)
                {
                    let is_inside =
                        |point| contact(&Ray::between(point, point), &self.shape, body).is_some();
                    take(Hit::new(Some(entity), &ray, first, is_inside), limit);
                }
            },
        );
    }
}

impl<F> std::fmt::Debug for Trace<'_, F> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Trace({:?} from {} to {})", self.shape, self.start, self.end)
    }
}
