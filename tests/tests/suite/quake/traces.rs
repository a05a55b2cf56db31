//! Points, lines and hulls.

use nextthink::glam::DVec3;
use nextthink::prelude::*;
use nextthink::space::{Contents, Hull, Impact, Leaf, Level, QuakeLevel};

use super::draft::{Draft, EMPTY, NO_ROW, SOLID, VERSIONS, WATER, at, corridors, leaf};
use crate::support::{Rng, seeds};

const MARGIN: f32 = QuakeLevel::MARGIN;

fn enters(fraction: f32, normal: Vec3) -> Option<Impact> {
    Some(Impact::Enters { fraction, normal })
}

#[test]
fn points_have_leaves_and_contents() {
    for level in corridors() {
        for (x, number, contents) in [
            (-1.0, 0, Contents::Solid),
            (0.0, 1, Contents::Empty),
            (100.0, 2, Contents::Water),
            (400.0, 4, Contents::Sky),
            (f32::NAN, 0, Contents::Solid),
        ] {
            let point = at(x, 0.0);
            assert_eq!((level.leaf_at(point), level.contents_at(point)), (Leaf(number), contents));
            assert_eq!(level.cluster_at(point), Leaf(number).cluster());
        }
    }
}

#[test]
fn touching_solid_is_not_being_in_it() {
    for level in corridors() {
        for (start, end, expected) in [
            (at(144.0, 9.0), at(656.0, 9.0), enters((256.0 - MARGIN) / 512.0, Vec3::NEG_X)),
            (at(200.0, 8.0), at(200.0, -8.0), enters((8.0 - MARGIN) / 16.0, Vec3::Z)),
            // Through the water and the sky, from wall to wall along the floor.
            (at(0.0, 0.0), at(400.0, 0.0), None),
            (at(400.0, 0.0), at(0.0, 0.0), None),
            (at(400.0, 0.0), at(400.0, 50.0), None),
            (at(400.0, 5.0), at(400.0, 5.0), None),
            (at(400.0, 5.0), at(401.0, 5.0), enters(0.0, Vec3::NEG_X)),
            (at(0.0, 5.0), at(-1.0, 5.0), enters(0.0, Vec3::X)),
            (at(400.0, 4.0), at(400.0, -4.0), enters((4.0 - MARGIN) / 8.0, Vec3::Z)),
            (at(-1.0, 5.0), at(50.0, 5.0), Some(Impact::Inside)),
            (at(-1.0, 0.0), at(-1.0, 0.0), Some(Impact::Inside)),
            (at(50.0, 5.0), at(f32::MAX, 5.0), enters((350.0 - MARGIN) / f32::MAX, Vec3::NEG_X)),
            (at(50.0, 5.0), at(f32::NAN, 5.0), None),
        ] {
            assert_eq!(level.trace(start, end, &Shape::POINT), expected, "{start} to {end}");
        }
    }
}

#[test]
fn nothing_slips_between_solids_that_meet_at_an_edge() {
    let mut draft = Draft::corridor();
    draft.nodes = vec![[0, 1, 2], [1, leaf(1), leaf(0)], [1, leaf(0), leaf(2)]];
    let level = draft.load(VERSIONS[0]).unwrap();
    let (above, below) = (at(3.0, 7.0), at(-6.0, -14.0));
    assert!(!level.line_of_sight(above, below) && !level.line_of_sight(below, above));
    assert!(level.line_of_sight(above, Vec3::ZERO) && level.line_of_sight(Vec3::ZERO, below));
}

#[test]
fn a_shape_is_swept_as_the_hull_for_its_width() {
    for level in corridors() {
        for (shape, size) in [
            (Shape::POINT, Vec3::ZERO),
            (Shape::Sphere { radius: 1.0 }, Vec3::ZERO),
            (Shape::Sphere { radius: 1.5 }, Vec3::new(32.0, 32.0, 56.0)),
            (Hull::Player.shape(), Vec3::new(32.0, 32.0, 56.0)),
            (Shape::cuboid(Vec3::new(32.0, 32.0, 100.0)), Vec3::new(32.0, 32.0, 56.0)),
            (Shape::cuboid(Vec3::new(2.0, 33.0, 2.0)), Vec3::new(64.0, 64.0, 88.0)),
            (Hull::Large.shape(), Vec3::new(64.0, 64.0, 88.0)),
            (Shape::Sphere { radius: 60.0 }, Vec3::new(64.0, 64.0, 88.0)),
        ] {
            let min = shape.bounds()[0];
            assert_eq!(level.swept_as(&shape), Shape::Box { min, max: min + size });
            let gaps = [
                (Vec3::X, 200.0 + min.x),
                (Vec3::NEG_X, 200.0 - min.x - size.x),
                (Vec3::Z, 100.0 + min.z),
            ];
            for (normal, gap) in gaps {
                let impact =
                    level.trace(at(200.0, 100.0), at(200.0, 100.0) - normal * 256.0, &shape);
                assert_eq!(impact, enters((gap - MARGIN) / 256.0, normal), "{shape:?}");
            }
        }
    }
}

