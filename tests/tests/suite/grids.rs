//! Tile grids as levels.

use nextthink::glam::{IVec2, UVec2};
use nextthink::prelude::*;
use nextthink::space::{Cluster, ClusterSet, Impact, Level, Terrain, TileGrid};

use crate::support::*;
use crate::trace::{any_shape, gap};

/// Scattered walls and long thin ones.
fn any_grid(rng: &mut Rng) -> TileGrid {
    let size = UVec2::new(rng.pick(&[1, 9, 40, 300]), rng.pick(&[2, 37, 70]));
    let (scatter, period) = (rng.pick(&[3, 12, 1000]), rng.pick(&[5, 13, 1000]));
    let tile = |index: u32| match (
        index % size.x % period == 3 || index / size.x % period == 3,
        rng.below(scatter),
    ) {
        (true, _) if rng.below(6) > 0 => Terrain::Wall,
        (_, 0) => Terrain::Wall,
        (_, 1) => Terrain::Water,
        _ => Terrain::Open,
    };
    TileGrid::new(size, (0..size.element_product()).map(tile).collect::<Vec<_>>()).unwrap()
}

/// Often on an edge or a corner of a tile.
fn any_point(grid: &TileGrid, rng: &mut Rng) -> Vec3 {
    let mut along = |side: u32| {
        rng.below(side as usize) as f32 + [0.0, 0.5, 0.999, rng.signed().abs()][rng.below(4)]
    };
    Vec3::new(along(grid.size().x), along(grid.size().y), 3.0)
}

fn members(set: ClusterSet<'_>) -> Vec<Cluster> {
    (0..4096).map(Cluster).filter(|&it| set.contains(it)).collect()
}

fn copy_of(grid: &TileGrid) -> TileGrid {
    let size = grid.size().as_ivec2();
    let tiles = (0..size.y).flat_map(|y| (0..size.x).map(move |x| grid.terrain(IVec2::new(x, y))));
    TileGrid::new(grid.size(), tiles.collect::<Vec<_>>()).unwrap()
}

#[test]
fn the_visible_set_never_hides_a_clear_line_and_does_hide_most_others() {
    let (mut clear, mut blocked, mut hidden) = (0, 0, 0);
    for seed in seeds(40) {
        let rng = &mut Rng(seed);
        let grid = any_grid(rng);
        for _ in 0..6000 {
            let a = any_point(&grid, rng);
            let b = any_point(&grid, rng);
            let b = [b, b.with_x(a.x), b.with_y(a.y), a.lerp(b, 0.25)][rng.below(4)];
            let Some(from) = grid.cluster_at(a) else { continue };
            let is_visible = grid.any_cluster_in(b, b, &mut |it| grid.pvs(from).contains(it));
            if grid.line_of_sight(a, b) {
                assert!(is_visible, "seed {seed}, from {a} to {b}");
                clear += 1;
            } else {
                (blocked, hidden) = (blocked + 1, hidden + u32::from(!is_visible));
            }
        }
    }
    assert!(clear > 10_000 && hidden > blocked / 3, "{clear} clear; {hidden} of {blocked} hidden");
}

#[test]
fn hearing_is_sight_twice_and_both_follow_changing_tiles() {
    for seed in seeds(12) {
        let rng = &mut Rng(seed);
        let mut grid = any_grid(rng);
        let watched: Vec<_> =
            (0..6).filter_map(|_| grid.cluster_at(any_point(&grid, rng))).collect();
        for _ in 0..25 {
            let tile = grid.tile_at(any_point(&grid, rng)).unwrap();
            grid.set_terrain(tile, rng.pick(&[Terrain::Open, Terrain::Wall])).unwrap();
            let fresh = copy_of(&grid);
            for &from in &watched {
                assert_eq!(members(grid.pvs(from)), members(fresh.pvs(from)), "seed {seed}");
                assert_eq!(members(grid.phs(from)), members(fresh.phs(from)), "seed {seed}");
            }
        }
        for &from in &watched {
            let mut twice =
                sorted(members(grid.pvs(from)).into_iter().flat_map(|it| members(grid.pvs(it))));
            twice.dedup();
            assert_eq!(members(grid.phs(from)), twice, "seed {seed}");
        }
    }
}

