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

/// A value that is written now and then needs more spares at some times than at others. Freeing one
/// in every lull would mean making another, by a whole copy, in every rush.
const TAKES_BEFORE_TRIMMING: u8 = 16;

/// A version from the middle of a tick is free long before older ones that the log or a rollback
/// holds. Only one that is passed over for longer than this is taken to be a stalled reader's.
const TAKES_BEFORE_GIVING_UP: u8 = 64;

/// Replaced versions of one value, oldest first, each with a note of type `N`.
#[derive(Debug)]
pub struct Spares<T, N = ()> {
    versions: VecDeque<(Counted<T>, N)>,
    /// How many takes in a row have found more free than they needed.
    plenty: u8,
    /// How many takes in a row have passed over the oldest.
    passes: u8,
}

impl<T, N> Default for Spares<T, N> {
    fn default() -> Self {
        Self { versions: VecDeque::new(), plenty: 0, passes: 0 }
    }
}

impl<T, N> Spares<T, N> {
    /// Keeps `version` until nobody else holds it.
    pub fn retire(&mut self, version: Counted<T>, note: N) -> &T {
        if self.versions.len() == MOST_SPARES {
            self.versions.pop_front();
        }
        self.versions.push_back((version, note));
        &self.versions[self.versions.len() - 1].0
    }

    /// A version that nobody else holds.
    pub fn take(&mut self) -> Option<(Counted<T>, N)> {
        let oldest_free = self.versions.iter_mut().position(|(version, _)| is_unique(version))?;
        // With three free, there is one too many.
        let mut is_free = |index| self.versions.get_mut(index).is_some_and(|(it, _)| is_unique(it));
        let has_plenty = is_free(oldest_free + 1) && is_free(oldest_free + 2);
        self.plenty = if has_plenty { self.plenty.saturating_add(1) } else { 0 };
        if self.plenty > TAKES_BEFORE_TRIMMING {
            self.versions.remove(oldest_free);
        }
        let taken = self.versions.remove(oldest_free);
        self.passes = if oldest_free > 0 { self.passes + 1 } else { 0 };
        if self.passes > TAKES_BEFORE_GIVING_UP {
            self.versions.drain(..oldest_free);
            self.passes = 0;
        }
        taken
    }

    /// Lets go of the versions that others hold. One of those that became current again would be
    /// retired a second time, and then never be free.
    pub fn keep_only_free(&mut self) {
        self.versions.retain_mut(|(version, _)| is_unique(version));
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &T> {
        self.versions.iter().map(|(version, _)| &**version)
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
        let spares = &mut self.spares.versions;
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
        match self.spares.versions.back() {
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
