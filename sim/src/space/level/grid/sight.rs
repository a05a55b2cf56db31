//! The visible and hearable sets of a grid's sectors, each worked out when it is first needed.
//!
//! They follow from the tiles, so they are not state. Threads that race may each work one out.

use std::sync::Arc;

use glam::IVec2;

use super::super::{Cluster, ClusterSet};
use super::beams::{Gaps, light};
use super::memo::Memo;
use super::sectors::{MOST_ACROSS, SectorBytes, SectorSet, Sectors};
use super::tiles::Tiles;
use crate::{StateHash, StateHasher};

#[derive(Clone)]
pub struct Sight(Arc<Known>);

#[derive(Clone)]
struct Known {
    /// Of each column, and of each row.
    gaps: [Vec<Memo<Gaps>>; 2],
    visible: Vec<Memo<SectorBytes>>,
    hearable: Vec<Memo<SectorBytes>>,
}

impl Sight {
    pub fn new(tiles: &Tiles) -> Self {
        let rows = (tiles.size.y as usize).div_ceil(Sectors::of(tiles.size).side as usize);
        let sets = vec![Memo::new(); rows * MOST_ACROSS];
        let gaps = tiles.size.to_array().map(|count| vec![Memo::new(); count as usize]);
        Self(Arc::new(Known { gaps, visible: sets.clone(), hearable: sets }))
    }

    /// `None` if the grid has no such sector.
    pub fn visible(&self, tiles: &Tiles, from: Cluster) -> Option<&SectorBytes> {
        Some(
            self.0
                .visible
                .get(from.0 as usize)?
                .get_or_init(|| self.seen_from(tiles, SectorSet::only(from))),
        )
    }

    pub fn hearable(&self, tiles: &Tiles, from: Cluster) -> Option<&SectorBytes> {
        let visible = self.visible(tiles, from)?;
        Some(
            self.0.hearable[from.0 as usize]
                .get_or_init(|| self.seen_from(tiles, SectorSet::from_bytes(visible))),
        )
    }

    /// Forgets what a wall that has come or gone at `tile` can change: the sets whose light
    /// reached it.
    pub fn forget_around(&mut self, tiles: &Tiles, tile: IVec2) {
        let (min, max) = ((tile - 1).max(IVec2::ZERO), (tile + 1).min(tiles.size.as_ivec2() - 1));
        let (known, around) =
            (Arc::make_mut(&mut self.0), Sectors::of(tiles.size).covering(min, max));
        (0..2).for_each(|axis| known.gaps[axis][tile[axis] as usize] = Memo::new());
        for set in known.visible.iter_mut().chain(&mut known.hearable) {
            if set
                .get()
                .is_some_and(|bits| around.clone().any(|it| ClusterSet::Bits(bits).contains(it)))
            {
                *set = Memo::new();
            }
        }
    }

    fn seen_from(&self, tiles: &Tiles, sources: SectorSet) -> SectorBytes {
        let along = |axis: usize, sources: &SectorSet| {
            let gaps_of = |line: i32| {
                self.0.gaps[axis][line as usize].get_or_init(|| gaps(tiles, axis, line))
            };
            light(Sectors::of(tiles.size), sources, tiles.size[axis] as i32, gaps_of)
        };
        let lit = along(0, &sources.transposed()).transposed().union(&along(1, &sources));
        lit.union(&sources).to_bytes()
    }
}

/// Of the tiles whose coordinate along `axis` is `line`.
fn gaps(tiles: &Tiles, axis: usize, line: i32) -> Gaps {
    let (mut gaps, mut tile) = (Gaps::new(), IVec2::splat(line));
    for at in 0..tiles.size[1 - axis] as i32 {
        tile[1 - axis] = at;
        match gaps.last_mut() {
            _ if tiles.is_wall(tile) => {}
            Some(gap) if gap.end == at => gap.end += 1,
            _ => gaps.push(at..at + 1),
        }
    }
    gaps
}

impl StateHash for Sight {
    fn hash_state(&self, _: &mut StateHasher) {}
}
