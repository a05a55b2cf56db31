//! Moves rows among the chunks of one archetype.

use super::plan::Arrival;
use super::{CommitPass, Committer, Spread, arrive, clear};
use crate::storage::buffer::Buffer;
use crate::storage::recycle::Recycle;
use crate::storage::row::{Place, Row};
use crate::store::Store;

impl Committer {
    /// Gives `places[i]` the row that was at `places[sources[i]]`.
    pub fn reorder(
        &mut self,
        store: &mut Store,
        places: &[Place],
        sources: &[u32],
        spread: &mut impl Spread,
    ) {
        let Self { touched, departures, arrivals, .. } = self;
        let Some(first) = places.first().and_then(|it| store.state.chunk(it.chunk())) else {
            return;
        };
        let by_chunk = || places.chunk_by(|a, b| a.chunk() == b.chunk());

        let mut columns: Vec<Buffer> = first.columns.iter().map(|it| it.blank()).collect();
        spread.for_each(
            CommitPass::Depart,
            columns.iter_mut().enumerate(),
            |_| None,
            |(column, sorted)| {
                let (mut unsorted, mut rows) = (sorted.blank(), Vec::new());
                for places in by_chunk() {
                    rows.clear();
                    rows.extend(places.iter().map(|place| place.row() as u32));
                    let chunk =
                        store.state.chunk(places[0].chunk()).expect("the places are in use");
                    unsorted.gather_from(&chunk.columns[column], &rows);
                }
                sorted.gather_from(&unsorted, sources);
            },
        );

        departures.resize_with(store.tables.chunk_count(), Default::default);
        arrivals.resize_with(store.tables.chunk_count(), Default::default);
        let mut dealt = 0;
        for places in by_chunk() {
            let (chunk, rows) = (places[0].chunk(), dealt..dealt + places.len());
            dealt = rows.end;
            touched.add(chunk);
            departures[chunk.index()].holes.extend(places.iter().map(|place| place.row() as Row));
            arrivals[chunk.index()].dealt.push(Arrival { first_source: 0, rows });
        }
        arrive(store, touched, departures, arrivals, &Vec::from_iter(&columns), 0, spread);
        clear(touched, departures);
    }
}
