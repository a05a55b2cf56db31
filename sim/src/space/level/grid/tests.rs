use glam::{IVec2, UVec2, Vec3};

use super::Terrain::{Open, Wall, Water};
use super::{GridError, Terrain, TileGrid};
use crate::{Resource, StateHasher};

fn at(x: f32, y: f32) -> Vec3 {
    Vec3::new(x, y, 0.0)
}

fn square(tiles: [Terrain; 4]) -> TileGrid {
    TileGrid::new(UVec2::splat(2), tiles).unwrap()
}

/// A seeded linear congruential generator.
struct Draws(u64);

impl Draws {
    fn below(&mut self, bound: u32) -> u32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (((self.0 >> 32) * u64::from(bound)) >> 32) as u32
    }
}

/// Test points are whole multiples of this fraction of a tile.
const PARTS: i64 = 1 << 18;

/// Without walking the line: of the tiles from one end's to the other's, it touches those whose
/// corners are not all on one side of it.
fn touched([ax, ay]: [i64; 2], [bx, by]: [i64; 2]) -> Vec<IVec2> {
    let between = |a: i64, b: i64| a.min(b).div_euclid(PARTS)..=a.max(b).div_euclid(PARTS);
    let side =
        |x: i64, y: i64| ((bx - ax) * (y * PARTS - ay) - (by - ay) * (x * PARTS - ax)).signum();
    let tiles = between(ax, bx).flat_map(|x| between(ay, by).map(move |y| (x, y)));
    tiles
        .filter(|&(x, y)| {
            (side(x, y) + side(x + 1, y) + side(x, y + 1) + side(x + 1, y + 1)).abs() < 4
        })
        .map(|(x, y)| IVec2::new(x as i32, y as i32))
        .collect()
}

#[test]
fn lines_agree_with_brute_force_in_both_directions() {
    let mut outcomes = [0; 3];
    for seed in 0..200 {
        let mut draws = Draws(seed);
        let size = UVec2::new(1 + draws.below(16), 1 + draws.below(16));
        let tiles: Vec<Terrain> = (0..size.element_product())
            .map(|_| *[Wall, Water].get(draws.below(12) as usize).unwrap_or(&Open))
            .collect();
        let grid = TileGrid::new(size, tiles).unwrap();
        for _ in 0..1000 {
            // Coarse points meet edges and corners exactly; nudged ones miss them by a hair.
            let grain = [PARTS, PARTS / 2, PARTS / 4, 1][draws.below(4) as usize];
            let ends = [(); 2].map(|()| {
                size.to_array().map(|side| {
                    let nudge = *[-1, 1].get(draws.below(12) as usize).unwrap_or(&0);
                    i64::from(draws.below(side * (PARTS / grain) as u32 + 1)) * grain + nudge
                })
            });
            let met: Vec<_> =
                touched(ends[0], ends[1]).into_iter().map(|tile| grid.terrain(tile)).collect();
            let expected = (!met.contains(&Wall), met.iter().all(|&it| it == Open));
            let [a, b] = ends.map(|[x, y]| at(x as f32, y as f32) / PARTS as f32);
            for (a, b) in [(a, b), (b, a)] {
                let found = (grid.line_of_sight(a, b), grid.can_walk(a, b));
                assert_eq!(found, expected, "seed {seed}, from {a} to {b}");
            }
            outcomes[usize::from(expected.0) + usize::from(expected.1)] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > 10_000), "one-sided cases: {outcomes:?}");
}

#[test]
fn nothing_slips_between_diagonal_walls() {
    let rising = (square([Open, Wall, Wall, Open]), at(0.5, 0.5), at(1.5, 1.5));
    let falling = (square([Wall, Open, Open, Wall]), at(0.5, 1.5), at(1.5, 0.5));
    for (grid, a, b) in [rising, falling] {
        assert!(!grid.line_of_sight(a, b));
        let corner = at(1.0, 1.0);
        assert!(!(grid.can_walk(a, corner) && grid.can_walk(corner, b)));
    }
}

#[test]
fn a_line_of_no_length_tests_its_own_tile() {
    let grid = square([Wall, Water, Wall, Open]);
    let test = |point| (grid.line_of_sight(point, point), grid.can_walk(point, point));
    assert_eq!(test(at(0.5, 0.5)), (false, false));
    assert_eq!(test(at(1.5, 0.5)), (true, false));
    assert_eq!(test(at(1.0, 1.0)), (true, true));
    assert!(grid.is_walkable(at(1.0, 1.0)) && !grid.is_walkable(at(1.5, 0.5)));
}

#[test]
fn outside_and_not_finite_are_wall() {
    let (grid, inside) = (square([Open; 4]), at(0.5, 0.5));
    for bad in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, -1e-30, 2.0] {
        for point in [at(bad, 0.5), at(0.5, bad)] {
            assert!(!grid.is_walkable(point), "{point}");
            assert!(!grid.line_of_sight(inside, point) && !grid.line_of_sight(point, inside));
        }
    }
    assert!(!grid.is_walkable(inside.with_z(f32::NAN)));
    assert!(grid.can_walk(at(-0.0, 1e-40), Vec3::new(2f32.next_down(), 1.0, 99.0)));
    for tile in [IVec2::new(-1, 1), IVec2::new(2, 0), IVec2::MIN, IVec2::MAX] {
        assert_eq!(grid.terrain(tile), Wall);
    }
}

#[test]
fn the_longest_lines_are_exact() {
    let side = TileGrid::MAX_SIDE;
    let mut tiles = vec![Open; side as usize * 2];
    tiles[side as usize / 2] = Wall;
    let grid = TileGrid::new(UVec2::new(side, 2), tiles).unwrap();
    // This line meets the wall's corner exactly, and the next float above it misses.
    let (a, b) = (at(1.0, 0.5), at(side as f32 - 1.0, 1.5));
    assert!(!grid.line_of_sight(a, b));
    assert!(grid.line_of_sight(a.with_y(a.y.next_up()), b));
}

#[test]
fn wrong_sizes_are_refused() {
    for size in [UVec2::new(0, 1), UVec2::new(1, TileGrid::MAX_SIDE + 1), UVec2::MAX] {
        assert_eq!(TileGrid::new(size, []), Err(GridError::Size(size)));
    }
    let error = TileGrid::new(UVec2::new(3, 2), [Open; 5]).unwrap_err();
    assert_eq!(error.to_string(), "a grid of 3 x 2 needs 6 tiles, not 5");
}

#[test]
fn the_hash_covers_shape_and_tiles() {
    let hash = |grid: TileGrid| {
        let mut hasher = StateHasher::default();
        grid.hash_state(&mut hasher);
        hasher.finish().unwrap()
    };
    let open = hash(square([Open; 4]));
    assert_eq!(open, hash(square([Open; 4])));
    assert_ne!(open, hash(square([Open, Open, Open, Water])));
    assert_ne!(open, hash(TileGrid::new(UVec2::new(4, 1), [Open; 4]).unwrap()));
}
