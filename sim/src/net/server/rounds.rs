//! What one client watches, and each round of sending it that within its budget.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use glam::{DVec3, Vec3};
use nextthink_core::Entity;

use super::draft::{DEFERRED, Draft, Record, SHORT_BITS};
use super::packer::{OVERHEAD_BITS, Outlet, Packer, Receipt, is_large, large_body};
use super::pass::Pass;
use super::roster::{Roster, Status};
use super::settings::{Eye, Settings, Viewpoint};
use super::table::Table;
use super::viewer::{Filter, Nearby, Viewer};
use crate::net::body::{Heading, Round};
use crate::net::control::{SightId, ToClient, encode};
use crate::net::field::Stamp;
use crate::net::link::{MOST_PACKET_BITS, Mark, Outgoing};
use crate::net::terms::{ClientId, Priority, Team};
use crate::space::Position;
use crate::worlds::WorldId;

/// How many entities a client may have lost from view without acknowledging it.
const MOST_LINGERING: usize = 1 << 20;
const LEAST_BUDGET: usize = 256;
const MOST_BUDGET: usize = 128 << 10;
/// What a packet usually takes beside its records.
const USUAL_OVERHEAD_BITS: usize = 8 * 40;

pub struct Context<'a> {
    pub settings: &'a Settings,
    pub filter: Option<&'a Filter>,
    pub tables: &'a BTreeMap<WorldId, Table>,
    pub now: Duration,
}

/// A worker's buffers.
#[derive(Default)]
pub struct Scratch {
    nearby: Nearby,
    draft: Draft,
}

/// One client's view of one world.
struct Sight {
    id: SightId,
    world: WorldId,
    viewpoint: Viewpoint,
    /// Where the stream first told of it, and the origin that it last told.
    announced: Option<(Mark, DVec3)>,
    /// The tick of the last round. `None` before the first.
    last_sent: Option<Stamp>,
    needs_review: bool,
    roster: Roster,
    eye: Option<Vec3>,
}

/// Messages that may be lost, each with the position of its sight.
type Extras<'a> = Vec<(usize, &'a [u8])>;

#[derive(Default)]
pub struct Rounds {
    pub team: Option<Team>,
    pub budget: usize,
    /// Acknowledged since the last round, which takes them in, in parallel with other clients'.
    pub confirmed: Vec<Receipt>,
    streamed: VecDeque<(Mark, Receipt)>,
    sights: Vec<Sight>,
    next_sight: u32,
    round: Round,
}

impl Sight {
    fn new(id: SightId, world: WorldId, viewpoint: Viewpoint) -> Self {
        let (announced, last_sent, roster, eye) = Default::default();
        Self { id, world, viewpoint, announced, last_sent, needs_review: true, roster, eye }
    }

    /// Tells the client of the world and its origin, and returns whether it knows of the world.
    fn announce(&mut self, origin: DVec3, stream: &mut Outgoing) -> bool {
        let bits = |it: DVec3| it.to_array().map(f64::to_bits);
        if self.announced.is_none_or(|(_, told)| bits(told) != bits(origin)) {
            let mark = stream.push(&encode(&ToClient::Watch {
                sight: self.id,
                world: self.world,
                origin,
            }));
            self.announced = Some((self.announced.map_or(mark, |(first, _)| first), origin));
        }
        self.announced.is_some_and(|(mark, _)| stream.has_delivered(mark))
    }

    fn move_eye(&mut self, table: &Table) {
        self.eye = match self.viewpoint.eye {
            Eye::Nowhere => None,
            Eye::At(point) => Some(point),
            Eye::Of(entity) => table.snapshot().get(entity).map(|&Position(it)| it).or(self.eye),
        };
    }

    fn heading(&self, round: Round, table: &Table) -> Heading {
        Heading { sight: self.id, round, tick: table.snapshot().tick(), part: 1 }
    }
}

impl Rounds {
    /// For a new connection. It keeps only what the host has set.
    pub fn start_afresh(&mut self) {
        (self.confirmed, self.streamed) = Default::default();
        for sight in &mut self.sights {
            *sight = Sight::new(sight.id, sight.world, std::mem::take(&mut sight.viewpoint));
        }
    }

    pub fn watch(&mut self, world: WorldId, mut viewpoint: Viewpoint) {
        viewpoint.also.sort_unstable();
        if let Some(sight) = self.sights.iter_mut().find(|it| it.world == world) {
            sight.needs_review |= sight.viewpoint.also != viewpoint.also;
            sight.viewpoint = viewpoint;
        } else {
            self.sights.push(Sight::new(SightId(self.next_sight), world, viewpoint));
            self.next_sight += 1;
        }
    }

