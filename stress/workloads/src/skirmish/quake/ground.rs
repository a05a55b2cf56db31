//! Where in a Quake level soldiers can stand, and the way from there to a rally point.
//!
//! The floor is sampled on a lattice, by walking from the spawn points. A *stretch* is what can be
//! walked without a lift or a jump, and each has a rally point of its own.

use std::cmp::Reverse;
use std::collections::{BTreeSet, VecDeque};
use std::ops::RangeInclusive;
use std::sync::Arc;

use nextthink::glam::{IVec2, IVec3, Vec2};
use nextthink::prelude::*;
use nextthink::space::{ClusterSet, Level, QuakeLevel};

use super::stride::{Stride, landing, stride};

/// The side of a cell: the tread of a usual stair.
pub const CELL: f32 = 16.0;
/// Spots in one cell that are nearer in height than this are one. Storeys are a hull's 56 apart.
const HALF_STOREY: i32 = 27;
/// About 8,000 units square.
const MOST_SPOTS: usize = 1 << 18;
/// A smaller stretch is a ledge or a crate, unless there is no other.
const LEAST_SPOTS: usize = 100;
/// Floors that no spawn point leads to are looked for below this many points along each axis.
const PROBES: i32 = 48;

/// Places to stand, in the middle of cells.
#[derive(Resource, Clone)]
pub struct Ground {
    /// In order of [`key`].
    spots: Arc<[Vec3]>,
    /// For each spot, the next one towards its rally point, which has itself.
    ways: Arc<[u32]>,
    /// The spots where soldiers start: first those of the largest stretch that a spawn point leads
    /// to, nearest to its rally point.
    posts: Arc<[u32]>,
}

impl Ground {
    /// `None` if a soldier can stand nowhere.
    pub fn survey(level: &QuakeLevel, most_posts: usize) -> Option<Self> {
        // Some spawn points are a little way into the floor.
        let spawns = level.spawn_points().iter().map(|spawn| spawn.position);
        let mut claimed = Claimed::default();
        let seeds = spawns.flat_map(|it| [it, it + Vec3::Z * CELL]);
        let mut stretches = explore(level, seeds, &mut claimed);
        // Lifts and teleporters lead to more. But a map without vis data may leak, and have roofs.
        let is_indoors = |point| {
            level.cluster_at(point).is_some_and(|it| matches!(level.pvs(it), ClusterSet::Bits(_)))
        };
        let takes_any = stretches.is_empty();
        let seeds = probes(level).filter(|&point| takes_any || is_indoors(point));
        stretches.extend(explore(level, seeds, &mut claimed));
        let least = LEAST_SPOTS.min(stretches.iter().map(Vec::len).max()?);

        // Flooding again from the rally point gives the ways to it.
        let (mut claimed, mut routes) = (Claimed::default(), Vec::new());
        for stretch in stretches.iter().filter(|stretch| stretch.len() >= least) {
            routes.extend(flood(level, rally_point(stretch), &mut claimed, |_| ()));
        }
        let mut sorted = routes.clone();
        sorted.sort_by_key(|route| key(route.spot));
        let number = |spot| sorted.partition_point(|it| key(it.spot) < key(spot)) as u32;
        Some(Self {
            spots: sorted.iter().map(|route| route.spot).collect(),
            ways: sorted.iter().map(|route| number(route.next)).collect(),
            posts: routes.iter().take(most_posts).map(|route| number(route.spot)).collect(),
        })
    }

    /// Every place to stand.
    pub fn spots(&self) -> &[Vec3] {
        &self.spots
    }

    /// A place to start, chosen by a random number from 0 up to 1.
    pub fn post(&self, draw: f32) -> Vec3 {
        self.spots[self.posts[(f64::from(draw) * self.posts.len() as f64) as usize] as usize]
    }

