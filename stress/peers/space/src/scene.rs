//! The entities, how they move, and what they ask. Every contender gets the same.

use nextthink::prelude::*;

/// Each entity asks once in this many ticks.
const TICKS_BETWEEN_QUERIES: u64 = 8;
/// The length of a ray, in radii.
const RAY_RADII: f32 = 10.0;
const NEIGHBOURS: f32 = 30.0;
const CLUSTERS: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Spread {
    Uniform,
    Clustered,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Task {
    /// Visit every entity within a radius
    Radius,
    /// Find the entity nearest to a point
    Nearest,
    /// Find the entity nearest to oneself
    Neighbour,
    /// Find the first entity on a ray
    Ray,
}

#[derive(Component, Clone, Copy)]
pub struct Body {
    pub id: u32,
    /// Of unit length. It aims rays and movement.
    pub heading: Vec3,
    pub is_moving: bool,
}

#[derive(Clone)]
pub struct Scene {
    pub task: Task,
    /// Holds about 30 entities, on average, around an entity.
    pub radius: f32,
    pub bodies: Vec<Body>,
    pub positions: Vec<Vec3>,
    pub shapes: Vec<Shape>,
}

/// The results of some queries, added up.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Tally {
    pub results: u64,
    pub sum: u64,
}

impl Tally {
    pub fn add(&mut self, value: u32) {
        (self.results, self.sum) = (self.results + 1, self.sum + u64::from(value));
    }

    /// By distance, since libraries choose differently among the shapes that a ray starts in.
    pub fn add_hit(&mut self, fraction: f32) {
        self.add((fraction * 1e6) as u32);
    }

    pub fn merge(self, other: Self) -> Self {
        Self { results: self.results + other.results, sum: self.sum + other.sum }
    }

    /// Libraries round differently at the very edge of a radius or a shape.
    pub fn is_close_to(self, other: Self) -> bool {
        let is_close = |a: u64, b: u64| a.abs_diff(b) <= a / 2000;
        is_close(self.results, other.results) && is_close(self.sum, other.sum)
    }
}

impl Scene {
    pub fn new(task: Task, count: usize, spread: Spread, moving_percent: u32, seed: u64) -> Self {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let cube = |rng: &mut fastrand::Rng| Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 0.5;
        let side = (count as f32).cbrt() * 4.0;
        let clusters =
            [(); CLUSTERS].map(|()| (cube(rng) * side * 4.0, (0.1 + rng.f32()) * side / 4.0));
        let mut place = || match spread {
            Spread::Uniform => cube(rng) * side,
            Spread::Clustered => {
                let (center, size) = clusters[rng.usize(..CLUSTERS)];
                center + (cube(rng) + cube(rng) + cube(rng)) * size
            }
        };
        let mut positions: Vec<Vec3> = (0..count).map(|_| place()).collect();
        let radius = radius_for(&positions);
        // nextthink orders its rows by itself. This gives the others as good a start.
        positions.sort_by_cached_key(|it| {
            [8.0, 2.0].map(|cell| (*it / radius / cell).floor().as_ivec3().to_array())
        });

        let body = |id| Body {
            id,
            heading: cube(rng).normalize_or(Vec3::X),
            is_moving: rng.u32(..100) < moving_percent,
        };
        let bodies = (0..count as u32).map(body).collect();
        let shape = |_| match radius * (0.04 + 0.06 * rng.f32()) {
            radius if rng.bool() => Shape::Sphere { radius },
            half => Shape::cuboid(Vec3::new(half, half, half * 2.0) * 1.5),
        };
        Self { task, radius, bodies, positions, shapes: (0..count).map(shape).collect() }
    }
}

impl Body {
    pub fn asks(&self, tick: u64) -> bool {
        (u64::from(self.id) + tick).is_multiple_of(TICKS_BETWEEN_QUERIES)
    }

    /// A fiftieth of the radius, back and forth: 10 m/s at 60 Hz, for a radius of 8 m.
    pub fn step(&self, radius: f32, tick: u64) -> Vec3 {
        self.heading * if (tick / 64).is_multiple_of(2) { radius / 50.0 } else { radius / -50.0 }
    }

    /// Where it looks for the nearest entity: far enough off that this is seldom itself.
    pub fn probe(&self, position: Vec3, radius: f32) -> Vec3 {
        position + self.heading * radius
    }

    pub fn ray(&self, radius: f32) -> Vec3 {
        self.heading * radius * RAY_RADII
    }
}

fn radius_for(positions: &[Vec3]) -> f32 {
    const SAMPLES: usize = 100;
    let (kept, mut distances) = (NEIGHBOURS as usize * SAMPLES, Vec::new());
    for center in positions.iter().cycle().take(SAMPLES) {
        distances.extend(positions.iter().map(|it| it.distance_squared(*center)));
        if distances.len() > kept {
            distances.select_nth_unstable_by(kept, f32::total_cmp);
            distances.truncate(kept);
        }
    }
    distances.into_iter().fold(0.0, f32::max).sqrt()
}
