//! Works out which rows leave a chunk, and stages those that move to another archetype.

use smallvec::SmallVec;

use super::commands::{Action, Commands};
use crate::entity::Entity;
use crate::shelf::{Shelf, clear_for_reuse};
use crate::storage::buffer::Buffer;
use crate::storage::registry::{ComponentId, Registry};
use crate::storage::row::{Row, Rows};
use crate::storage::workshop::ChunkMut;

/// Where an inserted value waits.
#[derive(Clone, Copy)]
pub struct ValueRef {
    pub job: u32,
    pub buffer: u32,
    pub row: u32,
}

/// An insert or, without a value, a removal.
#[derive(Clone, Copy)]
pub struct RowEdit {
    pub row: Row,
    pub component: ComponentId,
    pub job: u32,
    pub value: Option<ValueRef>,
}

impl RowEdit {
    /// `None` for a despawn, and for the removal of a component that the world has never seen.
    #[inline]
    pub fn new(
        row: Row,
        action: Action,
        job: u32,
        commands: &Commands,
        registry: &Registry,
    ) -> Option<Self> {
        let (key, value) = match action {
            Action::Despawn => return None,
            Action::Insert { buffer, row } => {
                (commands.values.in_use()[buffer as usize].0, Some(ValueRef { job, buffer, row }))
            }
            Action::Remove(key) => (key, None),
        };
        Some(Self { row, component: registry.id_of_key(key)?, job, value })
    }
}

/// Clones of the rows that are bound for one archetype, in its column order.
pub struct Migration {
    rows: Vec<u32>,
    pub columns: Vec<Buffer>,
}

#[derive(Default)]
#[repr(align(128))]
pub struct Departures {
    /// The jobs on this chunk that have commands for it.
    pub local_jobs: Vec<u32>,
    /// From other jobs, and then from those.
    pub edits: Vec<RowEdit>,
    /// Ascending.
    pub holes: Vec<Row>,
    /// By the components of the destination.
    pub migrations: Shelf<SmallVec<[ComponentId; 16]>, Migration>,
    pub despawned: Vec<Entity>,
    pub inserted: Vec<(Entity, ComponentId)>,
    pub removed: Vec<(Entity, ComponentId)>,
}

impl Departures {
    pub fn prepare(
        &mut self,
        mut chunk: ChunkMut<'_>,
        jobs: &[impl AsRef<Commands>],
        registry: &Registry,
    ) {
        for job in self.local_jobs.drain(..) {
            let commands = jobs[job as usize].as_ref();
            for &(row, action) in &commands.local_actions {
                match action {
                    Action::Despawn => chunk.doomed().insert(row.into()),
                    _ => self.edits.extend(RowEdit::new(row, action, job, commands, registry)),
                }
            }
        }
        chunk.doomed().list_into(&mut self.holes);
        let entities = chunk.entities();
        self.despawned.extend(self.holes.iter().map(|&row| entities[usize::from(row)]));
        if !self.edits.is_empty() {
            self.edit_rows(&mut chunk, jobs, registry);
            chunk.doomed().drain_into(&mut self.holes);
        }
        chunk.doomed().clear();
    }

    /// Applies the last edit of each component of each row that is not despawned. A row that
    /// changes archetype is staged, and joins the doomed.
    fn edit_rows(
        &mut self,
        chunk: &mut ChunkMut<'_>,
        jobs: &[impl AsRef<Commands>],
        registry: &Registry,
    ) {
        let values =
            |it: ValueRef| &jobs[it.job as usize].as_ref().values.in_use()[it.buffer as usize].1;
        let mut components = SmallVec::new();
        let mut gained: SmallVec<[(ComponentId, ValueRef); 4]> = SmallVec::new();
        self.edits.sort_by_key(|edit| (edit.row, edit.component, edit.job));
        for edits in self.edits.chunk_by(|a, b| a.row == b.row) {
            let row = edits[0].row;
            if chunk.doomed().contains(row.into()) {
                continue;
            }
            let (entity, removals) = (chunk.entities()[usize::from(row)], self.removed.len());
            gained.clear();
            for edits in edits.chunk_by(|a, b| a.component == b.component) {
                let RowEdit { component, value, .. } = edits[edits.len() - 1];
                match (chunk.archetype.column_of_id(component), value) {
                    (Some(column), Some(value)) => {
                        let buffer = chunk.write_buffer(column, Rows::Only(&[row]));
                        let (source, index) = (values(value), value.row as usize);
                        match buffer.descriptor().take_over() {
                            Some(take_over) => take_over((buffer, row.into()), (source, index)),
                            None => buffer.scatter_from(source, index, &[row]),
                        }
                    }
                    (Some(_), None) => self.removed.push((entity, component)),
                    (None, Some(value)) => gained.push((component, value)),
                    (None, None) => {}
                }
            }
            let lost = &self.removed[removals..];
            if gained.is_empty() && lost.is_empty() {
                continue;
            }

            components.clear();
            let had = chunk.archetype.components().iter().copied();
            components.extend(had.filter(|&id| !lost.contains(&(entity, id))));
            components.extend(gained.iter().map(|&(id, _)| id));
            components.sort_unstable();
            let (_, migration) = self.migrations.entry(&components, || Migration {
                rows: Vec::new(),
                columns: components
                    .iter()
                    .map(|&id| Buffer::new(registry.descriptor(id).clone()))
                    .collect(),
            });
            migration.rows.push(row.into());
            for &(id, value) in &gained {
                let (column, source) =
                    (components.partition_point(|&it| it < id), value.row as usize);
                migration.columns[column].extend_from(values(value), source..source + 1);
                self.inserted.push((entity, id));
            }
            chunk.doomed().insert(row.into());
        }

        for (components, Migration { rows, columns }) in self.migrations.in_use_mut() {
            for (&id, staged) in components.iter().zip(columns) {
                if let Some(column) = chunk.archetype.column_of_id(id) {
                    staged.gather_from(&chunk.columns[column], rows);
                }
            }
        }
    }

    pub fn clear(&mut self) {
        clear_for_reuse(&mut self.edits);
        clear_for_reuse(&mut self.holes);
        clear_for_reuse(&mut self.despawned);
        clear_for_reuse(&mut self.inserted);
        clear_for_reuse(&mut self.removed);
        self.migrations.clear(|migration| {
            clear_for_reuse(&mut migration.rows);
            migration.columns.iter_mut().for_each(Buffer::clear_for_reuse);
        });
    }
}
