//! A leaf of the index: up to a few thousand points, sorted into cells that fit them.
//!
//! Points stay in their cell as they move, and searches look further by the tile's `slop`. So most
//! ticks only copy positions, and the tile is sorted again when the slop has grown.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x16, i32x16};
use glam::Vec3;
use nextthink_core::Lookup;
use nextthink_core::engine::{Place, ones, prefetch};

use super::bounds::{Area, Bounds, reach};
use super::cells::{Cells, padded};
use super::components::Position;
use super::points::{Point, Points};
use super::shape::Reach;

/// Two cells then mostly fit one load, and the four around a spot nearly always hold its nearest point.
const POINTS_PER_CELL: usize = 6;
/// Points that crowd into a few cells get up to this many times as many.
const MOST_REFINEMENT: usize = 8;
pub const LANES: usize = 16;

/// Takes a point, its squared distance, and the limit of the search, which it may lower.
pub type Visit<'a> = &'a mut dyn FnMut(Point, f32, &mut f32) -> Ties;

/// Whether a search still wants points with higher handles at the distance of the last. Refusing
/// them lets it pass over a crowd in one spot.
#[derive(Clone, Copy, PartialEq)]
pub enum Ties {
    Wanted,
    Refused,
}

/// A change to the members of a tile, at an index of its points.
#[derive(Clone, Copy)]
pub enum Splice {
    Insert { cell: usize, point: Point },
    Remove,
}

#[repr(align(64))]
pub struct Tile {
    cells: Cells,
    /// The furthest that a point can be, along an axis, from where it was when it got its cell.
    slop: f32,
    most_slop: f32,
    /// For the second and third axes: all ones, or 0 if every point has the same coordinate.
    varies: [usize; 2],
    /// Whether all the points are in one spot, in the order of their handles.
    is_pile: bool,
    /// How many more splices until the cells no longer fit.
    splices_left: usize,
    /// Cell `c` is `starts[c]..starts[c + 1]`.
    starts: Vec<u32>,
    /// Each axis has `LANES` spare values at its end, so that any run can be loaded whole.
    points: Points,
}

impl Default for Tile {
    fn default() -> Self {
        let points =
            Points { axes: std::array::from_fn(|_| vec![0.0; LANES]), ..Points::default() };
        let cells = Cells::fit(&Bounds::EMPTY, 1);
        Self {
            cells,
            slop: 0.0,
            most_slop: 0.0,
            varies: [0; 2],
            is_pile: false,
            splices_left: 0,
            starts: vec![0; 2],
            points,
        }
    }
}

impl Tile {
    #[inline]
    pub fn points(&self) -> &Points {
        &self.points
    }

    /// The cells, and how far outside its own a point can be.
    #[inline(always)]
    pub fn cells(&self) -> (&Cells, f32) {
        (&self.cells, self.slop)
    }

    /// Like `clone_from`, reusing the memory.
    pub fn copy_from(&mut self, source: &Self) {
        let (mut starts, mut points) =
            (std::mem::take(&mut self.starts), std::mem::take(&mut self.points));
        starts.clone_from(&source.starts);
        points.axes.clone_from(&source.points.axes);
        points.reaches.clone_from(&source.points.reaches);
        points.entities.clone_from(&source.points.entities);
        points.places.clone_from(&source.points.places);
        *self = Self { starts, points, ..*source };
    }

    pub fn can_splice(&self, count: usize) -> bool {
        count <= self.splices_left.min(64)
    }

    pub fn needs_sorting(&self) -> bool {
        self.slop > self.most_slop
    }

    /// Where `point` would be inserted.
    #[inline(always)]
    pub fn insertion<S: Simd>(&self, simd: S, point: Point) -> (usize, Splice) {
        let cell = self.cells.cell_of(simd, point.position);
        (self.starts[cell] as usize, Splice::Insert { cell, point })
    }

