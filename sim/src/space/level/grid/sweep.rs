//! Moves a shape through a grid, whose walls have no top or bottom.

use glam::{IVec2, Vec3};

use super::super::Impact;
use super::tiles::Tiles;
use crate::space::contact::{Contact, contact};
use crate::space::ray::{Ray, Stretch};
use crate::space::shape::Shape;

const WALL: Shape = Shape::Box { min: Vec3::new(0.0, 0.0, -1.0), max: Vec3::ONE };

/// Moves something of no width off the seam between two walls, into the tile that owns the seam.
const NUDGE: f64 = 1e-9;

pub fn trace(tiles: &Tiles, start: Vec3, end: Vec3, shape: &Shape) -> Option<Impact> {
    let (shape, mut ray) = (flattened(shape), Ray::between(start.with_z(0.0), end.with_z(0.0)));
    let [min, max] = shape.bounds().map(|it| it.as_dvec3());
    for axis in 0..2 {
        if min[axis] == max[axis] && ray.span[axis] == 0.0 {
            ray.start[axis] += NUDGE;
        }
        if ray.start[axis] + min[axis] < 0.0
            || ray.start[axis] + max[axis] > tiles.size[axis].into()
        {
            return Some(Impact::Inside);
        }
    }
    // The lines of tiles that the shape may touch during a stretch, with the walls around the grid.
    let lines = |axis: usize, stretch: Stretch| {
        let [a, b] = [stretch.from, stretch.to].map(|it| ray.at(it)[axis]);
        let reach = [a.min(b) + min[axis] - NUDGE, a.max(b) + max[axis] + NUDGE];
        reach.map(|it| (it.floor() as i32).clamp(-1, tiles.size[axis] as i32))
    };

    let major = usize::from(ray.span.y.abs() > ray.span.x.abs());
    let ([low, high], course) =
        (lines(major, Stretch::WHOLE), (ray.start[major], ray.span[major].recip()));
    let mut first = None;
    for line in
        (0..=high - low).map(|step| if ray.span[major] < 0.0 { high - step } else { low + step })
    {
        let (near, far) =
            (f64::from(line) - max[major] - NUDGE, f64::from(line + 1) - min[major] + NUDGE);
        let stretch = Stretch::WHOLE.clip(course, near, far);
        if first.is_some_and(|(fraction, _)| stretch.from > fraction) {
            break;
        }
        let ([low, high], mut tile) = (lines(1 - major, stretch), IVec2::splat(line));
        for across in low..=high {
            tile[1 - major] = across;
            if !tiles.is_wall(tile) {
                continue;
            }
            match contact(&ray, &shape, (tile.as_vec2().extend(0.0), &WALL)) {
                Some(Contact::Inside) => return Some(Impact::Inside),
                Some(Contact::Enters(fraction, normal)) => {
                    // At a seam, a face that another wall covers ties with the real one.
                    let is_covered = tiles
                        .is_wall(tile + normal.truncate().normalize_or_zero().round().as_ivec2());
                    if first.is_none_or(|(earliest, _)| {
                        fraction < earliest || fraction == earliest && !is_covered
                    }) {
                        first = Some((fraction, normal));
                    }
                }
                None => {}
            }
        }
    }
    first.map(|(fraction, normal)| Impact::Enters {
        fraction: fraction as f32,
        normal: normal.normalize_or_zero().as_vec3(),
    })
}

fn flattened(shape: &Shape) -> Shape {
    match *shape {
        Shape::Sphere { .. } => *shape,
        Shape::Box { min, max } => Shape::Box { min: min.with_z(0.0), max: max.with_z(0.0) },
        Shape::Capsule { a, b, radius } => {
            Shape::Capsule { a: a.with_z(0.0), b: b.with_z(0.0), radius }
        }
    }
}
