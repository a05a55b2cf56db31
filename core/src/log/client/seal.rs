//! Turns an open tick into a frame, in the buffers of an evicted one.
//!
//! The shards are only read until the tick is known to be good, so a refusal loses nothing.

use std::ops::Range;

use hashbrown::HashSet;

use super::capacity::{Capacity, trim};
use super::error::FillError;
use super::frame::{Frame, Table, position_of};
use super::index::Index;
use super::key::{ComponentTypeId, NetworkId};
use super::open::{Column, TickShard};
use super::records::Records;
use crate::sync::{Counted, is_unique};

/// Lists that are kept from tick to tick only for their buffers.
#[derive(Default)]
pub struct Sealer {
    components: Vec<ComponentTypeId>,
    removed: Vec<(ComponentTypeId, NetworkId)>,
    despawned: HashSet<NetworkId>,
    edits: Vec<Edit>,
    added: Vec<Written>,
    /// The tables of the evicted frame.
    spares: Vec<Spare>,
    /// Tables that are one shard's column as it stands, and so can take its buffer.
    adoptions: Vec<Adoption>,
}

/// A row of a shard's column.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Written {
    shard: u32,
    column: u32,
    row: u32,
}

impl Written {
    #[inline]
    fn find(self, shards: &[TickShard]) -> (&Column, usize) {
        (&shards[self.shard as usize].columns[self.column as usize], self.row as usize)
    }
}

/// A row of the baseline that is not carried over. Removals sort before replacements.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Edit {
    row: u32,
    replacement: Option<Written>,
}

struct Spare {
    component: ComponentTypeId,
    index: Option<Counted<Index>>,
    records: Option<Counted<Records>>,
}

struct Adoption {
    table: usize,
    shard: usize,
    column: usize,
}

/// What a tick is made from.
#[derive(Clone, Copy)]
pub struct Earlier<'a> {
    /// Its records are carried over.
    pub baseline: Option<&'a Frame>,
    /// Its indexes are shared if they fit.
    pub newest: Option<&'a Frame>,
}

impl Sealer {
    /// Replaces `frame`. After an error that is of no use, and the shards are as they were.
    pub fn seal(
        &mut self,
        shards: &mut [TickShard],
        earlier: Earlier<'_>,
        capacity: Capacity,
        frame: &mut Frame,
    ) -> Result<(), FillError> {
        self.survey(shards, earlier.baseline, frame);
        let built = self.build(shards, earlier, frame);
        self.spares.clear();
        built?;
        if !capacity.holds(frame.size) {
            return Err(FillError::TooLarge { needed: frame.size, capacity });
        }
        for &Adoption { table, shard, column } in &self.adoptions {
            let records = writable(&mut frame.tables[table].records);
            std::mem::swap(records, &mut shards[shard].columns[column].records);
            records.trim();
        }
        trim(&mut frame.tables);
        Ok(())
    }

    fn survey(&mut self, shards: &[TickShard], baseline: Option<&Frame>, frame: &mut Frame) {
        self.adoptions.clear();
        self.spares.extend(frame.tables.drain(..).map(|Table { component, index, records }| {
            Spare { component, index: Some(index), records: Some(records) }
        }));

        let written = shards.iter().flat_map(|it| &it.columns).filter(|it| !it.ids.is_empty());
        let carried = baseline.iter().flat_map(|it| &it.tables);
        self.components.clear();
        self.components
            .extend(written.map(|it| it.component).chain(carried.map(|it| it.component)));
        self.components.sort_unstable();
        self.components.dedup();

        self.removed.clear();
        self.removed.extend(shards.iter().flat_map(|it| &it.removed));
        self.removed.sort_unstable();
        self.despawned.clear();
        self.despawned.extend(shards.iter().flat_map(|it| &it.despawned));

        frame.cuts.clear();
        frame.cuts.extend(shards.iter().flat_map(|it| it.despawned.iter().chain(&it.teleported)));
        frame.cuts.shrink_to(2 * frame.cuts.len());
    }

