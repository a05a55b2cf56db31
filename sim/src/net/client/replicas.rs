//! The entities that a client has of one world, and how records change them.
//!
//! Packets come in any order, so each seat and each entity knows the round that last set it.

use std::sync::Arc;

use hashbrown::HashMap;
use nextthink_core::{Entity, Tick};

use crate::net::bits::{BitReader, Malformed, Parsed};
use crate::net::body::{Heading, Round, read_entity, read_gap};
use crate::net::class::{ClassKey, NetClass, TELEPORT, read_scope};
use crate::net::field::{Blob, Cell, Reader, Scope};
use crate::net::protocol::Protocol;
use crate::net::schema::Schema;

/// Far above real use, so that a broken server cannot exhaust memory.
const MOST_SEATS: usize = 1 << 22;
const MOST_GROUPS: usize = 1 << 16;

/// A group, and an index in it.
type SeatId = (u32, u32);

pub struct Replica {
    pub class: Arc<NetClass>,
    pub scope: Scope,
    cells: Box<[Cell]>,
    blobs: Box<[Blob]>,
    /// That of its last record.
    pub tick: Tick,
    /// Whether it is listed as changed.
    pub is_listed: bool,
    seat: SeatId,
    round: Round,
}

impl Replica {
    pub fn reader<'a>(&'a self, schema: &'a Schema, component: u16) -> Option<Reader<'a>> {
        let part = self.class.part(component)?;
        let row = (&self.cells[part.cell..], &self.blobs[part.blob..]);
        Some(schema.reader(component, row, (self.scope, self.tick)))
    }
}

/// What a record did, besides changing values.
#[derive(Clone, Copy)]
pub enum Upshot {
    Entered,
    Teleported,
    /// It has gained or lost components, or fields.
    Reshaped,
    Left,
    Destroyed,
}

#[derive(Default)]
pub struct Replicas {
    pub all: HashMap<Entity, Replica>,
    /// Those that have had a record since this was last emptied.
    pub changed: Vec<Entity>,
    pub upshots: Vec<(Entity, Upshot)>,
    groups: HashMap<u32, (Arc<NetClass>, Scope)>,
    seats: HashMap<SeatId, (Option<Entity>, Round)>,
}

impl Replicas {
    pub fn read_section(
        &mut self,
        heading: &Heading,
        input: &mut BitReader<'_>,
        (protocol, schema): (&Protocol, &Schema),
    ) -> Parsed<()> {
        let group = input.gamma()?;
        let key = ClassKey::read(input, protocol.classes.all().len(), schema.shapes.len())?;
        let scope = read_scope(input)?;
        if self.groups.len() >= MOST_GROUPS {
            return Err(Malformed("there are too many classes"));
        }
        let make = || (Arc::new(NetClass::new(key.clone(), schema)), scope);
        let (class, known_scope) = self.groups.entry(group).or_insert_with(make).clone();
        if (&class.key, known_scope) != (&key, scope) {
            return Err(Malformed("a group has changed its class"));
        }

        let mut next = 0u32;
        while let Some(gap) = read_gap(input)? {
            let index = next.checked_add(gap).filter(|_| self.seats.len() < MOST_SEATS);
            next = index.ok_or(Malformed("there are too many entities"))?;
            let seat = (group, next);
            if input.flag()? {
                self.read_update(seat, heading, (&class, scope), input)?;
            } else if input.flag()? {
                self.read_full(seat, heading, (&class, scope), input)?;
            } else {
                let upshot = if input.flag()? { Upshot::Destroyed } else { Upshot::Left };
                self.reseat(seat, None, heading.round, upshot);
            }
        }
        Ok(())
    }

    fn read_update(
        &mut self,
        seat: SeatId,
        heading: &Heading,
        (class, scope): (&NetClass, Scope),
        input: &mut BitReader<'_>,
    ) -> Parsed<()> {
        let occupant = self.seats.get_mut(&seat).filter(|(_, round)| *round < heading.round);
        let entity = occupant.and_then(|(entity, round)| {
            *round = heading.round;
            *entity
        });
        let replica = entity.and_then(|it| self.all.get_mut(&it)).filter(|it| it.seat == seat);
        let Some((entity, replica)) = entity.zip(replica) else {
            // It has been overtaken, and is only read to get past it.
            let (mut cells, mut blobs) = blank(class);
            return read_changes(class, scope, (&mut cells, &mut blobs), input);
        };
        let jumps = replica.cells[TELEPORT];
        read_changes(class, scope, (&mut replica.cells, &mut replica.blobs), input)?;
        (replica.round, replica.tick) = (heading.round, heading.tick);
        if replica.cells[TELEPORT] != jumps {
            self.upshots.push((entity, Upshot::Teleported));
        }
        if !std::mem::replace(&mut replica.is_listed, true) {
            self.changed.push(entity);
        }
        Ok(())
    }

    fn read_full(
        &mut self,
        seat: SeatId,
        heading: &Heading,
        (class, scope): (&Arc<NetClass>, Scope),
        input: &mut BitReader<'_>,
    ) -> Parsed<()> {
        let (entity, (mut cells, mut blobs)) = (read_entity(input)?, blank(class));
        class
            .wires(scope)
            .iter()
            .try_for_each(|wire| wire.read((&mut cells, &mut blobs), input))?;
        let Heading { round, tick, .. } = *heading;
        if !self.reseat(seat, Some(entity), round, Upshot::Left)
            || self.all.get(&entity).is_some_and(|it| it.round > round)
        {
            return Ok(());
        }
        let (class, jumps) = (class.clone(), cells[TELEPORT]);
        let replica = Replica { class, scope, cells, blobs, tick, is_listed: true, seat, round };
        let old = self.all.insert(entity, replica);
        if old.as_ref().is_none_or(|old| !old.is_listed) {
            self.changed.push(entity);
        }
        let upshots = match old {
            None => [Some(Upshot::Entered), None],
            Some(old) => [
                (old.seat != seat).then_some(Upshot::Reshaped),
                (jumps != 0 && jumps != old.cells[TELEPORT]).then_some(Upshot::Teleported),
            ],
        };
        self.upshots.extend(upshots.into_iter().flatten().map(|upshot| (entity, upshot)));
        Ok(())
    }

    /// Gives a seat another occupant, or none. Returns false if a later round has been there.
    fn reseat(
        &mut self,
        seat: SeatId,
        occupant: Option<Entity>,
        round: Round,
        upshot: Upshot,
    ) -> bool {
        let entry = self.seats.entry(seat).or_default();
        if entry.1 >= round {
            return false;
        }
        let (former, _) = std::mem::replace(entry, (occupant, round));
        if let Some(former) = former.filter(|_| former != occupant)
            && self.all.get(&former).is_some_and(|it| it.seat == seat)
        {
            self.all.remove(&former);
            self.upshots.push((former, upshot));
        }
        true
    }
}

fn blank(class: &NetClass) -> (Box<[Cell]>, Box<[Blob]>) {
    (vec![0; class.cells].into(), vec![None; class.blobs].into())
}

#[inline]
fn read_changes(
    class: &NetClass,
    scope: Scope,
    (cells, blobs): (&mut [Cell], &mut [Blob]),
    input: &mut BitReader<'_>,
) -> Parsed<()> {
    for wire in class.wires(scope) {
        if input.flag()? {
            wire.read((cells, blobs), input)?;
        }
    }
    Ok(())
}
