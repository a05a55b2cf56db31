//! How a soldier's hull moves over the floor of a Quake level.

use nextthink::glam::Vec2;
use nextthink::prelude::*;
use nextthink::space::{Contents, Hull, Impact, Level, QuakeLevel};

pub const BODY: Shape = Hull::Player.shape();
/// The highest stair, up or down.
const STAIR: f32 = 18.0;
/// Floors whose normal points up less than this are too steep.
const LEAST_LEVEL: f32 = 0.7;
/// From a soldier's position to just above its soles.
const TO_FEET: Vec3 = Vec3::new(0.0, 0.0, -23.0);
const LONGEST_FALL: f32 = 4096.0;

pub enum Stride {
    To(Vec3),
    /// The way is clear to this point, which has no floor within a stair's height.
    OverLedge(Vec3),
    Blocked,
}

/// Tries to walk by `offset`, up or down a stair if need be.
pub fn stride(level: &QuakeLevel, from: Vec3, offset: Vec2) -> Stride {
    let across = |from: Vec3| {
        let to = from + offset.extend(0.0);
        level.trace(from, to, &BODY).is_none().then_some(to)
    };
    let Some(ahead) = across(from).or_else(|| across(raised(level, from))) else {
        return Stride::Blocked;
    };
    let below = ahead.with_z(from.z - STAIR);
    match level.trace(ahead, below, &BODY) {
        Some(impact) => footing(level, ahead, below, impact).map_or(Stride::Blocked, Stride::To),
        None => Stride::OverLedge(below),
    }
}

/// Where a soldier that is dropped at `from` comes to stand, if it can.
pub fn landing(level: &QuakeLevel, from: Vec3) -> Option<Vec3> {
    let below = from - Vec3::Z * LONGEST_FALL;
    footing(level, from, below, level.trace(from, below, &BODY)?)
}

fn raised(level: &QuakeLevel, from: Vec3) -> Vec3 {
    let above = from + Vec3::Z * STAIR;
    match level.trace(from, above, &BODY) {
        Some(Impact::Enters { fraction, .. }) => from.with_z(from.z + STAIR * fraction),
        Some(Impact::Inside) => from,
        None => above,
    }
}

fn footing(level: &QuakeLevel, above: Vec3, below: Vec3, impact: Impact) -> Option<Vec3> {
    let Impact::Enters { fraction, normal } = impact else { return None };
    let spot = above.with_z(above.z + (below.z - above.z) * fraction);
    let is_deadly = matches!(level.contents_at(spot + TO_FEET), Contents::Lava | Contents::Sky);
    let [min, max] = level.bounds();
    let is_inside = spot.cmpge(min).all() && spot.cmple(max).all();
    (normal.z >= LEAST_LEVEL && is_inside && !is_deadly).then_some(spot)
}
