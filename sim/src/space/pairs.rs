//! Every pair of entities whose shapes overlap.

use glam::Vec3;
use nextthink_core::Entity;
use nextthink_core::engine::clear_for_reuse;
use nextthink_jobs::{Crew, Timings};

use super::bounds::Area;
use super::components::{Layer, Layers};
use super::contact::contact;
use super::ray::Ray;
use super::searchable::Space;
use super::shape::Shape;
use super::sweep::Path;
use super::tile::Ties;
use super::view::View;

const SEEKERS_PER_JOB: usize = 512;

/// Finds overlapping entities in parallel, for triggers and touch. Keep it to reuse its buffers.
#[derive(Default)]
pub struct Overlaps {
    seekers: Vec<(Entity, Vec3)>,
    jobs: Vec<JobPairs>,
    pairs: Vec<(Entity, Entity)>,
    timings: Timings,
}

/// On cache lines of its own, since jobs on different cores push to these side by side.
#[derive(Default)]
#[repr(align(128))]
struct JobPairs(Vec<(Entity, Entity)>);

impl Overlaps {
    /// Each entity on `first` with each on `second` whose [`Shape`] overlaps its own, in the order
    /// of their handles. Two that are both on both sets are listed once, the lower handle first.
    ///
    /// It is quickest with the set of fewer entities as `first`.
    pub fn between(
        &mut self,
        world: &impl Space,
        first: impl Into<Layers>,
        second: impl Into<Layers>,
        crew: &Crew,
    ) -> &[(Entity, Entity)] {
        let (view, layers) = (world.view(), [first.into(), second.into()]);
        let Self { seekers, jobs, pairs, timings } = self;
        clear_for_reuse(seekers);
        // They come tile by tile, so each job stays in one part of the index.
        view.search(
            layers[0],
            &Area::around(Vec3::ZERO),
            &mut { f32::INFINITY },
            &mut |point, _, _| {
                seekers.push((point.entity, point.position));
                Ties::Wanted
            },
        );
        jobs.resize_with(seekers.len().div_ceil(SEEKERS_PER_JOB), JobPairs::default);
        crew.for_each_timed(
            timings,
            seekers.chunks(SEEKERS_PER_JOB).zip(&mut *jobs),
            |(seekers, JobPairs(pairs)), _| {
                clear_for_reuse(pairs);
                seekers.iter().for_each(|&seeker| seek(view, layers, seeker, pairs));
            },
        );
        clear_for_reuse(pairs);
        jobs.iter().for_each(|JobPairs(found)| pairs.extend_from_slice(found));
        pairs.sort_unstable();
        pairs
    }
}

fn seek(
    view: View<'_>,
    [first, second]: [Layers; 2],
    (seeker, position): (Entity, Vec3),
    pairs: &mut Vec<(Entity, Entity)>,
) {
    let Some(shape) = view.get::<Shape>(seeker).filter(|_| super::points::is_sound(position))
    else {
        return;
    };
    let Some(reach) = shape.reach() else { return };
    let is_on =
        |layers: Layers, entity| view.get::<Layer>(entity).is_some_and(|&it| layers.contains(it));
    let (ray, is_sought) = (Ray::between(position, position), is_on(second, seeker));
    view.sweep(second, (&Path::new(ray), reach), &mut 1.0, &mut |other, body, _| {
        let is_left_to_other =
            other <= seeker && is_sought && (first == second || is_on(first, other));
        if !is_left_to_other && contact(&ray, shape, body).is_some() {
            pairs.push((seeker, other));
        }
    });
}

impl std::fmt::Debug for Overlaps {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Overlaps").field(&self.pairs).finish()
    }
}