#[test]
fn traces_equal_brute_force() {
    const WALL: Shape =
        Shape::Box { min: Vec3::new(0.0, 0.0, -99.0), max: Vec3::new(1.0, 1.0, 99.0) };
    for seed in seeds(30) {
        let rng = &mut Rng(seed);
        let grid = any_grid(rng);
        for _ in 0..40 {
            let (start, by) =
                (any_point(&grid, rng), Vec3::new(rng.signed(), rng.signed(), 0.5) * 9.0);
            let end =
                start + [by, by.round(), by * Vec3::X, by * Vec3::Y, Vec3::ZERO][rng.below(5)];
            let shape = if rng.below(2) == 0 { Shape::POINT } else { any_shape(rng, 0.7) };
            let (impact, context) = (
                grid.trace(start, end, &shape),
                format!("seed {seed}, {shape:?} from {start} to {end}"),
            );
            let gap_at = |fraction: f32| {
                let at = start.as_dvec3().lerp(end.as_dvec3(), fraction.into());
                let around = (0..25)
                    .map(|it| at.truncate().floor().as_ivec2() + IVec2::new(it % 5, it / 5) - 2);
                let walls = around.filter(|&tile| grid.terrain(tile) == Terrain::Wall);
                walls
                    .map(|tile| gap(&shape, at - tile.as_dvec2().extend(0.0), &WALL))
                    .fold(1.0, f64::min)
            };
            let stop = match impact {
                Some(Impact::Inside) => {
                    assert!(gap_at(0.0) < 1e-5, "{context}");
                    continue;
                }
                Some(Impact::Enters { fraction, normal }) => {
                    assert!(
                        gap_at(fraction).abs() < 1e-5 && normal.dot(end - start) < 0.0,
                        "{context}: {impact:?}"
                    );
                    fraction
                }
                None => 1.0,
            };
            assert!(
                (0..=40).all(|step| gap_at(stop * step as f32 / 40.0) > -1e-5),
                "{context}: {impact:?}"
            );
        }
    }
}

#[test]
fn nothing_slips_along_a_seam_or_between_corners_or_off_the_edge() {
    use Terrain::{Open, Wall};
    let grid =
        TileGrid::new(UVec2::new(3, 3), [Open, Wall, Open, Open, Wall, Open, Wall, Open, Open])
            .unwrap();
    let trace = |[x, y]: [f32; 2], [to_x, to_y]: [f32; 2]| {
        grid.trace(Vec3::new(x, y, 0.0), Vec3::new(to_x, to_y, 0.0), &Shape::POINT)
    };
    let from_the_left = Some(Impact::Enters { fraction: 0.25, normal: -Vec3::X });
    assert_eq!(trace([0.5, 1.0], [2.5, 1.0]), from_the_left);
    assert_eq!(trace([0.5, 0.5], [2.5, 2.5]), from_the_left);
    assert_eq!(trace([0.5, 1.5], [2.5, -0.5]), from_the_left);
    assert_eq!(trace([2.5, 0.5], [4.5, 0.5]), from_the_left);
    assert!(matches!(trace([0.5, 1.5], [1.5, 2.5]), Some(Impact::Enters { fraction: 0.5, .. })));
    assert!(matches!(
        trace([2.5, 0.5], [2.5, f32::MAX]),
        Some(Impact::Enters { normal: Vec3::NEG_Y, .. })
    ));
    assert_eq!(
        [trace([-1e30, 0.0], [0.5, 0.5]), trace([1.5, 0.5], [1.5, 0.5])],
        [Some(Impact::Inside); 2]
    );
}

#[test]
fn a_door_is_part_of_the_state() {
    const DOOR: IVec2 = IVec2::new(16, 0);
    fn swing(world: &mut World, step: &Step) {
        let terrain = if step.tick.0 % 2 == 1 { Terrain::Wall } else { Terrain::Open };
        world.resource_mut::<TileGrid>().unwrap().set_terrain(DOOR, terrain).unwrap();
    }
    let mut world = World::new();
    world.insert_resource(TileGrid::new(UVec2::new(32, 1), [Terrain::Open; 32]).unwrap());
    let (eye, behind) = (Vec3::splat(0.5), Vec3::new(30.5, 0.5, 0.5));
    world.spawn((Position(behind), Layer(0)));
    let mut sim = inline().world(world).exclusive(swing).rollback(2).build().unwrap();
    let sees = |world: &Snapshot| {
        let find = world.find(eye, 99.0);
        [
            find.in_pvs_of(eye).count() == 1,
            find.in_sight_of(eye).count() == 1,
            !world.trace(eye, behind).any(),
        ]
    };
    let open = sim.snapshot().clone();
    assert_eq!(sees(&open), [true; 3]);
    run(&mut sim, 1);
    assert_eq!((sees(sim.snapshot()), sees(&open)), ([false; 3], [true; 3]));

    let mut file = Vec::new();
    sim.snapshot().save(&mut file).unwrap();
    assert_eq!(sees(inline().load(file.as_slice()).unwrap().snapshot()), [false; 3]);
    sim.rollback(Tick(0)).unwrap();
    assert_eq!(sees(sim.snapshot()), [true; 3]);
    let outside =
        sim.world_mut().resource_mut::<TileGrid>().unwrap().set_terrain(-DOOR, Terrain::Open);
    assert_mentions(outside.unwrap_err(), &["[-16, 0]", "outside"]);
}
