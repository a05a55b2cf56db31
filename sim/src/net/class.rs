//! Entities of one class and with the same replicated components, as rows of cells.
//!
//! ```text
//! row = entity  changed  special  teleport  the slots of each component
//! ```

use smallvec::SmallVec;

use super::bits::{BitReader, BitWriter, Malformed, Parsed};
use super::field::Scope;
use super::schema::{Schema, Wire};

pub const ENTITY: usize = 0;
/// The stamp of the last change of any kind.
pub const CHANGED: usize = 1;
/// That of the last one that takes more than sending slots: of its audience, or with a note.
pub const SPECIAL: usize = 2;
/// A slot that takes another value, other than 0, each time the entity jumps.
pub const TELEPORT: usize = 3;
pub const TELEPORT_BITS: u32 = 12;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ClassKey {
    /// One more than the class's number in the protocol, or 0.
    pub class: u16,
    /// Ascending.
    pub components: SmallVec<[u16; 8]>,
}

impl ClassKey {
    pub fn write(&self, out: &mut BitWriter) {
        out.gamma(u32::from(self.class) + 1);
        let mut next = 0;
        for &component in &self.components {
            out.gamma(u32::from(component) - next + 2);
            next = u32::from(component) + 1;
        }
        out.gamma(1);
    }

    pub fn read(input: &mut BitReader<'_>, classes: usize, components: usize) -> Parsed<Self> {
        let below = |number: u64, limit: usize| {
            let known = u16::try_from(number).ok().filter(|&it| usize::from(it) < limit);
            known.ok_or(Malformed("a class or component is unknown"))
        };
        let class = below(u64::from(input.gamma()?) - 1, classes + 1)?;
        let (mut key, mut next) = (Self { class, components: SmallVec::new() }, 0);
        while let Some(gap) = input.gamma()?.checked_sub(2) {
            key.components.push(below(next + u64::from(gap), components)?);
            next += u64::from(gap) + 1;
        }
        Ok(key)
    }
}

/// Where a component's slots begin in a row.
#[derive(Clone, Copy)]
pub struct Part {
    pub component: u16,
    pub cell: usize,
    pub blob: usize,
}

pub struct NetClass {
    pub key: ClassKey,
    pub parts: Vec<Part>,
    /// In a row.
    pub cells: usize,
    pub blobs: usize,
    wires: [Vec<Wire>; 3],
}

impl NetClass {
    pub fn new(key: ClassKey, schema: &Schema) -> Self {
        let (mut parts, mut cells, mut blobs) = (Vec::new(), TELEPORT + 1, 0);
        let teleport = Wire { cell: TELEPORT as u32, bits: TELEPORT_BITS, blob: 0 };
        let mut wires = Scope::ALL.map(|_| vec![teleport]);
        for &component in &key.components {
            let shape = &schema.shapes[usize::from(component)];
            let placed = |it: Wire| Wire {
                cell: it.cell + cells as u32,
                blob: it.blob + blobs as u32,
                ..it
            };
            for (wires, scope) in wires.iter_mut().zip(Scope::ALL) {
                wires.extend(shape.wires(scope, None).map(placed));
            }
            parts.push(Part { component, cell: cells, blob: blobs });
            (cells, blobs) = (cells + shape.slots.len(), blobs + shape.blobs);
        }
        Self { key, parts, cells, blobs, wires }
    }

    /// The slots that are sent to `scope`. The others leave no trace.
    #[inline]
    pub fn wires(&self, scope: Scope) -> &[Wire] {
        &self.wires[scope as usize]
    }

    #[inline]
    pub fn part(&self, component: u16) -> Option<Part> {
        self.parts.iter().find(|part| part.component == component).copied()
    }
}

pub fn read_scope(input: &mut BitReader<'_>) -> Parsed<Scope> {
    Scope::ALL.get(input.take(2)? as usize).copied().ok_or(Malformed("a scope is unknown"))
}