    pub fn unwatch(&mut self, world: WorldId, stream: &mut Outgoing) {
        for sight in self.sights.extract_if(.., |it| it.world == world) {
            if sight.announced.is_some() {
                stream.push(&encode(&ToClient::Unwatch { sight: sight.id }));
            }
        }
    }

    pub fn set_team(&mut self, team: Option<Team>) {
        let is_new = std::mem::replace(&mut self.team, team) != team;
        self.sights.iter_mut().for_each(|sight| sight.needs_review |= is_new);
    }

    pub fn visible(&self, world: WorldId) -> impl Iterator<Item = Entity> {
        self.sight(world).into_iter().flat_map(|it| it.roster.present())
    }

    pub fn last_sent(&self, world: WorldId) -> Option<Stamp> {
        self.sight(world)?.last_sent
    }

    pub fn is_swamped(&self) -> bool {
        self.sights.iter().any(|sight| sight.roster.lingering > MOST_LINGERING)
    }

    fn sight(&self, world: WorldId) -> Option<&Sight> {
        self.sights.iter().find(|sight| sight.world == world)
    }

    pub fn send(
        &mut self,
        client: ClientId,
        context: &Context<'_>,
        scratch: &mut Scratch,
        outlet: &mut Outlet<'_>,
    ) {
        self.round += 1;
        let (stream, mut extras, mut ready) = (&mut outlet.link.outgoing, Vec::new(), Vec::new());
        self.take_in_receipts(stream);
        scratch.draft.clear();
        for position in 0..self.sights.len() {
            let sight = &mut self.sights[position];
            if let Some(table) = context.tables.get(&sight.world)
                && sight.announce(table.origin(), stream)
            {
                self.draft((client, position), (context, table), scratch, (stream, &mut extras));
                ready.push((position, table));
            }
        }
        let draft = &mut scratch.draft;
        self.stream_large_records(context, draft, stream);
        self.keep_to_budget(context, (draft, &mut extras), outlet);

        let mut records = &draft.records[..];
        for (position, table) in ready {
            let count = records.partition_point(|record| record.sight as usize == position);
            let (own, sight) =
                (records.split_off(..count).expect("it has as many"), &mut self.sights[position]);
            let mut packer = Packer::new(outlet, sight.heading(self.round, table), table.stamp);
            packer.add_records(own, draft, &sight.roster);
            extras.iter().filter(|it| it.0 == position).for_each(|it| packer.add_extra(it.1));
            packer.finish();
            for record in own {
                let seat = sight.roster.seat(record.seat);
                (seat.served, seat.was_sent) = (self.round as u32, true);
            }
        }
    }

    fn take_in_receipts(&mut self, stream: &Outgoing) {
        let streamed =
            std::iter::from_fn(|| self.streamed.pop_front_if(|it| stream.has_delivered(it.0)));
        for Receipt { of, seats } in self.confirmed.drain(..).chain(streamed.map(|it| it.1)) {
            if let Some((id, round, stamp)) = of
                && let Some(sight) = self.sights.iter_mut().find(|it| it.id == id)
            {
                seats.into_iter().for_each(|seat| sight.roster.confirm(seat, (round, stamp)));
            }
        }
    }

    fn draft<'a>(
        &mut self,
        (client, position): (ClientId, usize),
        (&Context { settings, filter, .. }, table): (&Context<'_>, &'a Table),
        Scratch { nearby, draft }: &mut Scratch,
        (stream, extras): (&mut Outgoing, &mut Extras<'a>),
    ) {
        let (sight, team, round) = (&mut self.sights[position], self.team, self.round);
        sight.move_eye(table);
        let (eye, radius, also) = (sight.eye, sight.viewpoint.radius, &sight.viewpoint.also[..]);
        let last = sight.last_sent.replace(table.stamp).unwrap_or(table.stamp);
        let needs_review = std::mem::take(&mut sight.needs_review) || filter.is_some();
        let viewer = &Viewer {
            table,
            client,
            team,
            eye,
            also,
            filter,
            settings,
            outlooks: Default::default(),
        };
        nearby.survey(table, eye, [radius, radius * settings.leave_factor.max(1.0)]);
        let (roster, notes) = (&mut sight.roster, &mut Vec::new());
        draft.sight = position as u32;
        Pass { viewer, table, roster, round, last, needs_review, nearby, draft, notes }.run();

        let notes = notes.iter().filter_map(|&(it, scope)| {
            Some((it.messages[scope as usize].as_deref()?, it.is_reliable))
        });
        let effects = eye.into_iter().flat_map(|eye| table.recent.effects_near(eye, radius, last));
        let effects = effects.filter(|it| {
            viewer.outlook(it.audience).is_some_and(|outlook| outlook.has(it.place, || None))
        });
        for (message, is_reliable) in notes.chain(effects.map(|it| (&it.message[..], false))) {
            if is_reliable || 8 * message.len() + OVERHEAD_BITS > MOST_PACKET_BITS {
                stream.push(message);
            } else {
                extras.push((position, message));
            }
        }
    }

