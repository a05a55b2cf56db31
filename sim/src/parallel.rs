//! Running a query on a crew.

use nextthink_core::{Columns, Query, QueryIter};
use nextthink_jobs::Crew;

/// Runs a query of a world or snapshot in parallel, a chunk to a job.
pub trait ParallelQuery<T> {
    /// Calls `visit` with each result, in no fixed order.
    fn par_for_each(self, crew: &Crew, visit: impl Fn(T) + Sync);

    /// Calls `map` with each result, and returns what it gives in the query's order.
    fn par_map<R: Send>(self, crew: &Crew, map: impl Fn(T) -> R + Sync) -> Vec<R>;
}

impl<'a, Q: Query, C> ParallelQuery<Q::Item<'a>> for QueryIter<'a, Q, C>
where
    C: Iterator<Item = Columns<'a, Q>>,
{
    fn par_for_each(self, crew: &Crew, visit: impl Fn(Q::Item<'a>) + Sync) {
        let chunks: Vec<_> = self.chunks().collect();
        crew.for_each(chunks, |chunk, _| chunk.for_each(&visit));
    }

    fn par_map<R: Send>(self, crew: &Crew, map: impl Fn(Q::Item<'a>) -> R + Sync) -> Vec<R> {
        let chunks = crew.map(self.chunks(), |chunk| chunk.map(&map).collect::<Vec<R>>());
        chunks.into_iter().flatten().collect()
    }
}
