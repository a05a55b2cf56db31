//! Snapshots and entities as JSON, for people to read.

use std::cell::RefCell;
use std::io::{self, BufWriter, Write};

use hashbrown::HashMap;
use serde::{Serialize, Serializer};

use super::erased::Printer;
use crate::codec::{Json, Object, unprintable};
use crate::entity::Entity;
use crate::snapshot::Snapshot;
use crate::state::WorldState;
use crate::storage::buffer::Buffer;

/// What a tick keeps beside the world, as JSON shows it.
pub trait Readable {
    fn held_messages(&self) -> Vec<Json>;
    /// Rewrites those of an entity's components that only the tick can put into words.
    fn clarify(&self, world: &WorldState, entity: Entity, components: &mut [(&str, Json)]);
}

impl<X: Readable> Snapshot<X> {
    /// Writes the tick, the resources, the held messages and every entity as JSON, with a line for
    /// each component. It is for reading and comparing, and cannot be loaded.
    ///
    /// A field is shown by serde if it has that, or else by `Debug`, or else by its type's name.
    pub fn write_json(&self, out: impl Write) -> io::Result<()> {
        #[derive(Serialize)]
        struct Document<'a, Entities> {
            tick: u64,
            timeline: u64,
            resources: Object<&'a str, Json>,
            held_messages: Vec<Json>,
            entities: Entities,
        }

        let resources = self.resources.by_name().into_iter();
        let document = Document {
            tick: self.tick().0,
            timeline: self.timeline().0,
            resources: Object(
                resources.map(|(name, (it, saver))| (name, saver.json(it))).collect(),
            ),
            held_messages: self.extra().held_messages(),
            entities: Dump::of(self),
        };
        let mut out = BufWriter::new(out);
        serde_json::to_writer_pretty(&mut out, &document)?;
        writeln!(out)?;
        out.flush()
    }

    /// The entity's components by name, as [`write_json`](Self::write_json) shows them; `None` if it
    /// is gone.
    pub fn entity_to_json(&self, entity: Entity) -> Option<String> {
        serde_json::to_string_pretty(&Dump::of(self).components(entity)?).ok()
    }
}

struct Dump<'a, X> {
    snapshot: &'a Snapshot<X>,
    printers: RefCell<HashMap<&'a str, Printer>>,
}

impl<'a, X: Readable> Dump<'a, X> {
    fn of(snapshot: &'a Snapshot<X>) -> Self {
        Self { snapshot, printers: RefCell::default() }
    }

    fn components(&self, entity: Entity) -> Option<Object<&'a str, Json>> {
        let place = self.snapshot.place(entity)?;
        let columns = self.snapshot.chunk(place.chunk())?.columns[1..].iter();
        let mut components: Vec<_> =
            columns.map(|it| (it.descriptor().name(), self.value(it, place.row()))).collect();
        self.snapshot.extra().clarify(self.snapshot, entity, &mut components);
        components.sort_by_key(|&(name, _)| name);
        Some(Object(components))
    }

    fn value(&self, column: &'a Buffer, row: usize) -> Json {
        let descriptor = column.descriptor();
        let Some(saver) = descriptor.saver() else {
            let plain = descriptor.value_layout().zip(column.bytes(row));
            return plain
                .map_or_else(|| unprintable(descriptor.name()), |(it, bytes)| it.json(bytes));
        };
        let mut printers = self.printers.borrow_mut();
        printers.entry(descriptor.name()).or_insert_with(|| saver.printer())(column, row)
    }
}

/// In the order of handles, so that two dumps can be compared line by line.
impl<X: Readable> Serialize for Dump<'_, X> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let chunks = self.snapshot.chunks.iter().flatten();
        let mut entities: Vec<Entity> = chunks.flat_map(|it| it.entities()).copied().collect();
        entities.sort_unstable();
        serializer.collect_map(entities.into_iter().map(|it| (it.to_string(), self.components(it))))
    }
}
