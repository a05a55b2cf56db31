//! Shapes and the level.

use std::mem::MaybeUninit;

use nextthink::Think;
use nextthink::glam::{IVec2, UVec2, Vec3};
use nextthink::space::{Shape, Terrain, TileGrid};

use crate::call::{command, nt_call};
use crate::raw;
use crate::sim::nt_sim;
use crate::snapshot::nt_snapshot;
use crate::status::{Error, Result, nt_status};
use crate::types::{self, Types, not_one_of, nt_entity};

/// A point or direction.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct nt_vec3 {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

impl From<nt_vec3> for Vec3 {
    #[inline]
    fn from(nt_vec3 { x, y, z }: nt_vec3) -> Self {
        Self::new(x, y, z)
    }
}

impl From<Vec3> for nt_vec3 {
    #[inline]
    fn from(Vec3 { x, y, z }: Vec3) -> Self {
        Self { x, y, z }
    }
}

/// Which members of a shape count.
pub type nt_shape_kind = u32;
/// A ball of `radius`.
pub const NT_SPHERE: nt_shape_kind = 0;
/// A box along the axes, from its lowest corner `a` to its highest `b`.
pub const NT_BOX: nt_shape_kind = 1;
/// All that is within `radius` of the line from `a` to `b`.
pub const NT_CAPSULE: nt_shape_kind = 2;

/// The room that something takes up, relative to its position. All zero is a point.
#[repr(C)]
pub struct nt_shape {
    pub kind: nt_shape_kind,
    pub radius: f32,
    pub a: nt_vec3,
    pub b: nt_vec3,
}

impl nt_shape {
    #[inline]
    pub(crate) fn check(&self) -> Result<Shape> {
        let (radius, a, b): (_, Vec3, Vec3) = (self.radius, self.a.into(), self.b.into());
        let (is_round, has_ends) =
            ((0.0..f32::INFINITY).contains(&radius), a.is_finite() && b.is_finite());
        match self.kind {
            NT_SPHERE if is_round => Ok(Shape::Sphere { radius }),
            NT_BOX if has_ends && a.cmple(b).all() => Ok(Shape::Box { min: a, max: b }),
            NT_CAPSULE if is_round && has_ends => Ok(Shape::Capsule { a, b, radius }),
            NT_SPHERE..=NT_CAPSULE => {
                Err(nt_status::NT_INVALID.because("the shape is inside out, or not finite"))
            }
            other => Err(not_one_of("nt_shape_kind", other)),
        }
    }
}

/// What fills a tile.
pub type nt_terrain = u8;
/// Ground.
pub const NT_OPEN: nt_terrain = 0;
/// Blocks walking, but not sight or traces.
pub const NT_WATER: nt_terrain = 1;
/// Blocks everything.
pub const NT_WALL: nt_terrain = 2;

fn check_terrain(terrain: nt_terrain) -> Result<Terrain> {
    match terrain {
        NT_OPEN => Ok(Terrain::Open),
        NT_WATER => Ok(Terrain::Water),
        NT_WALL => Ok(Terrain::Wall),
        other => Err(not_one_of("nt_terrain", other.into())),
    }
}

/// Lets traces hit an entity that has a position and a layer. A null `shape` takes its shape away.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_sim_set_shape(
    sim: *mut nt_sim,
    entity: nt_entity,
    shape: Option<&nt_shape>,
) -> nt_status {
    let body = |sim: &nt_sim| {
        let (shape, target) = (shape.map(nt_shape::check).transpose()?, types::entity(entity)?);
        let mut sim = sim.lock()?;
        match shape {
            Some(shape) => sim.world_mut().insert(target, shape)?,
            None if sim.world().contains(target) => _ = sim.world_mut().remove::<Shape>(target),
            None => return Err(Error::gone(entity)),
        }
        Ok(())
    };
    // SAFETY: the header's contract.
    unsafe { nt_sim::call(sim, body) }
}

/// `nt_sim_set_shape`, as a command.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_set_shape(
    call: Option<&nt_call<'_>>,
    row: usize,
    entity: nt_entity,
    shape: Option<&nt_shape>,
) -> nt_status {
    let body = |cx: &mut Think<'_>, _: &Types| {
        match (shape.map(nt_shape::check).transpose()?, types::entity(entity)?) {
            (Some(shape), entity) => cx.insert(entity, shape),
            (None, entity) => cx.remove::<Shape>(entity),
        }
        Ok(())
    };
    // SAFETY: the header's contract.
    unsafe { command(call, row, body) }
}

/// Makes the level a grid of unit tiles in the x/y plane, given row by row from y = 0. A side has up
/// to 16,384 tiles, and all outside is wall. Without a grid, space is open.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_sim_set_grid(
    sim: *mut nt_sim,
    width: u32,
    height: u32,
    tiles: *const nt_terrain,
    tile_count: usize,
) -> nt_status {
    // SAFETY: the header's contract.
    unsafe {
        nt_sim::call(sim, |sim| {
            if u64::from(width) * u64::from(height) != tile_count as u64 {
                let reason =
                    format_args!("a grid of {width} x {height} cannot have {tile_count} tiles");
                return Err(nt_status::NT_WRONG_SIZE.because(reason));
            }
            let is_too_large = width.max(height) > TileGrid::MAX_SIDE;
            let tiles = raw::array(tiles, if is_too_large { 0 } else { tile_count }, "tiles")?;
            let tiles = tiles.iter().map(|&it| check_terrain(it)).collect::<Result<Vec<_>>>()?;
            let grid = TileGrid::new(UVec2::new(width, height), tiles);
            let grid = grid.map_err(|error| nt_status::NT_INVALID.because(error))?;
            sim.lock()?.world_mut().insert_resource(grid);
            Ok(())
        })
    }
}

/// Changes one tile of the grid, as for a door.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nt_sim_set_tile(
    sim: *mut nt_sim,
    x: i32,
    y: i32,
    terrain: nt_terrain,
) -> nt_status {
    let body = |sim: &nt_sim| {
        let (terrain, mut sim) = (check_terrain(terrain)?, sim.lock()?);
        let grid = sim.world_mut().resource_mut::<TileGrid>();
        let grid =
            grid.ok_or_else(|| nt_status::NT_INVALID.because("the simulation has no grid"))?;
        grid.set_terrain(IVec2::new(x, y), terrain)
            .map_err(|error| nt_status::NT_INVALID.because(error))
    };
    // SAFETY: the header's contract.
    unsafe { nt_sim::call(sim, body) }
}

/// What fills the tile that holds a point.
#[unsafe(no_mangle)]
pub extern "C" fn nt_snapshot_terrain(
    snapshot: Option<&nt_snapshot<'_>>,
    point: nt_vec3,
    terrain: Option<&mut MaybeUninit<nt_terrain>>,
) -> nt_status {
    nt_snapshot::call(snapshot, |snapshot, _| {
        let in_grid = |grid: &TileGrid| {
            grid.tile_at(point.into()).map_or(Terrain::Wall, |it| grid.terrain(it))
        };
        raw::required(terrain, "terrain")?.write(
            match snapshot.resource().map_or(Terrain::Open, in_grid) {
                Terrain::Open => NT_OPEN,
                Terrain::Water => NT_WATER,
                Terrain::Wall => NT_WALL,
            },
        );
        Ok(())
    })
}