#[test]
fn a_map_without_clip_hulls_sweeps_points() {
    let level = Draft { clip_nodes: Vec::new(), ..Draft::corridor() }.load(VERSIONS[0]).unwrap();
    let player = Hull::Player.shape();
    assert_eq!(level.swept_as(&player).bounds(), [Vec3::ZERO; 2]);
    assert_eq!(
        level.trace(at(9.0, 1.0), at(9.0, -1.0), &player),
        enters((1.0 - MARGIN) / 2.0, Vec3::Z)
    );
}

fn random_point(rng: &mut Rng) -> Vec3 {
    // Round coordinates put points on planes, and make lines parallel to them.
    Vec3::from_array([(); 3].map(|()| match rng.below(3) {
        0 => rng.signed() * 100.0,
        _ => rng.below(9) as f32 * 25.0 - 100.0,
    }))
}

/// Adds a random tree to `draft`, whose planes all differ, and gives the link to it.
fn grow(
    draft: &mut Draft,
    rng: &mut Rng,
    is_clip: bool,
    depth: usize,
    above: &[(Vec3, f32)],
) -> i32 {
    let slanted = Vec3::new(rng.signed(), rng.signed(), rng.signed()).normalize();
    let normal = rng.pick(&[Vec3::X, Vec3::Y, Vec3::Z, slanted]);
    let plane = (normal, random_point(rng).x);
    if depth == 0 || above.contains(&plane) {
        let contents = rng.pick(&[SOLID, EMPTY, EMPTY, WATER]);
        draft.leaves.push([contents, NO_ROW]);
        return if is_clip { contents } else { leaf(draft.leaves.len() as i32 - 1) };
    }
    let above = [above, &[plane]].concat();
    let [front, back] = [(); 2].map(|()| grow(draft, rng, is_clip, depth - 1, &above));
    draft.planes.push(plane);
    let nodes = if is_clip { &mut draft.clip_nodes } else { &mut draft.nodes };
    nodes.push([draft.planes.len() as i32 - 1, front, back]);
    nodes.len() as i32 - 1
}

/// Whether there is solid, and whether there is open space, within `slack` of a point.
fn probe(draft: &Draft, hull: Hull, link: i32, point: DVec3, slack: f64) -> [bool; 2] {
    if link < 0 {
        let contents =
            if hull == Hull::Point { draft.leaves[leaf(link) as usize][0] } else { link };
        return [contents == SOLID, contents != SOLID];
    }
    let nodes = if hull == Hull::Point { &draft.nodes } else { &draft.clip_nodes };
    let [plane, front, back] = nodes[link as usize];
    let (normal, distance) = draft.planes[plane as usize];
    let height = normal.as_dvec3().dot(point) - f64::from(distance);
    let [front, back] =
        [(front, height >= -slack), (back, height <= slack)].map(|(link, is_near)| {
            if is_near { probe(draft, hull, link, point, slack) } else { [false; 2] }
        });
    [front[0] || back[0], front[1] || back[1]]
}

#[test]
fn traces_agree_with_samples_along_the_line() {
    let mut outcomes = [0; 3];
    for seed in seeds(60) {
        let (mut rng, mut draft) =
            (Rng(seed), Draft { leaves: vec![[SOLID, NO_ROW]], ..Draft::default() });
        draft.roots =
            [false, true, true].map(|is_clip| grow(&mut draft, &mut rng, is_clip, 6, &[]));
        let level = draft.load(rng.pick(&VERSIONS)).unwrap();
        for _ in 0..150 {
            let hull = rng.pick(&[Hull::Point, Hull::Player, Hull::Large]);
            let (start, other) = (random_point(&mut rng), random_point(&mut rng));
            let end = rng.pick(&[
                other,
                other,
                other,
                start,
                start.with_x(other.x),
                other.with_z(start.z),
            ]);
            let impact = level.trace(start, end, &hull.shape());
            let case = format!("seed {seed}: {hull:?} from {start} to {end}: {impact:?}");
            let point = |t: f64| start.as_dvec3() + (end.as_dvec3() - start.as_dvec3()) * t;
            let near = |point, slack| probe(&draft, hull, draft.roots[hull as usize], point, slack);
            let [is_solid, is_open] = near(point(0.0), 0.0);

            let (outcome, clear) = match impact {
                None => (0, 1.0),
                Some(Impact::Inside) => (1, -1.0),
                Some(Impact::Enters { fraction, normal }) => {
                    let descent = f64::from((start - end).dot(normal));
                    assert!(descent > 0.0 && normal.is_normalized(), "{case}");
                    // The surface is a margin further on, unless the line starts nearer than that.
                    let surface = point(f64::from(fraction) + f64::from(MARGIN) / descent);
                    let (spot, slack) =
                        if fraction > 0.0 { (surface, 0.01) } else { (point(0.0), 1.0) };
                    assert_eq!(near(spot, slack), [true; 2], "{case}");
                    (2, f64::from(fraction))
                }
            };
            outcomes[outcome] += 1;
            assert!(if clear < 0.0 { is_solid } else { is_open }, "{case}");
            for t in (0..=200).map(|step| f64::from(step) / 200.0).take_while(|&t| t <= clear) {
                assert!(near(point(t), 1e-6)[1], "{case}: solid at {t}");
            }
            if hull == Hull::Point {
                assert_eq!(level.contents_at(start) == Contents::Solid, clear < 0.0, "{case}");
            }
        }
    }
    assert!(
        outcomes.iter().all(|&count| count > outcomes.iter().sum::<u32>() / 10),
        "{outcomes:?}"
    );
}
