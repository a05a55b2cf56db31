//! Sorts messages by their target's chunk, keeping them in sender order.

use nextthink_core::Entity;
use nextthink_core::engine::{ChunkId, Row, pick_mut};
use smallvec::SmallVec;

use super::deliver::Inbox;
use super::job::Scene;
use super::program::Program;
use crate::message::{Parcel, Post};
use crate::meter::{BatchKind, Meter};
use crate::select::indices_where;
use crate::simd::vectorised;
use crate::think::outbox::Outbox;
use crate::think::runner::Delivery;

/// Every sorter reads all the addresses, so another pays only for at least this many messages.
const MESSAGES_PER_SORTER: usize = 2048;

#[derive(Clone, Copy, PartialEq)]
pub enum Sorting {
    /// Of the inputs, and the messages held from the last tick.
    Opening,
    Middle,
    Last,
}

/// A job that fills the inboxes of a run of chunks.
#[derive(Default)]
#[repr(align(128))]
struct Sorter {
    addressed: Vec<ChunkId>,
    dead_letters: u64,
}

#[derive(Default)]
pub struct PostOffice {
    /// By chunk.
    inboxes: Vec<Inbox>,
    sorters: Vec<Sorter>,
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
        scene: &Scene<'_>,
        sorting: Sorting,
        meter: &mut Meter,
    ) {
        self.addressed.clear();
        let mut count = 0;
        let addressees = (scene.program, |it| scene.past.contains(it) || scene.past.is_unborn(it));
        for (_, post) in posts(senders) {
            count += post.envelopes.len();
            match sorting {
                Sorting::Last => self.hold(post, 0..post.envelopes.len(), addressees),
                Sorting::Middle => self.hold(post, post.astray.iter().copied(), addressees),
                // Nothing has been spawned yet, so no message is ever held twice for a newborn.
                Sorting::Opening => self.dead_letters += post.astray.len() as u64,
            }
        }
        let chunks = scene.rows().chunk_count();
        if sorting == Sorting::Last || chunks == 0 {
            return;
        }

        let sorters = (1 + count / MESSAGES_PER_SORTER).min(4 * meter.crew.workers() - 3);
        let share = chunks.div_ceil(sorters);
        self.inboxes.resize_with(chunks, Inbox::default);
        if self.sorters.len() < sorters {
            self.sorters.resize_with(sorters, Sorter::default);
        }
        let jobs = (0..).step_by(share).zip(self.inboxes.chunks_mut(share)).zip(&mut self.sorters);
        meter.run(
            BatchKind::Sort,
            jobs,
            |_| None,
            |((first, inboxes), sorter), _, _| {
                fill(sorter, first, inboxes, senders, scene.program);
            },
        );
        for sorter in &mut self.sorters {
            self.addressed.append(&mut sorter.addressed);
            self.dead_letters += std::mem::take(&mut sorter.dead_letters);
        }
    }

    /// Keeps those of `envelopes` that can be delivered next tick.
    pub fn hold(
        &mut self,
        post: &Post,
        envelopes: impl Iterator<Item = usize>,
        (program, will_exist): (&Program, impl Fn(Entity) -> bool),
    ) {
        for envelope in envelopes.map(|index| &post.envelopes[index]) {
            let (target, mut types) = (envelope.target, post.letters.types());
            let has_handler = |type_id| program.message_kinds.contains_key(&type_id);
            if will_exist(target)
                && types.nth(envelope.letter.pile as usize).is_some_and(has_handler)
            {
                self.held.push(post.parcel(envelope));
            } else {
                self.dead_letters += 1;
            }
        }
    }

    /// The chunks that have mail, and their inboxes.
    pub fn inboxes(&mut self) -> (&[ChunkId], impl ExactSizeIterator<Item = &mut Inbox>) {
        (&self.addressed, pick_mut(&mut self.inboxes, self.addressed.iter().map(|id| id.index())))
    }
}

fn posts(senders: &[Outbox]) -> impl Iterator<Item = (u32, &Post)> {
    (0..).zip(senders).filter(|(_, it)| it.has_post).map(|(index, it)| (index, &it.post))
}

vectorised! {
    /// `inboxes` are those of the chunks from `first` on.
    fn fill(sorter: &mut Sorter, first: usize, inboxes: &mut [Inbox], senders: &[Outbox], program: &Program) {
        let (first, count) = (first as u32, inboxes.len() as u32);
        for (outbox, post) in posts(senders) {
            let kinds: SmallVec<[Option<u32>; 8]> =
                post.letters.types().map(|it| program.message_kinds.get(&it).copied()).collect();
            let own = |chunk: ChunkId| (chunk.index() as u32).wrapping_sub(first);
            for index in indices_where(&post.places, |place| own(place.chunk()) < count) {
                let (place, envelope) = (post.places[index], &post.envelopes[index]);
                let Some(kind) = kinds[envelope.letter.pile as usize] else {
                    sorter.dead_letters += 1;
                    continue;
                };
                let deliveries = &mut inboxes[own(place.chunk()) as usize].deliveries;
                if deliveries.is_empty() {
                    sorter.addressed.push(place.chunk());
                }
                let (sender, letter, row) = (envelope.sender, envelope.letter, place.row() as Row);
                deliveries.push(Delivery { sender, outbox, letter, kind, ordinal: 0, row });
            }
        }
        sorter.addressed.sort_unstable();
    }
}
