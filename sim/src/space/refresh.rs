//! Brings one tile up to date with the world.

use fearless_simd::{Level, dispatch};
use nextthink_core::engine::{Counted, Frozen, Place, Spares, clear_for_reuse};
use nextthink_core::{Disabled, Entity};

use super::components::{Layer, Position};
use super::points::{Point, Points, filed};
use super::shape::{Reach, Shape};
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
    /// Places where that may have happened, or where an entity may have changed its layer or shape.
    pub vacated: Vec<Place>,
    pub arrivals: Vec<Point>,
    /// Points that have left the tile's region, for another tile to take in.
    pub emigrants: Vec<Point>,
    /// Whether the tile may be one of its own spares.
    pub is_rewound: bool,
    spares: Spares<Tile>,
    was_refreshed: bool,
}

impl TileWork {
    pub fn release_if_idle(&mut self) {
        if !std::mem::take(&mut self.was_refreshed) {
            *self = Self::default();
        }
    }

    pub fn is_needed(&self) -> bool {
        self.is_stale || !self.arrivals.is_empty()
    }
}

/// A worker's scratch space.
#[derive(Default)]
pub struct Bench {
    /// Indices of entities that may have changed place.
    doubts: Vec<usize>,
    places: Vec<Place>,
    splices: Vec<(usize, Splice)>,
    points: Vec<Point>,
    cells: Vec<u32>,
    old: Tile,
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
        dispatch!(level, _ => bench.find_places(&leaf.tile, world, layer, work));
        (work.is_stale, work.is_shuffled, work.was_refreshed) = (false, false, true);
        clear_for_reuse(&mut work.vacated);
        if std::mem::take(&mut work.is_rewound) {
            work.spares.keep_only_free();
        }

        let (Bench { places, splices, points, cells, old, .. }, positions) =
            (bench, world.lookup::<Position>());
        let old = if Counted::get_mut(&mut leaf.tile).is_some() {
            // This is its second refresh in one update, which need not cost a third version.
            old.copy_from(&leaf.tile);
            &*old
        } else {
            let next = work.spares.take().map_or_else(|| Counted::new(Tile::default()), |it| it.0);
            work.spares.retire(std::mem::replace(&mut leaf.tile, next), ())
        };
        let tile =
            Counted::get_mut(&mut leaf.tile).expect("it was unique or has just been replaced");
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
            let members = old.points().entities.iter().zip(&*places).enumerate();
            points.extend(members.filter_map(|(index, (&entity, &place))| {
                let (position, reach) =
                    (positions.at(place)?.0.map(filed), old.points().reach(index));
                Some(Point { entity, place, position, reach })
            }));
            points.extend_from_slice(&work.arrivals);
        }
        clear_for_reuse(&mut work.arrivals);

        let bounds = followed.unwrap_or_else(|| {
            work.emigrants.extend(points.extract_if(.., |point| !leaf.region.has(point.position)));
            dispatch!(level, simd => tile.sort(simd, points, cells))
        });
        leaf.describe(bounds);
        // Only a layer's first load, or a crowd in one spot, needs more.
        points.clear();
        points.shrink_to(1 << 13);
    }
}

impl Bench {
    /// Lists where each of the tile's entities is now, and a removal for each that is no longer on
    /// `layer` or has another reach. Only those that `work` casts doubt on are looked up.
    #[inline(always)]
    fn find_places(&mut self, tile: &Tile, world: &Frozen, layer: Layer, work: &TileWork) {
        let Points { entities: members, places, .. } = tile.points();
        self.doubts.clear();
        if work.vacated.len() > MOST_VACATED {
            self.doubts.extend(0..members.len());
        } else {
            for &vacated in &work.vacated {
                self.doubts.extend(position_of(places, vacated));
            }
            if work.is_shuffled {
                let entities = world.lookup::<Entity>();
                places.iter().for_each(|&place| entities.prefetch(place));
                let has_left = |&index: &usize| entities.at(places[index]) != Some(&members[index]);
                self.doubts.extend((0..members.len()).filter(has_left));
            }
            self.doubts.sort_unstable();
            self.doubts.dedup();
        }

        self.doubts.iter().for_each(|&index| world.prefetch(members[index]));
        self.places.clone_from(places);
        self.splices.clear();
        let (layers, positions) = (world.lookup::<Layer>(), world.lookup::<Position>());
        let (shapes, disabled) = (world.lookup::<Shape>(), world.lookup::<Disabled>());
        for &index in &self.doubts {
            let is_member = |&place: &Place| {
                layers.at(place) == Some(&layer)
                    && positions.at(place).is_some()
                    && disabled.at(place).is_none()
                    && Reach::of(shapes.at(place)) == tile.points().reach(index)
            };
            let place = world.place(members[index]).filter(is_member);
            self.places[index] = place.unwrap_or(Place::NOWHERE);
            self.splices.extend(place.is_none().then_some((index, Splice::Remove)));
        }
    }
}

/// `position`, written so that it vectorises.
#[inline(always)]
fn position_of(places: &[Place], wanted: Place) -> Option<usize> {
    let (blocks, _) = places.as_chunks::<128>();
    let mut start = 0;
    for block in blocks {
        let mut matches = 0u32;
        for place in block {
            matches += u32::from(*place == wanted);
        }
        if matches > 0 {
            break;
        }
        start += block.len();
    }
    places[start..].iter().position(|&place| place == wanted).map(|index| start + index)
}