    /// The next spot towards the rally point. `None` there, and where the lattice does not reach.
    pub fn waypoint(&self, from: Vec3) -> Option<Vec3> {
        let storey = storey(from);
        let here = self.spots.partition_point(|&spot| key(spot) < *storey.start());
        self.spots.get(here).filter(|&&spot| storey.contains(&key(spot)))?;
        let next = self.ways[here] as usize;
        (next != here).then(|| self.spots[next])
    }
}

/// A cell's column and row, and a height.
type Key = [i32; 3];

fn key(point: Vec3) -> Key {
    (point / Vec3::new(CELL, CELL, 1.0)).floor().as_ivec3().to_array()
}

fn storey(point: Vec3) -> RangeInclusive<Key> {
    let [x, y, z] = key(point);
    [x, y, z.saturating_sub(HALF_STOREY)]..=[x, y, z.saturating_add(HALF_STOREY)]
}

#[derive(Clone, Copy)]
struct Route {
    spot: Vec3,
    next: Vec3,
}

#[derive(Default)]
struct Claimed(BTreeSet<Key>);

impl Claimed {
    /// Whether `spot` is new, and there is room for it.
    fn claim(&mut self, spot: Vec3) -> bool {
        let is_new = self.0.len() < MOST_SPOTS && self.0.range(storey(spot)).next().is_none();
        is_new && self.0.insert(key(spot))
    }
}

/// The stretches below `seeds`, and those that can be dropped into from them, largest first.
fn explore(
    level: &QuakeLevel,
    seeds: impl Iterator<Item = Vec3>,
    claimed: &mut Claimed,
) -> Vec<Vec<Route>> {
    let centred = |seed: Vec3| (((seed.truncate() / CELL).floor() + 0.5) * CELL).extend(seed.z);
    let mut seeds: VecDeque<Vec3> = seeds.map(centred).collect();
    let mut stretches = Vec::new();
    while let Some(seed) = seeds.pop_front() {
        let Some(start) = landing(level, seed) else { continue };
        let stretch = flood(level, start, claimed, |ledge| seeds.push_back(ledge));
        stretches.extend((!stretch.is_empty()).then_some(stretch));
    }
    stretches.sort_by_key(|stretch| Reverse(stretch.len()));
    stretches
}

/// The unclaimed spots that can be walked to from `start`, nearest first, each with its way back.
fn flood(
    level: &QuakeLevel,
    start: Vec3,
    claimed: &mut Claimed,
    mut on_ledge: impl FnMut(Vec3),
) -> Vec<Route> {
    let first = claimed.claim(start).then_some(Route { spot: start, next: start });
    let (mut reached, mut visited) = (Vec::from_iter(first), 0);
    while let Some(&Route { spot: next, .. }) = reached.get(visited) {
        for direction in [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y] {
            match stride(level, next, direction.as_vec2() * CELL) {
                Stride::To(spot) if claimed.claim(spot) => reached.push(Route { spot, next }),
                Stride::OverLedge(ledge) => on_ledge(ledge),
                Stride::To(_) | Stride::Blocked => {}
            }
        }
        visited += 1;
    }
    reached
}

/// The spot nearest to the middle of a stretch.
fn rally_point(stretch: &[Route]) -> Vec3 {
    let spots = stretch.iter().map(|route| route.spot);
    let middle = spots.clone().map(Vec3::truncate).sum::<Vec2>() / stretch.len() as f32;
    let distance = |spot: &Vec3| spot.truncate().distance_squared(middle);
    spots.min_by(|a, b| distance(a).total_cmp(&distance(b))).expect("no stretch is empty")
}

fn probes(level: &QuakeLevel) -> impl Iterator<Item = Vec3> {
    let [min, max] = level.bounds();
    let places = (0..PROBES.pow(3)).map(|n| IVec3::new(n, n / PROBES, n / PROBES.pow(2)) % PROBES);
    places.map(move |place| min + (max - min) * (place.as_vec3() + 0.5) / PROBES as f32)
}
