//! Brings one tile up to date with the world.

use fearless_simd::{Level, dispatch};
use nextthink_core::engine::{Counted, Frozen, Place, Spares, clear_for_reuse};
use nextthink_core::{Entity, Lookup};

use super::components::{Layer, Position};
use super::points::{Point, Points, filed};
use super::survey::MOST_VACATED;
use super::tile::{Splice, Tile};
use super::tree::Leaf;

/// Aligned so that the jobs of neighbouring tiles never write to one cache line.
#[derive(Default)]
#[repr(align(128))]
pub struct TileWork {
    pub is_stale: bool,
    /// Whether any of its entities may have changed place or left.
    pub is_shuffled: bool,
    /// Otherwise, the places where that may have happened.
    pub vacated: Vec<Place>,
    pub arrivals: Vec<Point>,
    /// Points that have left the tile's region, for another tile to take in.
    pub emigrants: Vec<Point>,
    spares: Spares<Tile>,
}

impl TileWork {
    pub fn is_needed(&self) -> bool {
        self.is_stale || !self.arrivals.is_empty()
    }
}

/// A worker's scratch space.
#[derive(Default)]
pub struct Bench {
    places: Vec<Place>,
    splices: Vec<(usize, Splice)>,
    points: Vec<Point>,
    cells: Vec<u32>,
}

pub struct TileJob<'a> {
    pub layer: Layer,
    pub level: Level,
    pub leaf: &'a mut Leaf,
    pub work: &'a mut TileWork,
}

impl TileJob<'_> {
    pub fn run(self, world: &Frozen, bench: &mut Bench) {
        let Self { layer, level, leaf, work } = self;
        let (old, positions) = (&*leaf.tile, world.lookup::<Position>());
        let is_shuffled = work.is_shuffled || work.vacated.len() > MOST_VACATED;
        dispatch!(level, _ => bench.find_places(old, world, layer, (!is_shuffled).then_some(&work.vacated)));
        (work.is_stale, work.is_shuffled) = (false, false);
        clear_for_reuse(&mut work.vacated);

        let mut next = work.spares.take().map_or_else(|| Counted::new(Tile::default()), |it| it.0);
        let tile = Counted::get_mut(&mut next).expect("spares are taken unique");
        let Bench { places, splices, points, cells } = bench;
        points.clear();
        let mut followed = None;
        if old.can_splice(splices.len() + work.arrivals.len()) {
            dispatch!(level, simd => for &point in &work.arrivals {
                splices.push(old.insertion(simd, point));
            });
            // Empty cells share an index, and a removal there belongs to the cell after them.
            splices.sort_by_key(|&(index, splice)| match splice {
                Splice::Insert { cell, .. } => (index, cell),
                Splice::Remove => (index, usize::MAX),
            });
            let bounds = tile.follow(old, places, splices, positions);
            if tile.needs_sorting() {
                points.extend(tile.points().iter());
            } else {
                followed = Some(bounds);
            }
        } else {
            let members = old.points().entities.iter().zip(&*places);
            points.extend(members.filter_map(|(&entity, &place)| read(entity, place, positions)));
            points.extend_from_slice(&work.arrivals);
        }
        clear_for_reuse(&mut work.arrivals);

        let bounds = followed.unwrap_or_else(|| {
            work.emigrants.extend(points.extract_if(.., |point| !leaf.region.has(point.position)));
            dispatch!(level, simd => tile.sort(simd, points, cells))
        });
        let replaced = std::mem::replace(leaf, Leaf::new(next, bounds, leaf.region));
        work.spares.retire(replaced.tile, ());
        clear_for_reuse(points);
    }
}

fn read(entity: Entity, place: Place, positions: Lookup<'_, Position>) -> Option<Point> {
    Some(Point { entity, place, position: positions.at(place)?.0.map(filed) })
}

impl Bench {
    /// Lists where each of the tile's entities is now, and a removal for each that is no longer on
    /// `layer`. Given `suspects`, only the entities that were there are looked up.
    #[inline(always)]
    fn find_places(
        &mut self,
        tile: &Tile,
        world: &Frozen,
        layer: Layer,
        suspects: Option<&Vec<Place>>,
    ) {
        let Points { entities: members, places: old_places, .. } = tile.points();
        let (entities, layers) = (world.lookup::<Entity>(), world.lookup::<Layer>());
        let positions = world.lookup::<Position>();
        self.places.clone_from(old_places);
        self.splices.clear();
        let mut check = |index: usize| {
            let (entity, old) = (members[index], old_places[index]);
            let place =
                if entities.at(old) == Some(&entity) { Some(old) } else { world.place(entity) };
            match place.filter(|&it| layers.at(it) == Some(&layer) && positions.at(it).is_some()) {
                Some(place) => self.places[index] = place,
                None => {
                    self.places[index] = Place::NOWHERE;
                    self.splices.push((index, Splice::Remove));
                }
            }
        };
        let Some(suspects) = suspects else { return (0..members.len()).for_each(check) };
        for (block, places) in old_places.chunks(64).enumerate() {
            for suspect in suspects {
                if places.iter().fold(false, |any, place| any | (place == suspect)) {
                    places
                        .iter()
                        .position(|it| it == suspect)
                        .into_iter()
                        .for_each(|at| check(block * 64 + at));
                }
            }
        }
    }
}
