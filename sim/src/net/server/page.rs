//! The quantised rows of one chunk, in the chunk's own order, each slot with its last change.

use std::sync::Arc;

use nextthink_core::engine::{Chunk, ChunkId, Row, RowSet};
use nextthink_core::{Entity, WorldState};

use super::circles::{Circle, Happening, TagColumns, Tags};
use super::notes::{Note, Occasion};
use crate::net::class::{CHANGED, ENTITY, NetClass, SPECIAL};
use crate::net::column::{Column, Update};
use crate::net::field::{Blob, Cell, Scope, VALUE_BITS};
use crate::space::{Layer, Position};

/// A class, and its number in a table.
pub type NumberedClass = (u32, Arc<NetClass>);

#[derive(Default)]
pub struct Page {
    /// `None` if the chunk is not replicated.
    pub class: Option<NumberedClass>,
    pub cells: Vec<Cell>,
    pub blobs: Vec<Blob>,
}

/// The two versions of the world.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub before: &'a WorldState,
    pub after: &'a WorldState,
    pub columns: &'a [Arc<dyn Column>],
    pub occasion: Occasion<'a>,
}

/// The job of one chunk that has changed. The buffers are kept.
#[derive(Default)]
#[repr(align(128))]
pub struct Work {
    pub class: Option<NumberedClass>,
    /// Rows that have another entity than before.
    arrivals: Vec<Row>,
    /// The tags that each had, and whether its old row can be carried over.
    origins: Vec<(Option<Tags>, bool)>,
    carried_cells: Vec<Cell>,
    carried_blobs: Vec<Blob>,
    changed: Vec<Row>,
    pub happenings: Vec<(Circle, Entity, Happening)>,
    pub notes: Vec<(Entity, Note)>,
    /// The first entity that has something unsendable, what that is, and why.
    pub fault: Option<(Entity, String, String)>,
    pub fault_count: usize,
}

impl Page {
    #[inline(always)]
    pub fn row(&self, class: &NetClass, row: usize) -> (&[Cell], &[Blob]) {
        (
            &self.cells[row * class.cells..][..class.cells],
            &self.blobs[row * class.blobs..][..class.blobs],
        )
    }

    #[inline(always)]
    pub fn class_number(&self) -> Option<u32> {
        self.class.as_ref().map(|it| it.0)
    }
}

impl Work {
    /// Notes who has come and gone, while all pages are as they were.
    pub fn survey(
        &mut self,
        id: ChunkId,
        pages: &[Page],
        step: &Step<'_>,
        is_replicated: impl Fn(ChunkId) -> bool,
    ) {
        let (page, class) = (&pages[id.index()], self.class.as_ref().map(|it| it.0));
        let old_chunk = step.before.chunk(id).filter(|_| page.class.is_some());
        let old = old_chunk.map_or(&[][..], Chunk::entities);
        let new = step.after.chunk(id).filter(|_| class.is_some()).map_or(&[][..], Chunk::entities);
        let common = if page.class_number() == class { old.len().min(new.len()) } else { 0 };
        self.arrivals.clear();
        if !std::ptr::eq(old, new) {
            let differing = (0..common).filter(|&row| old[row] != new[row]);
            self.arrivals.extend(differing.map(|row| row as Row));
        }

        if let Some(tags) = old_chunk.map(TagColumns::of) {
            for row in self.arrivals.iter().map(|&row| row.into()).chain(common..old.len()) {
                if let Some(circle) = tags.at(row).circle()
                    && !step.after.place(old[row]).is_some_and(|it| is_replicated(it.chunk()))
                {
                    self.happenings.push((circle, old[row], Happening::Left));
                }
            }
        }

        self.arrivals.extend((common..new.len()).map(|row| row as Row));
        self.arrivals.iter().for_each(|&row| step.before.prefetch(new[usize::from(row)]));
        self.origins.clear();
        for &row in &self.arrivals {
            let origin = step.before.place(new[usize::from(row)]).and_then(|place| {
                let page = pages.get(place.chunk().index())?;
                let (number, old_class) = page.class.as_ref()?;
                let tags = TagColumns::of(step.before.chunk(place.chunk())?).at(place.row());
                if Some(*number) == class {
                    let (cells, blobs) = page.row(old_class, place.row());
                    self.carried_cells.extend_from_slice(cells);
                    self.carried_blobs.extend_from_slice(blobs);
                }
                Some((Some(tags), Some(*number) == class))
            });
            self.origins.push(origin.unwrap_or((None, false)));
        }
    }