    fn build(
        &mut self,
        shards: &[TickShard],
        earlier: Earlier<'_>,
        frame: &mut Frame,
    ) -> Result<(), FillError> {
        frame.size = Capacity { bytes: 0, records: frame.cuts.len() };
        for position in 0..self.components.len() {
            let component = self.components[position];
            let written = || columns(shards, component).map(|(_, column)| column);
            // A delta that writes every record again carries nothing over.
            let baseline = earlier.baseline.and_then(|it| it.table(component));
            let table = match baseline.filter(|it| !has_ids(it, written())) {
                Some(baseline) => self.patch(shards, baseline),
                None => {
                    let similar = baseline.or_else(|| earlier.newest?.table(component));
                    self.join(shards, component, similar, frame.tables.len()).map(Some)
                }
            };
            let Some(table) = table.map_err(|id| FillError::WrittenTwice(id, component))? else {
                continue;
            };
            frame.size = frame.size + table.size();
            frame.tables.push(table);
        }
        let adopted = self.adoptions.iter().map(|it| &shards[it.shard].columns[it.column]);
        frame.size.bytes += adopted.map(|it| it.records.byte_count()).sum::<usize>();
        frame.size.records = frame.size.records.max(1);
        Ok(())
    }

    /// A table of what the shards wrote, and nothing else. The error is an id written twice.
    fn join(
        &mut self,
        shards: &[TickShard],
        component: ComponentTypeId,
        similar: Option<&Table>,
        table: usize,
    ) -> Result<Table, NetworkId> {
        let written = || columns(shards, component).map(|(_, column)| column);
        let index = match similar.filter(|it| has_ids(it, written())) {
            Some(same) => same.index.clone(),
            None => {
                let mut index = self.spare_index(component);
                let Index { ids, .. } = writable(&mut index);
                written().for_each(|column| ids.extend(&column.ids));
                writable(&mut index).rebuild()?;
                index
            }
        };
        let mut records = self.spare_records(component);
        let mut sources = columns(shards, component);
        if let (Some(((shard, column), _)), None) = (sources.next(), sources.next()) {
            self.adoptions.push(Adoption { table, shard, column });
        } else {
            let records = writable(&mut records);
            written().for_each(|it| records.extend_from(&it.records, 0..it.ids.len()));
            records.trim();
        }
        Ok(Table { component, index, records })
    }

    /// The baseline's table with the tick's changes, unless that leaves it empty. Rows keep their
    /// order, and new ones come last. The error is an id written twice.
    fn patch(&mut self, shards: &[TickShard], old: &Table) -> Result<Option<Table>, NetworkId> {
        self.list_edits(shards, old)?;
        let (component, old_ids) = (old.component, &old.index.ids);
        let removals = self.edits.iter().filter(|it| it.replacement.is_none()).count();
        if self.added.is_empty() && self.edits.is_empty() {
            return Ok(Some(old.clone()));
        } else if self.added.is_empty() && removals == old_ids.len() {
            return Ok(None);
        }

        let mut index = old.index.clone();
        if removals > 0 || !self.added.is_empty() {
            index = self.spare_index(component);
            let Index { ids, .. } = writable(&mut index);
            self.visit_runs(shards, old, |source, _, rows| ids.extend(&source[rows]));
            writable(&mut index).rebuild()?;
        }
        let mut records = self.spare_records(component);
        let new = writable(&mut records);
        self.visit_runs(shards, old, |_, source, rows| new.extend_from(source, rows));
        new.trim();
        Ok(Some(Table { component, index, records }))
    }

