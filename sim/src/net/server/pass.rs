//! One round of one client's view of one world: finds who has come, changed and gone, and drafts
//! their records.

use nextthink_core::Entity;
use nextthink_core::engine::{Place, ones, prefetch};

use super::circles::Tags;
use super::draft::{Draft, is_bulky};
use super::notes::Note;
use super::roster::{Roster, Seat, SeatId, Status};
use super::table::Table;
use super::viewer::{Nearby, Range, Viewer};
use crate::net::body::{DESTROYED, LEFT, Round};
use crate::net::class::{CHANGED, ENTITY, SPECIAL};
use crate::net::field::{Cell, Scope, Stamp, stamp_of};
use crate::net::terms::Audience;

/// A client whose acknowledgements of an entity are further behind gets its full state.
const OLDEST_BASELINE: Stamp = 256;
/// How many seats ahead rows are fetched.
const LOOKAHEAD: usize = 12;

pub struct Pass<'a, 'v, 't> {
    pub viewer: &'a Viewer<'v>,
    pub table: &'t Table,
    pub roster: &'a mut Roster,
    pub round: Round,
    /// The tick of the round before.
    pub last: Stamp,
    /// Whether who is meant for the client may have changed, other than by ticks.
    pub needs_review: bool,
    pub nearby: &'a mut Nearby,
    pub draft: &'a mut Draft,
    /// Takes the notes of entities in view.
    pub notes: &'a mut Vec<(&'t Note, Scope)>,
}

