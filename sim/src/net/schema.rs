//! A protocol's components, laid out for one table of open enums.

use std::sync::Arc;

use nextthink_core::Tick;

use super::bits::{BitReader, BitWriter, Parsed};
use super::field::{Blob, Cell, Field, Layout, Mode, Reader, Scope, Slot, VALUE_MASK};
use crate::manifest::EnumTable;

/// Where a slot is in a row, and how it is sent.
#[derive(Clone, Copy)]
pub struct Wire {
    pub cell: u32,
    /// `BYTES` for a run of bytes.
    pub bits: u32,
    pub blob: u32,
}

impl Wire {
    /// Wider than any record that is put together in a word.
    pub const BYTES: u32 = 63;

    #[inline]
    pub fn write(self, (cells, blobs): (&[Cell], &[Blob]), out: &mut BitWriter) {
        match self.bits {
            Self::BYTES => out.run(blobs[self.blob as usize].as_deref().unwrap_or_default()),
            bits => out.put(cells[self.cell as usize] & VALUE_MASK, bits),
        }
    }

    #[inline]
    pub fn read(
        self,
        (cells, blobs): (&mut [Cell], &mut [Blob]),
        input: &mut BitReader<'_>,
    ) -> Parsed<()> {
        match self.bits {
            Self::BYTES => blobs[self.blob as usize] = Some(input.run()?.into()),
            bits => cells[self.cell as usize] = input.take(bits)?,
        }
        Ok(())
    }
}

/// One component.
pub struct Shape {
    pub fields: Vec<Field>,
    pub slots: Vec<Slot>,
    pub blobs: usize,
    /// Whether any field is sent on every change, or is a queue.
    pub has_notes: bool,
}

impl Shape {
    pub fn new(layout: Layout<'_>) -> Self {
        let has_notes = layout.fields.iter().any(|field| field.mode != Mode::Current);
        Self { blobs: layout.blobs(), fields: layout.fields, slots: layout.slots, has_notes }
    }

    /// The slots that are sent to `scope`: all but those of queues, and then those of `queue`.
    pub fn wires(&self, scope: Scope, queue: Option<u16>) -> impl Iterator<Item = Wire> {
        let state = self.fields.iter().filter(|it| !matches!(it.mode, Mode::Queue { .. }));
        let fields = state.chain(queue.and_then(|it| self.fields.get(usize::from(it))));
        fields.filter(move |field| field.scope <= scope).flat_map(|field| {
            field.slots.clone().scan(field.first_blob as u32, |blobs, cell| {
                let (blob, cell) = (*blobs, cell as u32);
                Some(match self.slots[cell as usize] {
                    Slot::Number { bits } => Wire { cell, bits: bits.into(), blob },
                    Slot::Bytes => {
                        *blobs += 1;
                        Wire { cell, bits: Wire::BYTES, blob }
                    }
                })
            })
        })
    }
}

pub struct Schema {
    pub enums: EnumTable,
    /// By the component's number in the protocol.
    pub shapes: Vec<Shape>,
}

impl Schema {
    pub fn new(
        enums: EnumTable,
        components: impl Iterator<Item = impl Fn(&mut Layout<'_>)>,
    ) -> Arc<Self> {
        let shape = |describe: &dyn Fn(&mut Layout<'_>)| {
            let mut layout = Layout::new(&enums);
            describe(&mut layout);
            Shape::new(layout)
        };
        let shapes = components.map(|it| shape(&it)).collect();
        Arc::new(Self { enums, shapes })
    }

    /// Reads a component from slots that begin with its own.
    pub fn reader<'a>(
        &'a self,
        component: u16,
        (cells, blobs): (&'a [Cell], &'a [Blob]),
        (scope, tick): (Scope, Tick),
    ) -> Reader<'a> {
        let (fields, enums) = (&self.shapes[usize::from(component)].fields, &self.enums);
        Reader { fields, cells, blobs, enums, scope, tick, position: (0, 0) }
    }
}
