//! Where a world's memory goes.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::state::WorldState;

/// The entities that have one set of components. See [`WorldState::archetypes`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ArchetypeStats {
    /// The components' stable names, sorted.
    pub components: Vec<String>,
    /// How many there are, disabled ones included.
    pub entities: usize,
    /// The chunks that they take. A chunk is one job.
    pub chunks: usize,
    /// The bytes of their columns, leaving out what components themselves allocate, and the
    /// versions that other snapshots and the log hold.
    pub bytes: usize,
}

impl WorldState {
    /// Each archetype that has storage, the largest first.
    pub fn archetypes(&self) -> Vec<ArchetypeStats> {
        let mut archetypes = BTreeMap::new();
        for chunk in self.chunks.iter().flatten() {
            let stats = archetypes.entry(chunk.archetype.components()).or_insert_with(|| {
                let names = chunk.columns[1..].iter().map(|it| it.descriptor().name().to_owned());
                let mut components: Vec<String> = names.collect();
                components.sort_unstable();
                ArchetypeStats { components, ..ArchetypeStats::default() }
            });
            stats.entities += chunk.len();
            stats.chunks += 1;
            stats.bytes += chunk.columns.iter().map(|it| it.allocated_bytes()).sum::<usize>();
        }
        let mut archetypes: Vec<ArchetypeStats> = archetypes.into_values().collect();
        archetypes.sort_by_key(|it| Reverse(it.bytes));
        archetypes
    }
}
