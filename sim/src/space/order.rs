//! Keeps findable entities that are close in space close in memory.
//!
//! A job's searches and lookups then stay in its core's cache. Rows are ordered along a Morton
//! curve: all at once when the host has spawned many, and otherwise a few strays at a time. Row
//! order is state, so everything here depends on the world and the tick alone.

use glam::Vec3;
use nextthink_core::engine::{CHUNK_ROWS, ChunkId, Place};
use nextthink_core::{Tick, World, WorldState};

use super::components::{Layer, Position};
use crate::meter::{BatchKind, Meter};
use crate::simd::vectorised;

/// Smaller archetypes fit in cache in any order.
const LEAST_CHUNKS: usize = 4;
const TICKS_BETWEEN_ROUNDS: u64 = 8;
/// A round looks at one part of each chunk, which keeps its tick from standing out.
const PARTS: usize = 2;
const MOST_STRAYS_PER_CHUNK: usize = CHUNK_ROWS / PARTS / 12;
/// A row strays if it belongs further than this many rows outside its chunk.
const TOLERANCE: usize = CHUNK_ROWS / 2;
const SAMPLE_EVERY: usize = 128;

/// Sorts every row, if much of the world is new since the last tick. Returns whether it tried.
pub fn sort_if_loaded(world: &mut World, meter: &mut Meter) -> bool {
    let is_loaded = world.record_mut().spawned.len() > (world.len() / 4).max(CHUNK_ROWS);
    let archetypes = if is_loaded { archetypes(world) } else { Vec::new() };
    archetypes.iter().for_each(|chunks| sort(world, chunks, Scope::All, meter));
    !archetypes.is_empty()
}

/// In some ticks, brings strays home in the archetypes whose positions changed since `before`.
pub fn gather_strays(world: &mut World, before: &WorldState, tick: Tick, meter: &mut Meter) {
    if tick.0.is_multiple_of(TICKS_BETWEEN_ROUNDS) {
        for chunks in archetypes(world) {
            if chunks.iter().any(|&id| differ(positions(world, id), positions(before, id))) {
                let part = tick.0 / TICKS_BETWEEN_ROUNDS % PARTS as u64;
                sort(world, &chunks, Scope::StraysOfPart(part as usize), meter);
            }
        }
    }
}

/// One NaN counts as equal to another, as in the state hash.
fn differ(a: &[Position], b: &[Position]) -> bool {
    let [a, b]: [&[f32]; 2] = [a, b].map(bytemuck::cast_slice);
    let is_same = |(a, b): (&f32, &f32)| a == b || a.is_nan() && b.is_nan();
    !std::ptr::eq(a, b) && (a.len() != b.len() || !a.iter().zip(b).all(is_same))
}

/// The chunks of each archetype that is worth ordering.
fn archetypes(world: &World) -> Vec<Vec<ChunkId>> {
    if world.component_id::<Layer>().is_none() {
        return Vec::new();
    }
    let mut archetypes = world.chunks_by_archetype(LEAST_CHUNKS);
    archetypes.retain(|chunks| {
        world.chunk(chunks[0]).is_some_and(|it| it.has::<Layer>() && it.has::<Position>())
    });
    archetypes
}

fn positions(world: &WorldState, chunk: ChunkId) -> &[Position] {
    world.chunk(chunk).and_then(|chunk| chunk.column()).unwrap_or_default()
}

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    All,
    StraysOfPart(usize),
}