    /// Fills `added`, and `edits` with one edit a row, in order.
    fn list_edits(&mut self, shards: &[TickShard], old: &Table) -> Result<(), NetworkId> {
        let Self { edits, added, removed, despawned, .. } = self;
        let index = &*old.index;
        edits.clear();
        added.clear();
        for ((shard, column), written) in columns(shards, old.component) {
            for (row, &id) in (0..).zip(&written.ids) {
                let written = Written { shard: shard as u32, column: column as u32, row };
                match index.row(id) {
                    Some(row) => edits.push(Edit { row: row as u32, replacement: Some(written) }),
                    None => added.push(written),
                }
            }
        }

        let removal = |row: usize| Edit { row: row as u32, replacement: None };
        let removed = removed[removed.partition_point(|it| it.0 < old.component)..].iter();
        let removed = removed.take_while(|it| it.0 == old.component);
        edits.extend(removed.filter_map(|it| index.row(it.1)).map(removal));
        // Going through the shorter list keeps many despawns and many tables from multiplying.
        if despawned.len() < index.ids.len() {
            edits.extend(despawned.iter().filter_map(|&id| index.row(id)).map(removal));
        } else {
            let rows = (0..index.ids.len()).filter(|&row| despawned.contains(&index.ids[row]));
            edits.extend(rows.map(removal));
        }

        edits.sort_unstable();
        let mut repeated = None;
        edits.dedup_by(|later, kept| {
            let is_same_row = later.row == kept.row;
            if is_same_row && std::mem::replace(kept, *later).replacement.is_some() {
                repeated.get_or_insert(index.ids[kept.row as usize]);
            }
            is_same_row
        });
        repeated.map_or(Ok(()), Err)
    }

    /// Visits the rows of the patched table, as runs of rows of the baseline or of a column.
    #[inline]
    fn visit_runs(
        &self,
        shards: &[TickShard],
        old: &Table,
        mut visit: impl FnMut(&[NetworkId], &Records, Range<usize>),
    ) {
        let end = Edit { row: old.index.ids.len() as u32, replacement: None };
        let additions = self.added.iter().map(|&it| Edit { replacement: Some(it), ..end });
        let mut next = 0;
        for edit in self.edits.iter().copied().chain([end]).chain(additions) {
            if next < edit.row as usize {
                visit(&old.index.ids, &old.records, next..edit.row as usize);
            }
            next = edit.row as usize + 1;
            if let Some((column, row)) = edit.replacement.map(|it| it.find(shards)) {
                visit(&column.ids, &column.records, row..row + 1);
            }
        }
    }

    fn spare_index(&mut self, component: ComponentTypeId) -> Counted<Index> {
        let mut index = unshared(self.spare(component).and_then(|it| it.index.take()));
        writable(&mut index).ids.clear();
        index
    }

    fn spare_records(&mut self, component: ComponentTypeId) -> Counted<Records> {
        let mut records = unshared(self.spare(component).and_then(|it| it.records.take()));
        writable(&mut records).clear();
        records
    }

    fn spare(&mut self, component: ComponentTypeId) -> Option<&mut Spare> {
        let position = position_of(&self.spares, component, |it| it.component).ok()?;
        self.spares.get_mut(position)
    }
}

/// Each column of `component` that was written, with the positions of its shard and of itself.
fn columns(
    shards: &[TickShard],
    component: ComponentTypeId,
) -> impl Iterator<Item = ((usize, usize), &Column)> {
    shards.iter().enumerate().filter_map(move |(position, shard)| {
        shard.written(component).map(|column| ((position, column), &shard.columns[column]))
    })
}

/// Whether the columns, end to end, have exactly the ids of `table`.
fn has_ids<'a>(table: &Table, mut columns: impl Iterator<Item = &'a Column>) -> bool {
    /// Blocks are compared without stopping early, which vectorises.
    const BLOCK: usize = 64;
    let is_same = |a: &[NetworkId], b: &[NetworkId]| {
        let differences = |(a, b): (&[NetworkId], &[NetworkId])| {
            a.iter().zip(b).fold(0, |bits, (a, b)| bits | a.0 ^ b.0)
        };
        a.chunks(BLOCK).zip(b.chunks(BLOCK)).all(|blocks| differences(blocks) == 0)
    };
    let mut rest = table.index.ids.as_slice();
    columns.all(|it| rest.split_off(..it.ids.len()).is_some_and(|ids| is_same(ids, &it.ids)))
        && rest.is_empty()
}

fn unshared<T: Default>(spare: Option<Counted<T>>) -> Counted<T> {
    let spare = spare.and_then(|mut it| is_unique(&mut it).then_some(it));
    spare.unwrap_or_else(|| Counted::new(T::default()))
}

pub fn writable<T>(unshared: &mut Counted<T>) -> &mut T {
    Counted::get_mut(unshared).expect("nothing is shared before its tick has ended")
}
