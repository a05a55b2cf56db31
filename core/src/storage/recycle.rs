//! Copy-on-write that reuses old versions.
//!
//! A version that is replaced while shared waits as a spare. Once its last reader has gone, it is
//! brought up to date by copying only the rows written since, and becomes the current one again.

use std::collections::VecDeque;

use super::journal::{Journal, Mark};
use super::row::{Row, Rows};
use crate::sync::{Counted, is_unique};

/// Above the longest log. Spares beyond this are all pinned by readers, who then free them.
const MOST_SPARES: usize = 1100;

/// Replaced versions of one value, oldest first, each with a note of type `N`.
#[derive(Debug)]
pub struct Spares<T, N = ()>(VecDeque<(Counted<T>, N)>);

impl<T, N> Default for Spares<T, N> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T, N> Spares<T, N> {
    /// Keeps `version` until nobody else holds it.
    pub fn retire(&mut self, version: Counted<T>, note: N) -> &T {
        if self.0.len() == MOST_SPARES {
            self.0.pop_front();
        }
        self.0.push_back((version, note));
        &self.0[self.0.len() - 1].0
    }

    /// A version that nobody else holds.
    pub fn take(&mut self) -> Option<(Counted<T>, N)> {
        let oldest_free = self.0.iter_mut().position(|(version, _)| is_unique(version))?;
        // Older ones belong to stalled readers. And with three free, there is one too many.
        let mut is_free = |index| self.0.get_mut(index).is_some_and(|(it, _)| is_unique(it));
        let surplus = usize::from(is_free(oldest_free + 1) && is_free(oldest_free + 2));
        for _ in 0..oldest_free + surplus {
            self.0.pop_front();
        }
        self.0.pop_front()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.iter().map(|(version, _)| &**version)
    }
}

pub trait Recycle: Sized {
    /// A value that `catch_up` can turn into a copy of this one.
    fn blank(&self) -> Self;

    /// Makes this equal to `current`, from which it differs only in length and at `stale`.
    fn catch_up(&mut self, current: &Self, stale: Rows<'_>);

    /// Starts fetching rows that are about to be written.
    fn prefetch(&self, _rows: &[Row]) {}
}

/// The writer's side of one copy-on-write value. Every write to that value must go through it.
pub struct Recycler<T> {
    spares: Spares<T, Mark>,
    journal: Journal,
    was_used: bool,
}

impl<T> Default for Recycler<T> {
    fn default() -> Self {
        Self { spares: Spares::default(), journal: Journal::default(), was_used: false }
    }
}

impl<T: Recycle> Recycler<T> {
    /// Makes `current` unique, for a caller that will write no more than `rows`.
    #[inline(always)]
    pub fn write<'a>(&mut self, current: &'a mut Counted<T>, rows: Rows<'_>) -> &'a mut T {
        if !is_unique(current) {
            self.unshare(current, rows);
        }
        self.journal.note(rows);
        Counted::get_mut(current).expect("it was unique or has just been replaced")
    }

    #[inline(never)]
    fn unshare(&mut self, current: &mut Counted<T>, to_write: Rows<'_>) {
        let (mut next, stale) = match self.spares.take() {
            Some((spare, mark)) => (spare, self.journal.since(mark)),
            None => (Counted::new(current.blank()), Rows::All),
        };
        if let Rows::Only(rows) = to_write {
            next.prefetch(rows);
        }
        Counted::get_mut(&mut next).expect("spares are taken unique").catch_up(current, stale);
        self.spares.retire(std::mem::replace(current, next), self.journal.now());
        self.was_used = true;
    }

    /// Carries on after the value has been replaced, `from` by `to`, without a write.
    pub fn switch(&mut self, from: &Counted<T>, to: &Counted<T>) {
        if Counted::ptr_eq(from, to) {
            return;
        }
        self.spares.retire(from.clone(), self.journal.now());
        self.journal.note(Rows::All);
        // The versions after `to` are the first to lose their readers.
        let spares = &mut self.spares.0;
        if let Some(position) = spares.iter().rposition(|(it, _)| Counted::ptr_eq(it, to)) {
            spares.remove(position);
            spares.rotate_left(position);
        }
    }

    #[inline]
    pub fn journal(&self) -> &Journal {
        &self.journal
    }

    /// The rows in which the current version can differ from an old one.
    pub fn written_after(&self, is_old: impl Fn(&T) -> bool) -> Rows<'_> {
        match self.spares.0.back() {
            Some((previous, mark)) if is_old(previous) => self.journal.since(*mark),
            _ => Rows::All,
        }
    }

    pub fn spares(&self) -> impl Iterator<Item = &T> {
        self.spares.iter()
    }

    /// Frees the spares if none was needed since the last call.
    pub fn release_if_idle(&mut self) {
        if !std::mem::take(&mut self.was_used) {
            self.spares = Spares::default();
        }
    }
}
