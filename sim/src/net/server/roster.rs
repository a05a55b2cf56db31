//! What one client has been told of one world's entities.
//!
//! ```text
//! free -> present, not acknowledged -> present -> leaving -> free
//!                                         \-> superseded -/
//! ```
//!
//! A seat is reused only once its leaving has been acknowledged, and changes are sent only once a
//! full state has. So an index never makes a client change the wrong entity.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use hashbrown::HashMap;
use nextthink_core::Entity;
use nextthink_core::engine::Place;

use super::page::NumberedClass;
use crate::net::body::Round;
use crate::net::class::NetClass;
use crate::net::field::{Scope, Stamp};
use crate::net::terms::Audience;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct SeatId {
    pub group: u32,
    pub index: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Free,
    Present,
    /// Present, with a record on its way through the reliable stream.
    Streaming,
    /// The entity has a seat in another group. The client keeps this one until it has that.
    Superseded,
    Left,
    Destroyed,
}

#[derive(Clone, Copy)]
pub struct Seat {
    pub entity: Entity,
    /// The client has all changes up to this. 0 until it has acknowledged a full state.
    pub baseline: Stamp,
    /// The round from which acknowledgements count.
    since: Round,
    /// Where the entity was last found.
    pub place: Place,
    /// The low bits of the round in which it was last sent, or had nothing to send.
    pub served: u32,
    /// Those of the stamp at which it was last in the visible or hearable set.
    pub sensed: u32,
    pub status: Status,
    pub audience: Audience,
    pub was_sent: bool,
    is_listed: bool,
}

/// The entities of one class and scope, with an index space of their own.
pub struct Group {
    pub class_number: u32,
    pub class: Arc<NetClass>,
    pub scope: Scope,
    pub seats: Vec<Seat>,
    /// A bit for each seat that must be looked at in the next round.
    pub active: Vec<u64>,
    free: BinaryHeap<Reverse<u32>>,
}

#[derive(Default)]
pub struct Roster {
    pub groups: Vec<Group>,
    numbers: HashMap<(u32, Scope), u32>,
    /// The seats that may have to be found by their entity. Those that are only near never are.
    pub listed: HashMap<Entity, SeatId>,
    /// How many are superseded or leaving.
    pub lingering: usize,
}

impl Seat {
    /// Acknowledgements of earlier rounds are about something else.
    pub fn begin(&mut self, status: Status, round: Round) {
        (self.status, self.since) = (status, round);
    }
}

impl Roster {
    #[inline]
    pub fn seat(&mut self, id: SeatId) -> &mut Seat {
        &mut self.groups[id.group as usize].seats[id.index as usize]
    }

    pub fn present(&self) -> impl Iterator<Item = Entity> {
        let seats = self.groups.iter().flat_map(|group| &group.seats);
        seats
            .filter(|it| matches!(it.status, Status::Present | Status::Streaming))
            .map(|it| it.entity)
    }

    pub fn list(&mut self, id: SeatId) {
        let seat = self.seat(id);
        if !std::mem::replace(&mut seat.is_listed, true) {
            let entity = seat.entity;
            self.listed.insert(entity, id);
        }
    }

    /// A seat that was present begins to be given up.
    #[inline]
    pub fn vacate(&mut self, id: SeatId) {
        self.lingering += 1;
        let seat = self.seat(id);
        if std::mem::take(&mut seat.is_listed) {
            let entity = seat.entity;
            self.listed.remove(&entity);
        }
    }

    pub fn add(
        &mut self,
        (entity, place, audience): (Entity, Place, Audience),
        ((class_number, class), scope): (&NumberedClass, Scope),
        (since, stamp): (Round, Stamp),
    ) -> SeatId {
        let number = *self.numbers.entry((*class_number, scope)).or_insert_with(|| {
            let (class_number, class, (seats, active, free)) =
                (*class_number, class.clone(), Default::default());
            self.groups.push(Group { class_number, class, scope, seats, active, free });
            self.groups.len() as u32 - 1
        });
        let group = &mut self.groups[number as usize];
        let (status, served, sensed) =
            (Status::Present, (since as u32).wrapping_sub(1), stamp as u32);
        let seat = Seat {
            entity,
            baseline: 0,
            place,
            since,
            served,
            sensed,
            status,
            audience,
            was_sent: false,
            is_listed: false,
        };
        let index = group.free.pop().map_or(group.seats.len() as u32, |Reverse(index)| index);
        match group.seats.get_mut(index as usize) {
            Some(free) => *free = seat,
            None => group.seats.push(seat),
        }
        group.active.resize(group.seats.len().div_ceil(64), 0);
        group.active[index as usize / 64] |= 1 << (index % 64);
        SeatId { group: number, index }
    }

    /// A seat that was passed over was up to date as of `last`.
    #[inline]
    pub fn activate(&mut self, id: SeatId, (last, round): (Stamp, Round)) {
        let group = &mut self.groups[id.group as usize];
        let (word, bit) = (&mut group.active[id.index as usize / 64], 1 << (id.index % 64));
        if std::mem::replace(word, *word | bit) & bit == 0 {
            let seat = &mut group.seats[id.index as usize];
            (seat.baseline, seat.served) = (last, (round as u32).wrapping_sub(1));
        }
    }

    #[inline]
    pub fn deactivate(&mut self, id: SeatId) {
        self.groups[id.group as usize].active[id.index as usize / 64] &= !(1 << (id.index % 64));
    }

    pub fn release(&mut self, id: SeatId) {
        self.deactivate(id);
        self.seat(id).status = Status::Free;
        self.groups[id.group as usize].free.push(Reverse(id.index));
        self.lingering -= 1;
    }

    /// The client has the record that was sent for a seat in `round`, which was as of `stamp`.
    #[inline]
    pub fn confirm(&mut self, id: SeatId, (round, stamp): (Round, Stamp)) {
        let seat = self.seat(id);
        match seat.status {
            _ if round < seat.since => {}
            Status::Present | Status::Streaming => {
                (seat.status, seat.baseline) = (Status::Present, seat.baseline.max(stamp));
            }
            Status::Left | Status::Destroyed => self.release(id),
            Status::Free | Status::Superseded => {}
        }
    }
}
