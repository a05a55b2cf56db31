//! What is sent of one tick only: changes that are sent one by one, queues, and effects.

use std::collections::VecDeque;

use glam::Vec3;
use hashbrown::HashMap;
use nextthink_core::{Entity, Tick};

use crate::net::bits::BitWriter;
use crate::net::class::NetClass;
use crate::net::control::{ToClient, encode};
use crate::net::field::{Blob, Cell, Field, Mode, Scope, Stamp, stamp_of};
use crate::net::schema::Schema;
use crate::net::terms::Audience;
use crate::worlds::WorldId;

pub struct Note {
    pub is_reliable: bool,
    /// By scope. `None` where the field is hidden.
    pub messages: [Option<Vec<u8>>; 3],
}

/// The tick being recorded.
#[derive(Clone, Copy)]
pub struct Occasion<'a> {
    pub schema: &'a Schema,
    pub world: WorldId,
    pub tick: Tick,
    pub stamp: Stamp,
}

impl Occasion<'_> {
    /// Calls `add` with the notes of a row. One that `is_new` has no changes, only queues.
    pub fn write_notes(
        &self,
        (entity, is_new): (Entity, bool),
        class: &NetClass,
        (cells, blobs): (&[Cell], &[Blob]),
        mut add: impl FnMut(Note),
    ) {
        let Self { schema, world, tick, stamp } = *self;
        for part in &class.parts {
            let (shape, component) = (&schema.shapes[usize::from(part.component)], part.component);
            let row = (&cells[part.cell..], &blobs[part.blob..]);
            let has_changed =
                |field: &Field| row.0[field.slots.clone()].iter().any(|&it| stamp_of(it) == stamp);
            let note = |least: Scope, queue: Option<u16>, is_reliable| {
                let message = |scope| {
                    let mut out = BitWriter::default();
                    out.put(scope as u64, 2);
                    shape.wires(scope, queue).for_each(|wire| wire.write(row, &mut out));
                    let bytes = out.bytes().to_vec();
                    encode(&ToClient::Note { world, tick, entity, component, queue, bytes })
                };
                Note {
                    is_reliable,
                    messages: Scope::ALL.map(|it| (it >= least).then(|| message(it))),
                }
            };
            let watched = shape.fields.iter().filter(|it| it.mode == Mode::EveryChange && !is_new);
            if let Some(scope) = watched.filter(|it| has_changed(it)).map(|it| it.scope).min() {
                add(note(scope, None, true));
            }
            for (number, field) in (0..).zip(&shape.fields) {
                if let Mode::Queue { is_reliable } = field.mode
                    && has_changed(field)
                {
                    add(note(field.scope, Some(number), is_reliable));
                }
            }
        }
    }
}

pub struct PlacedEffect {
    pub audience: Audience,
    pub place: Vec3,
    pub message: Vec<u8>,
}

struct Batch {
    stamp: Stamp,
    notes: HashMap<Entity, Vec<Note>>,
    /// By their first coordinate.
    effects: Vec<PlacedEffect>,
}

/// Kept until every client has had its turn. Oldest first.
#[derive(Default)]
pub struct Recent(VecDeque<Batch>);

impl Recent {
    pub fn add(
        &mut self,
        stamp: Stamp,
        all: impl Iterator<Item = (Entity, Note)>,
        mut effects: Vec<PlacedEffect>,
    ) {
        effects.retain(|effect| effect.place.is_finite());
        effects.sort_by(|a, b| a.place.x.total_cmp(&b.place.x));
        let mut notes: HashMap<_, Vec<_>> = HashMap::new();
        all.for_each(|(entity, note)| notes.entry(entity).or_default().push(note));
        if !notes.is_empty() || !effects.is_empty() {
            self.0.push_back(Batch { stamp, notes, effects });
        }
    }

    pub fn forget_up_to(&mut self, stamp: Stamp) {
        while self.0.pop_front_if(|batch| batch.stamp <= stamp).is_some() {}
    }

    pub fn notes_after(&self, entity: Entity, stamp: Stamp) -> impl Iterator<Item = &Note> {
        self.after(stamp).filter_map(move |batch| batch.notes.get(&entity)).flatten()
    }

    pub fn effects_near(
        &self,
        eye: Vec3,
        radius: f32,
        stamp: Stamp,
    ) -> impl Iterator<Item = &PlacedEffect> {
        let in_band = self.after(stamp).flat_map(move |Batch { effects, .. }| {
            let first = effects.partition_point(|it| it.place.x < eye.x - radius);
            effects[first..].iter().take_while(move |it| it.place.x <= eye.x + radius)
        });
        in_band.filter(move |effect| effect.place.distance_squared(eye) <= radius * radius)
    }

    fn after(&self, stamp: Stamp) -> impl Iterator<Item = &Batch> {
        self.0.range(self.0.partition_point(|batch| batch.stamp <= stamp)..)
    }
}