    /// Brings the page up to date.
    pub fn update(&mut self, id: ChunkId, page: &mut Page, step: &Step<'_>) {
        let is_same_class = page.class_number() == self.class.as_ref().map(|it| it.0);
        let (Some((_, class)), Some(chunk)) = (self.class.clone(), step.after.chunk(id)) else {
            return *page = Page::default();
        };
        page.class = self.class.take();
        let (entities, now) = (chunk.entities(), step.occasion.stamp << VALUE_BITS);
        let before = step.before.chunk(id).filter(|_| is_same_class);
        let (mut arrived, mut fresh) = (RowSet::default(), RowSet::default());
        self.settle_arrivals(page, &class, entities, now, [&mut arrived, &mut fresh]);
        self.retag(page, &class, (before, chunk), &arrived, now);

        let shapes =
            class.parts.iter().map(|it| &step.occasion.schema.shapes[usize::from(it.component)]);
        let (has_notes, tags) =
            (shapes.clone().any(|shape| shape.has_notes), TagColumns::of(chunk));
        let has_circles = tags.has_circles();
        for (&part, shape) in class.parts.iter().zip(shapes) {
            let column = &step.columns[usize::from(part.component)];
            let (fault, count) = (&mut self.fault, &mut self.fault_count);
            column.quantise(Update {
                schema: step.occasion.schema,
                class: &class,
                part,
                chunk,
                before,
                arrivals: (&self.arrivals, &arrived),
                cells: &mut page.cells,
                blobs: &mut page.blobs,
                tick: step.occasion.tick,
                now,
                changed: (has_circles || shape.has_notes).then_some(&mut self.changed),
                faults: &mut |row, (slot, problem)| {
                    *count += 1;
                    let field = shape.fields.iter().rfind(|it| it.slots.start <= slot);
                    let name = || format!("{}.{}", column.name(), field.map_or("", |it| it.name));
                    fault.get_or_insert_with(|| (entities[row], name(), problem));
                },
            });
        }

        self.changed.sort();
        self.changed.dedup();
        for row in self.changed.drain(..).map(usize::from) {
            let (entity, known) = (entities[row], self.notes.len());
            self.happenings
                .extend(tags.at(row).circle().map(|it| (it, entity, Happening::Changed)));
            if has_notes {
                let add = |note| self.notes.push((entity, note));
                step.occasion.write_notes(
                    (entity, fresh.contains(row)),
                    &class,
                    page.row(&class, row),
                    add,
                );
            }
            if self.notes.len() > known {
                page.cells[row * class.cells + SPECIAL] = now;
            }
        }
    }

    fn settle_arrivals(
        &mut self,
        page: &mut Page,
        class: &NetClass,
        entities: &[Entity],
        now: Cell,
        [arrived, fresh]: [&mut RowSet; 2],
    ) {
        page.cells.resize(entities.len() * class.cells, 0);
        page.blobs.resize(entities.len() * class.blobs, None);
        let (mut old_cells, mut old_blobs) =
            (self.carried_cells.chunks(class.cells), self.carried_blobs.drain(..));
        for (row, &(_, is_carried)) in
            self.arrivals.iter().map(|&it| usize::from(it)).zip(&self.origins)
        {
            let cells = &mut page.cells[row * class.cells..][..class.cells];
            let blobs = &mut page.blobs[row * class.blobs..][..class.blobs];
            arrived.insert(row);
            if is_carried {
                cells.copy_from_slice(old_cells.next().expect("the survey kept it"));
                blobs.iter_mut().zip(&mut old_blobs).for_each(|(own, old)| *own = old);
            } else {
                // A client may know it from before, so every slot but a queue's counts as changed.
                fresh.insert(row);
                cells.fill(0);
                class.wires(Scope::Owner).iter().for_each(|it| cells[it.cell as usize] = now);
                blobs.fill(None);
                (cells[ENTITY], cells[CHANGED], cells[SPECIAL]) =
                    (entities[row].to_bits(), now, now);
            }
        }
        drop(old_blobs);
        self.carried_cells.clear();
    }

    /// Deals with the rows whose audience, owner or team is new.
    fn retag(
        &mut self,
        page: &mut Page,
        class: &NetClass,
        (before, chunk): (Option<&Chunk>, &Chunk),
        arrived: &RowSet,
        now: Cell,
    ) {
        let (tags, entities) = (TagColumns::of(chunk), chunk.entities());
        let is_placed = chunk.has::<Position>() && chunk.has::<Layer>();
        let old = before.map(TagColumns::of).filter(|old| !old.is_like(&tags));
        let stayers = old.into_iter().flat_map(|old| {
            let rows = (0..entities.len()).filter(|&row| !arrived.contains(row));
            rows.map(move |row| (row, (Some(old.at(row)), true)))
        });
        let arrivals =
            self.arrivals.iter().map(|&row| row.into()).zip(self.origins.iter().copied());
        for (row, (old, is_carried)) in arrivals.chain(stayers) {
            let (new, entity) = (tags.at(row), entities[row]);
            if new.audience.is_spatial() && !is_placed {
                let problem = format!("`{:?}` needs a `Position` and a `Layer`", new.audience);
                self.fault_count += 1;
                self.fault.get_or_insert((entity, "Audience".into(), problem));
            }
            if old != Some(new) || !is_carried {
                let cells = &mut page.cells[row * class.cells..];
                (cells[CHANGED], cells[SPECIAL]) = (now, now);
                let left = old.and_then(|it| it.circle()).map(|it| (it, entity, Happening::Left));
                self.happenings.extend(left);
                self.happenings.extend(new.circle().map(|it| (it, entity, Happening::Joined)));
            }
        }
    }
}
