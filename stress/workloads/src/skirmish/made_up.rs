//! A map for when none is given: blocks of buildings and ponds, with streets between them.

use nextthink::Tick;
use nextthink::glam::UVec2;
use nextthink::space::{Terrain, TileGrid};

use super::TILES_PER_SOLDIER;
use crate::hashing::Dice;

/// The side of a block, in tiles. Its first row and column are street, so all ground connects.
const BLOCK: u32 = 8;
/// Beyond this, the armies stand closer instead.
const MOST_BLOCKS_A_SIDE: u32 = 512;
/// What is built on a block, each as likely as the next.
const PLOTS: [Terrain; 4] = [Terrain::Wall, Terrain::Wall, Terrain::Water, Terrain::Open];

/// A square map with room for `soldiers`.
pub fn made_up_map(soldiers: u32, seed: u64) -> TileGrid {
    // A quarter more makes up for what is built on.
    let tiles = u64::from(soldiers) * u64::from(TILES_PER_SOLDIER) * 5 / 4;
    let blocks = (tiles.isqrt() as u32).div_ceil(BLOCK).clamp(2, MOST_BLOCKS_A_SIDE);
    let side = blocks * BLOCK;
    // Other dice than those that place the soldiers.
    let dice = Dice::new(!seed);
    let mut tiles = vec![Terrain::Open; (side * side) as usize];
    for block in 0..blocks * blocks {
        let roll = dice.roll(block, Tick(0));
        let plot = PLOTS[roll.below(0, PLOTS.len() as u32) as usize];
        let [columns, rows] = [(block % blocks, 1), (block / blocks, 3)].map(|(place, salt)| {
            let length = 1 + roll.below(salt, BLOCK - 1);
            let start = place * BLOCK + 1 + roll.below(salt + 1, BLOCK - length);
            start as usize..(start + length) as usize
        });
        for row in tiles.chunks_mut(side as usize).skip(rows.start).take(rows.len()) {
            row[columns.clone()].fill(plot);
        }
    }
    TileGrid::new(UVec2::splat(side), tiles).expect("the size is in range and filled")
}
