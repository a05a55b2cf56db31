//! Brings one tile up to date with the world.

use fearless_simd::{Level, dispatch};
use nextthink_core::engine::{Counted, Frozen, Place, Spares, clear_for_reuse};
use nextthink_core::{Entity, Lookup};

use super::components::{Layer, Position};
use super::points::{Point, filed};
use super::survey::Staleness;
use super::tile::{Splice, Tile};
use super::tree::Leaf;

/// Aligned so that the jobs of neighbouring tiles never write to one cache line.
#[derive(Default)]
#[repr(align(128))]
pub struct TileWork {
    pub staleness: Staleness,
    pub arrivals: Vec<Point>,
    /// Points that have left the tile's region, for another tile to take in.
    pub emigrants: Vec<Point>,
    spares: Spares<Tile>,
}

impl TileWork {
    pub fn is_needed(&self) -> bool {
        self.staleness != Staleness::None || !self.arrivals.is_empty()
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
        let staleness = std::mem::take(&mut work.staleness);
        bench.find_places(old, world, (staleness == Staleness::Membership).then_some(layer));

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
    /// Lists where each of the tile's entities is now, and a removal for each that is gone. Given
    /// a layer, it also removes those that are no longer indexed under that.
    fn find_places(&mut self, tile: &Tile, world: &Frozen, layer: Option<Layer>) {
        let (members, entities) = (&tile.points().entities, world.lookup::<Entity>());
        self.places.clone_from(&tile.points().places);
        self.splices.clear();
        let is_on = |layer, place| {
            world.lookup().at(place) == Some(&layer)
                && world.lookup::<Position>().at(place).is_some()
        };
        for (index, (entity, place)) in members.iter().zip(&mut self.places).enumerate() {
            if entities.at(*place) != Some(entity) || layer.is_some() {
                let found =
                    world.place(*entity).filter(|&it| layer.is_none_or(|layer| is_on(layer, it)));
                *place = found.unwrap_or(Place::NOWHERE);
                self.splices.extend(found.is_none().then_some((index, Splice::Remove)));
            }
        }
    }
}
