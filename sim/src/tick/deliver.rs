//! Sorts messages by their target's chunk, and hands them to that chunk's handlers.

use nextthink_core::WorldState;
use nextthink_core::engine::{CHUNK_ROWS, ChunkId, Row, clear_for_reuse, pick_mut};
use smallvec::SmallVec;

use super::job::ChunkJob;
use super::program::Program;
use crate::message::Parcel;
use crate::think::outbox::Outbox;
use crate::think::runner::{Delivery, Mail};

/// The messages for one chunk, in sender order.
#[derive(Default)]
#[repr(align(64))]
pub struct Inbox {
    deliveries: Vec<Delivery>,
    rows: Vec<Row>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sorting {
    /// Of the inputs, and the messages held from the last tick.
    Opening,
    Middle,
    Last,
}

#[derive(Default)]
pub struct PostOffice {
    /// By chunk.
    inboxes: Vec<Inbox>,
    /// The chunks that have mail, ascending.
    pub addressed: Vec<ChunkId>,
    /// Messages that wait for the next tick.
    pub held: Vec<Parcel>,
    pub dead_letters: u64,
}

impl PostOffice {
    /// Sorts the messages of `senders` into inboxes. It holds those for newborns and, in the last
    /// sorting of a stage, all the rest.
    pub fn sort(
        &mut self,
        senders: &[Outbox],
        world: &WorldState,
        program: &Program,
        sorting: Sorting,
    ) {
        let can_deliver = sorting != Sorting::Last;
        // Nothing has been spawned yet at the opening, so no message is ever held twice this way.
        let is_newborn = |target| sorting != Sorting::Opening && world.is_unborn(target);
        self.addressed.clear();
        for (outbox, Outbox { post, .. }) in
            senders.iter().enumerate().filter(|(_, it)| it.has_post)
        {
            let kinds: SmallVec<[Option<u32>; 8]> =
                post.letters.types().map(|it| program.message_kinds.get(&it).copied()).collect();
            for envelope in &post.envelopes {
                match (kinds[envelope.letter.pile as usize], envelope.place) {
                    (Some(kind), Some(place)) if can_deliver => {
                        self.inbox(place.chunk()).push(Delivery {
                            sender: envelope.sender,
                            outbox: outbox as u32,
                            letter: envelope.letter,
                            kind,
                            ordinal: 0,
                            row: place.row() as Row,
                        })
                    }
                    (Some(_), place) if place.is_some() || is_newborn(envelope.target) => {
                        self.held.push(post.parcel(envelope));
                    }
                    _ => self.dead_letters += 1,
                }
            }
        }
        self.addressed.sort_unstable();
    }

    #[inline]
    fn inbox(&mut self, chunk: ChunkId) -> &mut Vec<Delivery> {
        if self.inboxes.len() <= chunk.index() {
            self.inboxes.resize_with(chunk.index() + 1, Inbox::default);
        }
        let deliveries = &mut self.inboxes[chunk.index()].deliveries;
        if deliveries.is_empty() {
            self.addressed.push(chunk);
        }
        deliveries
    }

    /// The chunks that have mail, and their inboxes.
    pub fn inboxes(&mut self) -> (&[ChunkId], impl ExactSizeIterator<Item = &mut Inbox>) {
        (&self.addressed, pick_mut(&mut self.inboxes, self.addressed.iter().map(|id| id.index())))
    }
}

impl Inbox {
    /// Runs the handlers, and empties the inbox. `salt` differs between the rounds of a tick.
    pub fn deliver(&mut self, job: &mut ChunkJob<'_>, senders: &[Outbox], salt: u32) {
        job.out.commands.doomed().merge(job.chunk.doomed());
        let mut received = [0u32; CHUNK_ROWS];
        for delivery in &mut self.deliveries {
            let count = &mut received[usize::from(delivery.row)];
            delivery.ordinal = std::mem::replace(count, *count + 1);
        }

        let (program, mut delivered) = (job.program, 0);
        // Each kind's matching handlers.
        let mut kinds: SmallVec<[(u32, SmallVec<[_; 2]>); 4]> = SmallVec::new();
        for deliveries in self.deliveries.chunk_by(|a, b| a.kind == b.kind) {
            let kind = deliveries[0].kind;
            let known = kinds.iter().position(|&(it, _)| it == kind).unwrap_or_else(|| {
                let matching = program.handlers(kind).filter(|(_, it)| it.matches(&job.chunk));
                kinds.push((kind, matching.collect()));
                kinds.len() - 1
            });
            let handlers = &kinds[known].1;
            // Every handler sees one message before any sees the next.
            let step = if handlers.len() > 1 { 1 } else { deliveries.len() };
            for deliveries in deliveries.chunks(step) {
                self.rows.clear();
                self.rows.extend(deliveries.iter().map(|delivery| delivery.row));
                let mail = Mail { deliveries, rows: &self.rows, senders };
                let mut most_handled = 0;
                for &(index, handler) in handlers {
                    job.begin(index, salt);
                    let handled = handler.run(job.chunk.reborrow(), mail, &job.pass, job.out);
                    job.end_handler(handled);
                    most_handled = most_handled.max(handled);
                }
                delivered += most_handled;
            }
        }
        job.book_untimed();
        job.out.delivered += delivered as u64;
        job.out.dead_letters += (self.deliveries.len() - delivered) as u64;
        clear_for_reuse(&mut self.deliveries);
    }
}
