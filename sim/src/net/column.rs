//! A replicated component with its type erased: one virtual call for each chunk.

use std::any::Any;
use std::borrow::Cow;
use std::marker::PhantomData;

use nextthink_core::engine::{Chunk, Row, RowSet};
use nextthink_core::{Component, Tick};

use super::class::{CHANGED, NetClass, Part};
use super::field::{Blob, Cell, Codec, Layout, Mode, Quantised, Reader, Replicate, Scope, Writer};
use super::schema::Schema;
use crate::space::Position;

/// How a component becomes slots.
pub trait Format<T>: Send + Sync + 'static {
    fn describe(&self, layout: &mut Layout<'_>);
    fn differs(&self, a: &T, b: &T) -> bool;
    fn write(&self, value: &T, out: &mut Writer<'_>);
    fn read(&self, input: &mut Reader<'_>) -> Option<T>;
}

pub struct Derived;

impl<T: Replicate> Format<T> for Derived {
    fn describe(&self, layout: &mut Layout<'_>) {
        T::describe(layout);
    }

    #[inline(always)]
    fn differs(&self, a: &T, b: &T) -> bool {
        a.differs(b)
    }

    #[inline(always)]
    fn write(&self, value: &T, out: &mut Writer<'_>) {
        value.write(out);
    }

    fn read(&self, input: &mut Reader<'_>) -> Option<T> {
        T::read(input)
    }
}

pub struct Whole<C>(pub C);

impl<T: PartialEq, C: Codec<T> + Send + Sync + 'static> Format<T> for Whole<C> {
    fn describe(&self, layout: &mut Layout<'_>) {
        layout.field("0", Mode::Current, Scope::Everyone, &self.0);
    }

    #[inline(always)]
    fn differs(&self, a: &T, b: &T) -> bool {
        a != b
    }

    #[inline(always)]
    fn write(&self, value: &T, out: &mut Writer<'_>) {
        self.0.write(value, out);
    }

    fn read(&self, input: &mut Reader<'_>) -> Option<T> {
        input.field(&self.0)
    }
}

#[derive(Debug)]
pub struct PositionBy(pub Quantised);

impl Codec<Position> for PositionBy {
    fn layout(&self, layout: &mut Layout<'_>) {
        Codec::<glam::Vec3>::layout(&self.0, layout);
    }

    #[inline(always)]
    fn write(&self, value: &Position, out: &mut Writer<'_>) {
        self.0.write(&value.0, out);
    }

    fn read(&self, input: &mut Reader<'_>) -> Option<Position> {
        self.0.read(input).map(Position)
    }
}

/// One component of a chunk's rows, to be brought up to date.
pub struct Update<'a> {
    pub schema: &'a Schema,
    pub class: &'a NetClass,
    pub part: Part,
    pub chunk: &'a Chunk,
    /// What the rows were made from, but for `arrivals`.
    pub before: Option<&'a Chunk>,
    pub arrivals: (&'a [Row], &'a RowSet),
    pub cells: &'a mut [Cell],
    pub blobs: &'a mut [Blob],
    pub tick: Tick,
    pub now: Cell,
    /// Takes the rows that changed, if anyone needs them.
    pub changed: Option<&'a mut Vec<Row>>,
    /// Takes each row and slot that has a value that cannot be sent, and why.
    pub faults: &'a mut dyn FnMut(usize, (usize, String)),
}

pub trait Column: Send + Sync {
    fn name(&self) -> Cow<'static, str>;
    fn describe(&self, layout: &mut Layout<'_>);
    fn is_in(&self, chunk: &Chunk) -> bool;
    fn quantise(&self, update: Update<'_>);
    /// It leaves `value` alone unless that is an `Option` of the component.
    fn read_into(&self, input: &mut Reader<'_>, value: &mut dyn Any);
}

pub fn read<T: Component>(column: &dyn Column, input: &mut Reader<'_>) -> Option<T> {
    let mut value = None;
    column.read_into(input, &mut value);
    value
}

pub struct Typed<T, F>(F, PhantomData<fn() -> T>);

impl<T, F> Typed<T, F> {
    pub fn new(format: F) -> Self {
        Self(format, PhantomData)
    }
}

impl<T: Component, F: Format<T>> Column for Typed<T, F> {
    fn name(&self) -> Cow<'static, str> {
        T::name()
    }

    fn describe(&self, layout: &mut Layout<'_>) {
        self.0.describe(layout);
    }

    fn is_in(&self, chunk: &Chunk) -> bool {
        chunk.has::<T>()
    }

    fn quantise(&self, update: Update<'_>) {
        let Update { schema, class, part, cells, blobs, tick, now, mut changed, faults, .. } =
            update;
        let values = update.chunk.column::<T>().expect("the class has it");
        let old = update.before.and_then(Chunk::column::<T>).unwrap_or_default();
        let (shape, mut fault) = (&schema.shapes[usize::from(part.component)], None);
        let mut write = |row: usize| {
            let cells = &mut cells[row * class.cells..][..class.cells];
            let mut out = Writer {
                slots: &shape.slots,
                cells: &mut cells[part.cell..][..shape.slots.len()],
                blobs: &mut blobs[row * class.blobs + part.blob..][..shape.blobs],
                enums: &schema.enums,
                tick,
                now,
                position: 0,
                has_changed: false,
                fault: &mut fault,
            };
            self.0.write(&values[row], &mut out);
            let has_changed = out.finish();
            cells[CHANGED] = std::hint::select_unpredictable(has_changed, now, cells[CHANGED]);
            if let Some(changed) = changed.as_mut().filter(|_| has_changed) {
                changed.push(row as Row);
            }
            if let Some(fault) = fault.take() {
                faults(row, fault);
            }
        };

        let (listed, arrivals) = update.arrivals;
        let common = if std::ptr::eq(values, old) { 0 } else { values.len().min(old.len()) };
        let mut rows = Vec::with_capacity(common + listed.len());
        // Listing them first spares a branch that cannot be predicted.
        rows.resize(common, 0);
        let mut count = 0;
        for (row, (new, old)) in values.iter().zip(&old[..common]).enumerate() {
            rows[count] = row as Row;
            count += usize::from(self.0.differs(new, old) & !arrivals.contains(row));
        }
        rows.truncate(count);
        rows.extend_from_slice(listed);
        rows.into_iter().for_each(|row| write(row.into()));
    }

    fn read_into(&self, input: &mut Reader<'_>, value: &mut dyn Any) {
        if let Some(value) = value.downcast_mut() {
            *value = self.0.read(input);
        }
    }
}