/// Sorts some rows among the places that they hold. Chunks keep their size, so no room is needed.
fn sort(world: &mut World, chunks: &[ChunkId], scope: Scope, meter: &mut Meter) {
    let state: &WorldState = world;
    let rows: usize = chunks.iter().map(|&id| positions(state, id).len()).sum();
    let samples = chunks.iter().flat_map(|&id| positions(state, id).iter().step_by(SAMPLE_EVERY));
    let samples: Vec<Position> = samples.copied().collect();
    let Some(scale) = scale_for(&samples) else { return };
    let mut quantiles = vec![0; samples.len()];
    morton_keys(&samples, scale, &mut quantiles);
    quantiles.sort_unstable();
    let key_at_rank =
        |rank: usize| quantiles.get((rank as u64 * samples.len() as u64 / rows as u64) as usize);

    let mut picked: Vec<Vec<(u64, Place)>> = vec![Vec::new(); chunks.len()];
    let mut end = 0;
    let jobs = chunks.iter().zip(&mut picked).map(|(&id, picked)| {
        let start = end;
        end = start + positions(state, id).len();
        let lowest = start.checked_sub(TOLERANCE).and_then(key_at_rank).map_or(0, |key| *key);
        (id, lowest..=key_at_rank(end + TOLERANCE).map_or(u64::MAX, |key| *key), picked)
    });
    meter.run(
        BatchKind::Order,
        jobs,
        |it| Some(it.0),
        |(id, home, picked), _, _| {
            let (positions, mut keys) = (positions(state, id), [0; CHUNK_ROWS]);
            let bound = |part| positions.len() * part / PARTS;
            let rows = match scope {
                Scope::All => 0..positions.len(),
                Scope::StraysOfPart(part) => bound(part)..bound(part + 1),
            };
            morton_keys(&positions[rows.clone()], scale, &mut keys);
            let rows = rows.zip(&keys).map(|(row, &key)| (key, Place::new(id, row)));
            match scope {
                Scope::All => picked.extend(rows),
                Scope::StraysOfPart(_) => picked.extend(
                    rows.filter(|(key, _)| !home.contains(key)).take(MOST_STRAYS_PER_CHUNK),
                ),
            }
        },
    );

    let places: Vec<Place> = picked.iter().flatten().map(|&(_, place)| place).collect();
    let mut ranked: Vec<(u64, u32)> =
        picked.into_iter().flatten().map(|(key, _)| key).zip(0..).collect();
    if !ranked.is_sorted() {
        ranked.sort_unstable();
        let sources: Vec<u32> = ranked.into_iter().map(|(_, source)| source).collect();
        world.reorder(&places, &sources, meter);
    }
}

const AXIS_BITS: u32 = 21;

/// A power of two that makes most coordinates fit their bits with room to spare. The curve is the
/// same at every such scale, so it does not shift as the world grows.
fn scale_for(samples: &[Position]) -> Option<f32> {
    let finite = samples.iter().filter(|it| it.0.is_finite());
    let mut exponents: Vec<u32> =
        finite.map(|it| it.0.abs().max_element().to_bits() >> 23).collect();
    let typical = exponents.len().checked_sub(1)? * 7 / 8;
    let exponent = *exponents.select_nth_unstable(typical).1;
    Some(f32::from_bits((254 + AXIS_BITS - 5 - exponent).min(254) << 23))
}

vectorised! {
    fn morton_keys(positions: &[Position], scale: f32, keys: &mut [u64]) {
        const HALF: f32 = (1 << (AXIS_BITS - 1)) as f32;
        // Adding 2^23 leaves the nearest whole number in the low bits, without a costly cast.
        const SHIFT: f32 = (1 << 23) as f32;
        let spread = |coordinate: f32| {
            let at_least = if coordinate * scale > -HALF { coordinate * scale } else { -HALF };
            let within = if at_least < HALF - 1.0 { at_least } else { HALF - 1.0 };
            let mut bits = u64::from((within + (HALF + SHIFT)).to_bits() - SHIFT.to_bits());
            bits = (bits | bits << 32) & 0x001F_0000_0000_FFFF;
            bits = (bits | bits << 16) & 0x001F_0000_FF00_00FF;
            bits = (bits | bits << 8) & 0x100F_00F0_0F00_F00F;
            bits = (bits | bits << 4) & 0x10C3_0C30_C30C_30C3;
            (bits | bits << 2) & 0x1249_2492_4924_9249
        };
        for (key, &Position(Vec3 { x, y, z })) in keys.iter_mut().zip(positions) {
            *key = spread(z) << 2 | spread(y) << 1 | spread(x);
        }
    }
}
