//! Runs a query over a whole world.

use super::columns::Columns;
use super::terms::Query;

/// The results of a query, in storage order, which is the same on every run.
#[must_use]
pub struct QueryIter<'a, Q: Query, C> {
    current: Option<Columns<'a, Q>>,
    chunks: C,
}

impl<'a, Q: Query, C: Iterator<Item = Columns<'a, Q>>> QueryIter<'a, Q, C> {
    pub(crate) fn new(chunks: C) -> Self {
        Self { current: None, chunks }
    }

    /// The results chunk by chunk, to be shared out among threads.
    pub fn chunks(self) -> impl Iterator<Item = Columns<'a, Q>> {
        self.current.into_iter().chain(self.chunks)
    }
}

impl<'a, Q: Query, C: Iterator<Item = Columns<'a, Q>>> Iterator for QueryIter<'a, Q, C> {
    type Item = Q::Item<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(item) = self.current.as_mut().and_then(Iterator::next) {
                return Some(item);
            }
            self.current = Some(self.chunks.next()?);
        }
    }

    #[inline]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, start: B, mut step: F) -> B {
        self.chunks().fold(start, |total, columns| columns.fold(total, &mut step))
    }

    fn count(self) -> usize {
        self.chunks().map(|columns| columns.len()).sum()
    }
}

impl<Q: Query, C> std::fmt::Debug for QueryIter<'_, Q, C> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("QueryIter").finish_non_exhaustive()
    }
}