impl Pass<'_, '_, '_> {
    pub fn run(&mut self) {
        let candidates = self.wake_circles();
        let mut successors = Vec::new();
        (0..self.roster.groups.len()).for_each(|group| self.walk(group, &mut successors));

        let first = self.draft.records.len();
        successors.into_iter().for_each(|place| self.seat(place, self.viewer.tags(place), true));
        for place in candidates {
            let range = self.nearby.take(place);
            self.admit(place, range);
        }
        // They are listed first, so that the misses of their rows overlap.
        let (table, mut newcomers) = (self.table, self.nearby.take_the_rest());
        newcomers.retain(|place| {
            let page = &table.pages[place.chunk().index()];
            page.class.as_ref().map(|it| prefetch_row(page.row(&it.1, place.row()).0)).is_some()
        });
        newcomers.into_iter().for_each(|place| self.admit(place, Range::Within));
        self.draft.records[first..].sort_unstable_by_key(|record| record.seat);
    }

    /// Activates the seats that circles have news of, and returns where those without one are.
    fn wake_circles(&mut self) -> Vec<Place> {
        let Self { viewer, table, round, last, needs_review, .. } = *self;
        let (roster, mut candidates) = (&mut *self.roster, Vec::new());
        let mut consider = |entity| match roster.listed.get(&entity) {
            Some(&seat) => roster.activate(seat, (last, round)),
            None => candidates.extend(table.place(entity)),
        };
        viewer.also.iter().copied().for_each(&mut consider);
        for circle in viewer.circles() {
            match needs_review {
                true => table.circles.members(circle).for_each(&mut consider),
                false => table.circles.touched_after(circle, last).for_each(&mut consider),
            }
        }
        if needs_review {
            let seats: Vec<_> = roster.listed.values().copied().collect();
            seats.into_iter().for_each(|seat| roster.activate(seat, (last, round)));
        }
        candidates
    }

    /// Drafts the active seats of a group, in order. Most are near, unchanged in kind, and where they
    /// were, and that case is dealt with here.
    fn walk(&mut self, number: usize, successors: &mut Vec<Place>) {
        let (Self { table, last, round, needs_review, .. }, group) =
            (&*self, &self.roster.groups[number]);
        let (table, last, round, needs_review) = (*table, *last, *round, *needs_review);
        let (class, class_number, words) =
            (group.class.clone(), group.class_number, group.active.len());
        let wires = class.wires(group.scope);
        let row_at = |place: Place| {
            let page = table.pages.get(place.chunk().index())?;
            let cells =
                page.cells.get(place.row() * class.cells..(place.row() + 1) * class.cells)?;
            Some((page, cells)).filter(|_| page.class_number() == Some(class_number))
        };
        let follow = |seat: &mut Seat| {
            let stayed =
                row_at(seat.place).filter(|(_, cells)| cells[ENTITY] == seat.entity.to_bits());
            stayed.or_else(|| {
                seat.place = table.snapshot().place(seat.entity)?;
                row_at(seat.place)
            })
        };
        let oldest =
            if needs_review { Stamp::MAX } else { table.stamp.saturating_sub(OLDEST_BASELINE) };
        for word in 0..words {
            for index in ones(self.roster.groups[number].active[word]).map(|bit| 64 * word + bit) {
                let seats = &mut self.roster.groups[number].seats;
                if let Some((_, cells)) =
                    seats.get(index + LOOKAHEAD).and_then(|it| row_at(it.place))
                {
                    prefetch_row(cells);
                }
                let (seat, id) =
                    (&mut seats[index], SeatId { group: number as u32, index: index as u32 });
                if seat.status == Status::Present
                    && seat.audience == Audience::Radius
                    && seat.baseline > oldest
                    && let Some((page, cells)) = follow(seat)
                    && stamp_of(cells[SPECIAL]) <= last
                    && self.nearby.take(seat.place) != Range::Beyond
                {
                    let row = (cells, &page.blobs[seat.place.row() * class.blobs..]);
                    if stamp_of(cells[CHANGED]) <= seat.baseline
                        || !self.draft.add_update(id, wires, row, seat.baseline)
                    {
                        (seat.baseline, seat.served) = (table.stamp, round as u32);
                    }
                } else {
                    self.review(id, successors);
                }
            }
        }
    }

    /// Drafts a seat, whatever has become of it.
    #[inline(never)]
    fn review(&mut self, id: SeatId, successors: &mut Vec<Place>) {
        let seat = *self.roster.seat(id);
        match seat.status {
            Status::Free => {}
            Status::Left => self.draft.add_short(id, LEFT),
            Status::Destroyed => self.draft.add_short(id, DESTROYED),
            Status::Superseded => {
                let successor = self.roster.listed.get(&seat.entity).copied();
                if successor.is_none_or(|it| self.roster.seat(it).baseline > 0) {
                    self.dismiss(id);
                }
            }
            Status::Present | Status::Streaming => self.review_present(id, successors),
        }
    }

    fn review_present(&mut self, id: SeatId, successors: &mut Vec<Place>) {
        let (viewer, table, seat) = (self.viewer, self.table, *self.roster.seat(id));
        let (entity, group) = (seat.entity, &self.roster.groups[id.group as usize]);
        let (class_number, scope) = (group.class_number, group.scope);
        let Some(place) = table.place(entity) else {
            self.add_notes(entity);
            self.roster.vacate(id);
            return self.dismiss(id);
        };
        let (tags, range) = (viewer.tags(place), self.nearby.take(place));
        let is_near = tags.audience.is_spatial() && range != Range::Beyond;
        let sensed = if is_near && viewer.senses(tags.audience, place) {
            table.stamp as u32
        } else {
            seat.sensed
        };
        let is_sensed =
            u64::from((table.stamp as u32).wrapping_sub(sensed)) <= viewer.settings.linger;
        let (is_allowed, is_addressed) = (viewer.allows(entity), viewer.is_addressed(entity, tags));
        if !(is_allowed && (is_near && is_sensed || is_addressed)) {
            if is_allowed {
                self.add_notes(entity);
            }
            self.roster.vacate(id);
            return self.dismiss(id);
        }
        let page = &table.pages[place.chunk().index()];
        let (new_number, class) = page.class.as_ref().expect("it is replicated");
        if (*new_number, viewer.scope(tags)) != (class_number, scope) {
            self.roster.vacate(id);
            self.roster.seat(id).begin(Status::Superseded, self.round);
            return successors.push(place);
        }
        let (row, wires) = (page.row(class, place.row()), class.wires(scope));
        if stamp_of(row.0[SPECIAL]) > self.last {
            self.add_notes(entity);
        }

        if is_addressed {
            self.roster.list(id);
        }
        let seat = self.roster.seat(id);
        (seat.place, seat.sensed, seat.audience) = (place, sensed, tags.audience);
        let has_news = || wires.iter().any(|it| stamp_of(row.0[it.cell as usize]) > seat.baseline);
        if seat.status == Status::Streaming {
            return;
        }
        // A bulky one can take that long to arrive, and would then be sent for ever.
        let is_too_old = seat.baseline + OLDEST_BASELINE <= table.stamp && !is_bulky(wires, row, 0);
        if seat.baseline == 0 || is_too_old && has_news() {
            self.draft.add_full(id, entity, wires, row);
        } else if !self.draft.add_update(id, wires, row, seat.baseline) {
            (seat.baseline, seat.served) = (table.stamp, self.round as u32);
            // Its circle's journal will tell of its next change.
            if tags.circle().is_some() && !viewer.is_added(entity) {
                self.roster.deactivate(id);
            }
        }
    }

    fn dismiss(&mut self, id: SeatId) {
        let seat = self.roster.seat(id);
        if !seat.was_sent {
            return self.roster.release(id);
        }
        let is_alive = self.table.snapshot().contains(seat.entity);
        seat.begin(if is_alive { Status::Left } else { Status::Destroyed }, self.round);
        self.draft.add_short(id, if is_alive { LEFT } else { DESTROYED });
    }

    fn admit(&mut self, place: Place, range: Range) {
        let (viewer, page) = (self.viewer, &self.table.pages[place.chunk().index()]);
        let Some((_, class)) = &page.class else { return };
        let (tags, entity) = (viewer.tags(place), entity_of(page.row(class, place.row()).0));
        let is_near = tags.audience.is_spatial() && range == Range::Within;
        let is_addressed = viewer.is_addressed(entity, tags);
        // One that has a seat and is only near was taken from `nearby` by the walk.
        let is_new = match is_addressed {
            true => !self.roster.listed.contains_key(&entity),
            false => is_near && viewer.senses(tags.audience, place),
        };
        if is_new && viewer.allows(entity) {
            self.seat(place, tags, is_addressed);
        }
    }

    fn seat(&mut self, place: Place, tags: Tags, is_listed: bool) {
        let page = &self.table.pages[place.chunk().index()];
        let numbered @ (_, class) = page.class.as_ref().expect("it is replicated");
        let (row, scope) = (page.row(class, place.row()), self.viewer.scope(tags));
        let (entity, now) = (entity_of(row.0), (self.round, self.table.stamp));
        let id = self.roster.add((entity, place, tags.audience), (numbered, scope), now);
        if is_listed {
            self.roster.list(id);
        }
        self.draft.add_full(id, entity, class.wires(scope), row);
        if stamp_of(row.0[SPECIAL]) > self.last {
            self.add_notes(entity);
        }
    }

    fn add_notes(&mut self, entity: Entity) {
        let (viewer, notes) = (self.viewer, self.table.recent.notes_after(entity, self.last));
        let notes = notes
            .filter(|it| it.tags.audience.is_spatial() || viewer.is_addressed(entity, it.tags));
        self.notes.extend(notes.map(|note| (note, viewer.scope(note.tags))));
    }
}

fn entity_of(cells: &[Cell]) -> Entity {
    Entity::from_bits(cells[ENTITY]).expect("a row begins with its entity")
}

#[inline(always)]
fn prefetch_row(cells: &[Cell]) {
    prefetch(cells.as_ptr());
    prefetch(cells.as_ptr().wrapping_add(8));
    prefetch(cells.as_ptr_range().end.wrapping_sub(1));
}