    /// Takes the records that no packet can hold out of the draft. They wait while the stream is busy.
    fn stream_large_records(
        &mut self,
        context: &Context<'_>,
        draft: &mut Draft,
        stream: &mut Outgoing,
    ) {
        let (sights, round) = (&mut self.sights, self.round);
        let is_large = |it: &mut Record| {
            it.bits > SHORT_BITS && is_large(it, &sights[it.sight as usize].roster)
        };
        let mut large: Vec<_> = draft.records.extract_if(.., is_large).collect();
        large.sort_by_cached_key(|record| {
            let served = sights[record.sight as usize].roster.seat(record.seat).served;
            std::cmp::Reverse((round as u32).wrapping_sub(served))
        });
        for mut record in large {
            if stream.backlog() > (context.settings.most_backlog / 4).min(256 << 10) {
                break;
            }
            let sight = &mut sights[record.sight as usize];
            let table = &context.tables[&sight.world];
            if record.bits == DEFERRED {
                let (seat, group) = (
                    *sight.roster.seat(record.seat),
                    &sight.roster.groups[record.seat.group as usize],
                );
                let row =
                    table.pages[seat.place.chunk().index()].row(&group.class, seat.place.row());
                let full = (seat.baseline == 0).then_some(seat.entity);
                (record.word, record.bits) =
                    draft.encode(full, group.class.wires(group.scope), row, seat.baseline);
            }
            let body = large_body(sight.heading(round, table), &record, (draft, &sight.roster));
            let (mark, of) = (
                stream.push(&encode(&ToClient::Large(body))),
                Some((sight.id, round, table.stamp)),
            );
            self.streamed.push_back((mark, Receipt { of, seats: vec![record.seat] }));
            let seat = sight.roster.seat(record.seat);
            seat.begin(Status::Streaming, round);
            (seat.served, seat.was_sent) = (round as u32, true);
        }
    }

    /// Sends the stream's share, and drops what does not fit in the rest. The stream and then the
    /// extras may each take half of what is left, or more if that is not wanted.
    fn keep_to_budget(
        &mut self,
        context: &Context<'_>,
        (draft, extras): (&mut Draft, &mut Extras<'_>),
        outlet: &mut Outlet<'_>,
    ) {
        let size = |extra: &(usize, &[u8])| 8 * (extra.1.len() + 3);
        let most = if outlet.link.is_congested() { LEAST_BUDGET } else { MOST_BUDGET };
        let budget = 8 * self.budget.clamp(LEAST_BUDGET, most);
        let state = draft.bits() + 4 * draft.records.len();
        let overhead = (budget / MOST_PACKET_BITS + self.sights.len()) * USUAL_OVERHEAD_BITS;
        let share =
            budget - (state + extras.iter().map(size).sum::<usize>() + overhead).min(budget / 2);
        while outlet.packets.out.len() < share && outlet.link.has_due(context.now) {
            outlet.send_stream(share - outlet.packets.out.len());
        }

        let room = budget.saturating_sub(outlet.packets.out.len() + overhead);
        let mut left = room - state.min(room / 2);
        extras.retain(|extra| left.checked_sub(size(extra)).map(|rest| left = rest).is_some());
        let room = room - extras.iter().map(size).sum::<usize>();
        let groups = self.sights.iter().flat_map(|sight| &sight.roster.groups);
        draft.select(room, groups.map(|it| it.seats.len()).sum(), |record| {
            let sight = &mut self.sights[record.sight as usize];
            let (snapshot, seat) =
                (context.tables[&sight.world].snapshot(), sight.roster.seat(record.seat));
            let priority = snapshot.get(seat.entity).map_or(1.0, |&Priority(it)| it);
            let priority = if priority.is_nan() { 1.0 } else { priority.clamp(1.0 / 64.0, 64.0) };
            priority * (self.round as u32).wrapping_sub(seat.served) as f32
        });
    }
}
