//! The floor plan of a Quake level, with y up the page.
//!
//! Floors that soldiers can reach are bright, and brighter the higher they are. Other floors are dim.
//! Where storeys overlap, the highest shows.

use std::collections::{BTreeSet, HashMap};

use nextthink::glam::{IVec2, Vec2};
use nextthink::prelude::*;
use nextthink::space::{Contents, Impact, Level, QuakeLevel};

use super::canvas::{BACKGROUND, Canvas, Colour, FLOOR, WATER};
use crate::skirmish::quake::{CELL, Ground};

pub const SOLDIER_WIDTH: f32 = 32.0;
const MOST_PIXELS_A_SIDE: f32 = 1400.0;
/// How much is shown around the ground, in units.
const BORDER: f32 = 192.0;
/// How far below a soldier's position its floor may be, on stairs.
const LEGS: f32 = 64.0;
/// A difference in height that is drawn as an edge.
const LEDGE: f32 = 7.0;
/// How finely the level's height is searched for other floors.
const HALVINGS: u32 = 6;

const LOW_FLOOR: Colour = Colour::new(150.0, 143.0, 130.0);
const SLIME: Colour = Colour::new(128.0, 168.0, 84.0);
const LAVA: Colour = Colour::new(232.0, 160.0, 48.0);

#[derive(Clone, Copy)]
struct Floor {
    height: f32,
    /// What is just above it.
    contents: Contents,
    is_reachable: bool,
}

pub fn draw(level: &QuakeLevel, ground: &Ground) -> Canvas {
    let spots = ground.spots().iter().copied();
    let [min, max] =
        [Vec3::min, Vec3::max].map(|pick| spots.clone().reduce(pick).unwrap_or_default());
    let [left_bottom, right_top] = [min.truncate() - BORDER, max.truncate() + BORDER];
    let scale = (MOST_PIXELS_A_SIDE / (right_top - left_bottom).max_element()).min(1.0);
    let mut canvas =
        Canvas::new(left_bottom.with_y(right_top.y), right_top.with_y(left_bottom.y), scale);

    let heights = heights(ground);
    let floors = Vec::from_iter(canvas.points().map(|point| {
        let mut above = heights.get(&cell(point)).into_iter().flatten().rev();
        let reachable = above.find_map(|&z| floor_below(level, point.extend(z as f32), LEGS));
        let reachable = reachable.map(|floor| Floor { is_reachable: true, ..floor });
        reachable.or_else(|| highest_floor(level, point))
    }));
    let width = canvas.size().x as usize;
    canvas.fill(floors.iter().enumerate().map(|(index, floor)| {
        let Some(floor) = floor else { return BACKGROUND };
        let beside = [index + 1, index + width].map(|index| floors.get(index).copied().flatten());
        let is_edge = beside.iter().flatten().any(|it| (it.height - floor.height).abs() > LEDGE);
        colour(floor, [min.z - LEGS / 2.0, max.z - LEGS / 4.0], is_edge)
    }));
    canvas
}

fn colour(floor: &Floor, [lowest, highest]: [f32; 2], is_edge: bool) -> Colour {
    let rise = ((floor.height - lowest) / (highest - lowest)).clamp(0.0, 1.0);
    let stone = LOW_FLOOR.lerp(FLOOR, rise);
    let surface = match floor.contents {
        Contents::Water => stone.lerp(WATER, 0.8),
        Contents::Slime => stone.lerp(SLIME, 0.8),
        Contents::Lava => LAVA,
        _ => stone,
    };
    let light = if floor.is_reachable { 1.0 } else { 0.3 } * if is_edge { 0.65 } else { 1.0 };
    BACKGROUND.lerp(surface, light)
}

fn cell(point: Vec2) -> IVec2 {
    (point / CELL).floor().as_ivec2()
}

/// For each cell that a soldier's hull can come over, how high that soldier may be.
fn heights(ground: &Ground) -> HashMap<IVec2, BTreeSet<i32>> {
    let mut heights: HashMap<_, BTreeSet<_>> = HashMap::new();
    for spot in ground.spots() {
        for offset in (0..25).map(|n| IVec2::new(n % 5, n / 5) - 2) {
            heights.entry(cell(spot.truncate()) + offset).or_default().insert(spot.z as i32);
        }
    }
    heights
}

fn floor_below(level: &QuakeLevel, from: Vec3, depth: f32) -> Option<Floor> {
    let impact = level.trace(from, from - Vec3::Z * depth, &Shape::POINT)?;
    let Impact::Enters { fraction, .. } = impact else { return None };
    let height = from.z - depth * fraction;
    let contents = level.contents_at(from.with_z(height));
    (contents != Contents::Sky).then_some(Floor { height, contents, is_reachable: false })
}

fn highest_floor(level: &QuakeLevel, point: Vec2) -> Option<Floor> {
    let heights = level.bounds().map(|corner| corner.z);
    let top = highest_air(level, point, heights, HALVINGS)?;
    floor_below(level, point.extend(top), top - heights[0] + LEGS)
}

/// Halves the column between two heights, skipping the parts that are all solid.
fn highest_air(level: &QuakeLevel, point: Vec2, span: [f32; 2], halvings: u32) -> Option<f32> {
    let ([bottom, top], middle) = (span, span[0].midpoint(span[1]));
    let is_air = |z| !matches!(level.contents_at(point.extend(z)), Contents::Solid | Contents::Sky);
    if is_air(top) {
        return Some(top);
    }
    let is_worth_halving = halvings > 0
        && level.any_cluster_in(point.extend(bottom), point.extend(top), &mut |_| true);
    let halves = is_worth_halving.then_some([[middle, top], [bottom, middle]])?;
    halves.into_iter().find_map(|half| highest_air(level, point, half, halvings - 1))
}
