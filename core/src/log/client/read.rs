//! Reads a client's log.

use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};

use smallvec::SmallVec;

use super::ClientLog;
use super::frame::{Frame, Table};
use super::key::{ComponentTypeId, NetworkId};
use crate::log::adapter::Encoding;
use crate::log::marks::Marks;
use crate::log::read::{InterpolateError, ReadLog, Series, Stores, Visit};
use crate::tick::Tick;

type Error = InterpolateError<NetworkId>;

impl ClientLog {
    /// The bytes of a record. The time does not depend on how many records there are.
    #[inline(always)]
    pub fn locate(&self, tick: Tick, id: NetworkId, component: ComponentTypeId) -> Option<&[u8]> {
        let table = self.held(tick)?.table(component)?;
        Some(table.records.get(table.index.row(id)?))
    }

    /// The records of `component` as values of `T`, to interpolate or sample.
    #[inline]
    pub fn series<T>(&self, component: ComponentTypeId) -> Series<'_, Self, T> {
        Series::new(self, component)
    }

    #[inline(always)]
    fn held(&self, tick: Tick) -> Option<&Frame> {
        // Without gaps, the number of a tick says where it is.
        match self.ticks.get(tick.0.wrapping_sub(self.ticks.front()?.0.0) as usize) {
            Some((found, frame)) if *found == tick => Some(frame),
            _ => Some(&self.ticks[self.position(tick).ok()?].1),
        }
    }

    pub(super) fn position(&self, tick: Tick) -> Result<usize, usize> {
        self.ticks.binary_search_by_key(&tick, |&(tick, _)| tick)
    }

    fn count_up_to(&self, tick: Tick) -> usize {
        self.position(tick).map_or_else(|count| count, |position| position + 1)
    }
}

impl ReadLog for ClientLog {
    type Id = NetworkId;
    type Component = ComponentTypeId;

    fn tick_count(&self) -> usize {
        self.ticks.len()
    }

    fn span(&self) -> Option<RangeInclusive<Tick>> {
        Some(self.ticks.front()?.0..=self.ticks.back()?.0)
    }

    fn ticks_around(&self, tick: Tick) -> (Option<Tick>, Option<Tick>) {
        let (count, at) = (self.count_up_to(tick), |it| self.ticks.get(it).map(|held| held.0));
        (count.checked_sub(1).and_then(at), at(count))
    }

    fn is_cut(&self, id: NetworkId, earlier: Tick, later: Tick) -> bool {
        let after = self.ticks.range(self.count_up_to(earlier)..);
        after.take_while(|(tick, _)| *tick <= later).any(|(_, frame)| frame.cuts.contains(&id))
    }
}

impl<T: Clone, A: Encoding<T>> Stores<T, A> for ClientLog {
    #[inline]
    fn value<'a>(
        series: &Series<'a, Self, T, A>,
        tick: Tick,
        id: NetworkId,
    ) -> Result<Option<Cow<'a, T>>, Error> {
        let record = series.log.locate(tick, id, series.component);
        record.map(|it| decode(&series.adapter, it, id, tick).map(Cow::Owned)).transpose()
    }

    #[inline]
    fn visit_pairs(
        series: &Series<'_, Self, T, A>,
        ticks: [Tick; 2],
        visit: &mut impl Visit<NetworkId, T>,
    ) -> Result<(), Error> {
        let frames = ticks.map(|it| series.log.held(it).expect("the ticks are held"));
        let [old, new] = frames.map(|it| it.table(series.component));
        let cuts = frames[1].cuts.iter().filter(|_| ticks[0] < ticks[1]);
        let cut: Marks = cuts.filter_map(|&id| old?.index.row(id)).collect();
        let old_value = |id, record| decode(&series.adapter, record, id, ticks[0]);
        let new_value = |id, record| decode(&series.adapter, record, id, ticks[1]);

        // Ids mostly keep their order, so they are matched in runs.
        let (old_ids, new_ids) = (ids(old), ids(new));
        let (mut matched, mut row) = (SmallVec::<[Range<usize>; 16]>::new(), 0);
        while let Some((old, &id)) = old.zip(old_ids.get(row)) {
            let Some((new, first)) = new.and_then(|new| Some((new, new.index.row(id)?))) else {
                visit.visit(id, [Some(&old_value(id, old.records.get(row))?), None], false);
                row += 1;
                continue;
            };
            let count = common_prefix(&old_ids[row..], &new_ids[first..]);
            let (rows, new_rows) = (row..row + count, first..first + count);
            let run = rows.clone().zip(&old_ids[rows.clone()]);
            if let (Some(a), Some(b)) =
                (old.records.uniform(rows), new.records.uniform(new_rows.clone()))
            {
                for ((row, &id), (a, b)) in run.zip(a.zip(b)) {
                    let (a, b) = (old_value(id, a)?, new_value(id, b)?);
                    visit.visit(id, [Some(&a), Some(&b)], cut.contains(row));
                }
            } else {
                for ((row, &id), new_row) in run.zip(new_rows.clone()) {
                    let (a, b) = (
                        old_value(id, old.records.get(row))?,
                        new_value(id, new.records.get(new_row))?,
                    );
                    visit.visit(id, [Some(&a), Some(&b)], cut.contains(row));
                }
            }
            matched.push(new_rows);
            row += count;
        }

        let Some(new) = new else { return Ok(()) };
        matched.sort_unstable_by_key(|rows| rows.start);
        let mut next = 0;
        for rows in matched.into_iter().chain(std::iter::once(new_ids.len()..new_ids.len())) {
            for (row, &id) in (next..).zip(&new_ids[next..rows.start]) {
                visit.visit(id, [None, Some(&new_value(id, new.records.get(row))?)], false);
            }
            next = rows.end;
        }
        Ok(())
    }
}

#[inline]
fn common_prefix(a: &[NetworkId], b: &[NetworkId]) -> usize {
    if std::ptr::eq(a, b) { a.len() } else { a.iter().zip(b).take_while(|(a, b)| a == b).count() }
}

fn ids(table: Option<&Table>) -> &[NetworkId] {
    table.map_or(&[], |it| &it.index.ids)
}

#[inline(always)]
fn decode<T>(
    adapter: &impl Encoding<T>,
    record: &[u8],
    id: NetworkId,
    tick: Tick,
) -> Result<T, Error> {
    adapter.decode(record).ok_or(InterpolateError::Malformed(id, tick))
}