    /// Replaces the contents with `source`, by counting sort, and returns their box.
    #[inline(always)]
    pub fn sort<S: Simd>(&mut self, simd: S, source: &mut [Point], cells: &mut Vec<u32>) -> Bounds {
        let (count, around) =
            (source.len(), |it: &Point| Bounds { min: it.position, max: it.position });
        let bounds = source.iter().map(around).fold(Bounds::EMPTY, Bounds::union);
        let crowding = self.count_into_cells(
            simd,
            Cells::fit(&bounds, count / POINTS_PER_CELL),
            source,
            cells,
        );
        if crowding > 3 * POINTS_PER_CELL && self.cells.count() > 1 {
            let finer = count / POINTS_PER_CELL
                * (crowding / (2 * POINTS_PER_CELL)).clamp(2, MOST_REFINEMENT);
            self.count_into_cells(simd, Cells::fit(&bounds, finer), source, cells);
        }
        // Tiles differ in how much they allow, so that they are not all sorted in the same tick.
        let share = 0.04 + 0.005 * source.first().map_or(0, |it| it.entity.slot() % 17) as f32;
        (self.slop, self.most_slop, self.splices_left) =
            (0.0, self.cells.side * share, 8 + count / 2);
        // A pile allows no slop, so only a splice could spoil it without a new sorting. An empty
        // tile does not know whether it is for shapes.
        self.is_pile = count > LANES && bounds.min == bounds.max;
        if self.is_pile || count == 0 {
            source.sort_unstable_by_key(|point| point.entity);
            self.splices_left = 0;
        }

        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }

        self.points
            .clear_for(count + LANES, source.first().is_some_and(|it| it.reach != Reach::NONE));
        let Points { axes, reaches, entities, places } = &mut self.points;
        entities.extend(source.iter().map(|point| point.entity));
        places.resize(count, Place::NOWHERE);
        for (&cell, point) in cells.iter().zip(&*source) {
            let next = &mut self.starts[cell as usize + 1];
            let to = std::mem::replace(next, *next + 1) as usize;
            (axes[0][to], axes[1][to], axes[2][to]) = point.position.into();
            (entities[to], places[to]) = (point.entity, point.place);
            if let Some(reach) = reaches.get_mut(to) {
                *reach = point.reach.0;
            }
        }
        self.starts.pop();
        self.note_flat_axes(bounds)
    }

    /// Gives each point its cell, and counts them two places up in `starts`, so that placing them
    /// leaves each start where it belongs. Returns how many share the cell of the average point.
    #[inline(always)]
    fn count_into_cells<S: Simd>(
        &mut self,
        simd: S,
        grid: Cells,
        source: &[Point],
        cells: &mut Vec<u32>,
    ) -> usize {
        self.cells = grid;
        self.starts.clear();
        self.starts.resize(grid.count() + 2, 0);
        cells.resize(source.len(), 0);
        for (cell, point) in cells.iter_mut().zip(source) {
            *cell = grid.cell_of(simd, point.position) as u32;
            self.starts[*cell as usize + 2] += 1;
        }
        let meetings: u64 =
            self.starts.iter().map(|&count| u64::from(count) * u64::from(count)).sum();
        (meetings / source.len().max(1) as u64) as usize
    }

    /// Becomes `old` with `splices`, in order, and the positions at `places`, which has an entry for
    /// each old point. Returns the box around the points.
    pub fn follow(
        &mut self,
        old: &Self,
        places: &[Place],
        splices: &[(usize, Splice)],
        positions: Lookup<'_, Position>,
    ) -> Bounds {
        places.iter().for_each(|&place| positions.prefetch(place));
        self.starts.clone_from(&old.starts);
        let points = &mut self.points;
        let has_shapes = !old.points.reaches.is_empty();
        points.clear_for(places.len() + splices.len() + LANES, has_shapes);

        let (mut bounds, mut drift, mut from) = (Bounds::EMPTY, 0.0f32, 0);
        for (index, splice) in
            splices.iter().map(|(at, it)| (*at, Some(it))).chain([(places.len(), None)])
        {
            let kept = points.len()..points.len() + index - from;
            points.entities.extend_from_slice(&old.points.entities[from..index]);
            points.places.extend_from_slice(&places[from..index]);
            if has_shapes {
                points.reaches[kept.clone()].copy_from_slice(&old.points.reaches[from..index]);
            }
            gather(
                &places[from..index],
                positions,
                points.axes.each_mut().map(|it| &mut it[kept.clone()]),
            );
            let (around, moved) = points.file(kept.clone(), &old.points, from);
            (bounds, drift, from) = (bounds.union(around), drift.max(moved), index);
            match splice {
                Some(&Splice::Insert { cell, point: Point { entity, place, position, reach } }) => {
                    if has_shapes {
                        points.reaches[kept.end] = reach.0;
                    }
                    points.entities.push(entity);
                    points.places.push(place);
                    (0..3).for_each(|axis| points.axes[axis][kept.end] = position[axis]);
                    bounds = bounds.union(Bounds { min: position, max: position });
                    self.starts[cell + 1..].iter_mut().for_each(|start| *start += 1);
                }
                Some(Splice::Remove) => {
                    let later = old.starts.partition_point(|&start| start as usize <= index);
                    self.starts[later..].iter_mut().for_each(|start| *start -= 1);
                    from += 1;
                }
                None => {}
            }
        }
        (self.cells, self.most_slop, self.is_pile) = (old.cells, old.most_slop, old.is_pile);
        self.splices_left = old.splices_left - splices.len();
        self.slop = if drift > 0.0 { ((old.slop + drift) * 1.000_001).next_up() } else { old.slop };
        self.note_flat_axes(bounds)
    }

    /// The cells closest to `center`, which usually hold its nearest point, and a distance along
    /// each axis within which they have every point of the tile.
    #[inline(always)]
    pub fn block_around<S: Simd>(&self, simd: S, center: f32x4<S>) -> (Block, f32x4<S>) {
        let (low, high, gaps) = self.cells.block_around(simd, center);
        let (span, [columns, rows, _]) = ((high - low).to_array(), self.cells.lines);
        let first = self.cells.cell(low[0], low[1], low[2]) as u32;
        let steps = [span[0] as u32 + 1, span[1] as u32 * columns, span[2] as u32 * columns * rows];
        prefetch(self.starts.as_ptr().wrapping_add(first as usize));
        prefetch(self.starts.as_ptr().wrapping_add((first + steps[1]) as usize));
        (Block { first, steps }, gaps - self.slop * 1.001)
    }

    /// Calls `visit` with each run of points in a block.
    #[inline(always)]
    fn runs(
        &self,
        Block { first, steps: [width, up, over] }: Block,
        mut visit: impl FnMut(usize, usize),
    ) {
        let (mut offset, last) = (0, up + over);
        loop {
            let cell = (first + offset) as usize;
            visit(self.starts[cell] as usize, self.starts[cell + width as usize] as usize);
            if offset == last {
                return;
            }
            // 0, `up`, `over`, then both, skipping those that do not exist.
            offset = if offset == up { over } else { offset + up };
        }
    }

    /// Starts fetching what `probe` will read.
    #[inline(always)]
    pub fn prefetch(&self, block: Block) {
        let Points { axes, entities, .. } = &self.points;
        self.runs(
            block,
            #[inline(always)]
            |first, end| {
                for (axis, mask) in axes.iter().zip([usize::MAX, self.varies[0], self.varies[1]]) {
                    prefetch(axis.as_ptr().wrapping_add(first & mask));
                    prefetch(axis.as_ptr().wrapping_add((first & mask) + LANES - 1));
                }
                prefetch(entities.as_ptr().wrapping_add(first));
                prefetch(entities.as_ptr().wrapping_add(end).wrapping_sub(1));
            },
        );
    }

    /// Finds the point of a block that is nearest to `center`, of those at a squared distance over
    /// `beyond` if that is given.
    #[inline(always)]
    pub fn probe<S: Simd>(
        &self,
        simd: S,
        block: Block,
        center: f32x4<S>,
        beyond: Option<f32>,
    ) -> Probe {
        let (far, lanes) =
            (f32x16::splat(simd, f32::INFINITY), i32x16::from_fn(simd, |it| it as i32));
        let (mut best, mut second, mut best_index) = (far, far, lanes);
        self.runs(
            block,
            #[inline(always)]
            |mut first, end| loop {
                prefetch(self.points.entities.as_ptr().wrapping_add(first + 3));
                let indices = lanes + first as i32;
                let mut distances =
                    indices.simd_lt(end as i32).select(self.distances(simd, first, center), far);
                if let Some(beyond) = beyond {
                    distances = distances.simd_gt(beyond).select(distances, far);
                }
                best_index = distances.simd_lt(best).select(indices, best_index);
                (best, second) = (best.min(distances), second.min(best.max(distances)));
                first += LANES;
                // The first few of a pile already tie.
                if first >= end || self.is_pile {
                    break;
                }
            },
        );

        let distance = best.reduce_min();
        let (nearest, ties) =
            (best.simd_eq(distance).to_bitmask(), second.simd_eq(distance).to_bitmask());
        Probe {
            distance,
            index: best_index[nearest.trailing_zeros() as usize % LANES] as u32,
            is_tied: (nearest & nearest.wrapping_sub(1) | ties) != 0,
        }
    }

    /// Calls `visit` with each point within `limit`, a squared distance.
    #[inline(always)]
    pub fn search<S: Simd>(&self, simd: S, area: &Area, limit: &mut f32, visit: Visit<'_>) {
        self.scan(
            simd,
            area,
            limit,
            #[inline(always)]
            |first, lanes, distances, limit| {
                ones(lanes).all(|lane| {
                    distances[lane] > *limit
                        || visit(self.points.get(first + lane), distances[lane], limit)
                            == Ties::Wanted
                        || !self.is_pile
                }) && *limit >= area.floor
            },
        );
    }

    /// Shows `visit` each block of points that may have some in the area: its first index, a bit
    /// for each that is, and their squared distances. Returns false as soon as `visit` does.
    #[inline(always)]
    pub fn scan<S: Simd>(
        &self,
        simd: S,
        area: &Area,
        limit: &mut f32,
        mut visit: impl FnMut(usize, u64, f32x16<S>, &mut f32) -> bool,
    ) -> bool {
        let load = |point: Vec3| f32x4::load_array(simd, padded(point));
        let (center, reach) = (load(area.center), (reach(*limit) + self.slop) * 1.000_001);
        let (least, most) = (load(area.within.min) - self.slop, load(area.within.max) + self.slop);
        let low = self.cells.lines_of(simd, (center - reach).max(least).max(f32::MIN));
        let high = self.cells.lines_of(simd, (center + reach).min(most).min(f32::MAX));
        for z in low[2]..high[2] + 1 {
            for y in low[1]..high[1] + 1 {
                let (mut first, end) = self.run(low[0], high[0], y, z);
                while first < end {
                    let distances = self.distances(simd, first, center);
                    let in_run = !(u64::MAX << (end - first).min(LANES));
                    let is_wanted = distances.simd_le(*limit) & distances.simd_ge(area.floor);
                    if !visit(first, is_wanted.to_bitmask() & in_run, distances, limit) {
                        return false;
                    }
                    first += LANES;
                }
            }
        }
        true
    }

    /// The points of neighbouring cells along the first axis.
    #[inline(always)]
    pub fn run(&self, first_x: i32, last_x: i32, y: i32, z: i32) -> (usize, usize) {
        let start = |x| self.starts[self.cells.cell(x, y, z)] as usize;
        (start(first_x), start(last_x + 1))
    }

    /// The squared distances of the points from `first` on, summed as `(x + y) + z`.
    #[inline(always)]
    fn distances<S: Simd>(&self, simd: S, first: usize, center: f32x4<S>) -> f32x16<S> {
        let [x, y, z] = self.offsets(simd, first, [center[0], center[1], center[2]]);
        (x * x + y * y) + z * z
    }

    /// The coordinates of the points from `first` on, less those of `origin`.
    #[inline(always)]
    pub fn offsets<S: Simd>(&self, simd: S, first: usize, origin: [f32; 3]) -> [f32x16<S>; 3] {
        let [xs, ys, zs] = &self.points.axes;
        // On flat ground, the first few heights stand for all, and stay in cache.
        let [y_first, z_first] = self.varies.map(|mask| first & mask);
        [
            f32x16::from_slice(simd, &xs[first..first + LANES]) - origin[0],
            f32x16::from_slice(simd, &ys[y_first..y_first + LANES]) - origin[1],
            f32x16::from_slice(simd, &zs[z_first..z_first + LANES]) - origin[2],
        ]
    }

    fn note_flat_axes(&mut self, bounds: Bounds) -> Bounds {
        let varies = |axis| self.points.len() < LANES || bounds.min[axis] != bounds.max[axis];
        self.varies = [1, 2].map(|axis| if varies(axis) { usize::MAX } else { 0 });
        bounds
    }
}

/// The nearest of the points that a probe saw.
pub struct Probe {
    /// Squared, and infinite if it saw none.
    pub distance: f32,
    pub index: u32,
    pub is_tied: bool,
}

/// Up to two cells along each axis.
#[derive(Clone, Copy, Default)]
pub struct Block {
    first: u32,
    /// The cells in a run; then the step to the run along each other axis, or 0 if there is none.
    steps: [u32; 3],
}

fn gather(places: &[Place], positions: Lookup<'_, Position>, [xs, ys, zs]: [&mut [f32]; 3]) {
    for (((&place, x), y), z) in places.iter().zip(xs).zip(ys).zip(zs) {
        (*x, *y, *z) = positions.at(place).expect("the places have been checked").0.into();
    }
}
