//! The thinks and handlers that step routines.

use std::marker::PhantomData;

use nextthink_core::engine::{Chunk, ChunkMut, Row, Rows};
use nextthink_core::{Disabled, StateHasher};

use super::component::Routines;
use super::frame::Cue;
use super::own::Own;
use super::registry::MessageId;
use super::step::{Stepper, Stimulus};
use crate::hook::Removed;
use crate::message::Message;
use crate::think::Think;
use crate::think::outbox::Outbox;
use crate::think::pass::Pass;
use crate::think::runner::{ColumnHash, HandlerRunner, Mail, Piece, ThinkRunner};

/// Steps the routines that are due.
pub struct Scheduler;

/// Steps the routines that wait for an `M`.
pub struct Waker<M>(MessageId, PhantomData<fn() -> M>);

/// Closes the routines of an entity that loses them.
pub struct Closer;

impl<M: Message> Waker<M> {
    pub fn new() -> Self {
        Self(MessageId::of::<M>(), PhantomData)
    }
}

pub fn has_routines_to_run(chunk: &Chunk) -> bool {
    chunk.has::<Routines>() && !chunk.has::<Disabled>()
}

/// A routine can borrow any component.
fn hash_all_columns(chunk: &Chunk, _: Rows<'_>, hasher: &mut StateHasher) {
    hasher.add(chunk);
}

#[inline]
fn stepper<'a, 'm>(cx: Think<'a>, chunk: &'m mut ChunkMut<'_>) -> Stepper<'a, 'm> {
    let me = Own { chunk: chunk.reborrow(), row: cx.row() as Row, message: None, outcome: None };
    Stepper::new(cx, me)
}

impl ThinkRunner for Scheduler {
    fn matches(&self, chunk: &Chunk) -> bool {
        has_routines_to_run(chunk)
    }

    fn column_hash(&self) -> ColumnHash<'_> {
        Box::new(hash_all_columns)
    }

    fn run(&self, mut chunk: ChunkMut<'_>, rows: Rows<'_>, pass: &Pass<'_>, out: &mut Outbox) {
        let Rows::Only(listed) = rows else { unreachable!("routines run when they are due") };
        let column = chunk.write::<Routines>(rows).expect("it matched");
        // Scattered rows miss the cache at each pointer, and this lets the misses overlap.
        if listed.len() < column.len() / 4 {
            for depth in 0..3 {
                listed.iter().for_each(|&row| column[usize::from(row)].stack.prefetch(depth));
            }
        }
        out.commands.doomed().merge(chunk.doomed());
        for &row in listed {
            Think::visit(pass, out, row.into(), |cx| stepper(cx, &mut chunk).run(Stimulus::Time));
        }
    }

    fn can_be_cut(&self) -> bool {
        false
    }

    fn cut<'a>(&'a self, _: ChunkMut<'a>, _: Rows<'a>, _: &[usize]) -> Vec<Piece<'a>> {
        unreachable!("it cannot be cut")
    }
}

impl<M: Message> HandlerRunner for Waker<M> {
    fn matches(&self, chunk: &Chunk) -> bool {
        has_routines_to_run(chunk)
    }

    fn column_hash(&self) -> ColumnHash<'_> {
        Box::new(hash_all_columns)
    }

    fn run(
        &self,
        mut chunk: ChunkMut<'_>,
        mail: Mail<'_>,
        pass: &Pass<'_>,
        out: &mut Outbox,
    ) -> usize {
        let is_wanted = |cue: &Cue| matches!(*cue, Cue::Message(id) if id == self.0);
        mail.hand_over(pass, out, |cx, message: &M| {
            let routines = &chunk.column::<Routines>().expect("it matched")[cx.row()];
            // One that has yet to begin may be about to wait for this.
            let is_new = routines.is_urgent() && routines.has_nothing_open();
            if is_new || routines.stack.find_map(&mut |_, it| is_wanted(it).then_some(())).is_some()
            {
                chunk.write::<Routines>(Rows::Only(&[cx.row() as Row]));
                let mut stepper = stepper(cx, &mut chunk);
                if is_new {
                    stepper.run(Stimulus::Time);
                }
                stepper.run(Stimulus::Message(self.0, message));
            }
        })
    }
}

impl HandlerRunner for Closer {
    fn matches(&self, _: &Chunk) -> bool {
        true
    }

    fn column_hash(&self) -> ColumnHash<'_> {
        Box::new(hash_all_columns)
    }

    fn run(
        &self,
        mut chunk: ChunkMut<'_>,
        mail: Mail<'_>,
        pass: &Pass<'_>,
        out: &mut Outbox,
    ) -> usize {
        mail.hand_over(pass, out, |cx, Removed(routines): &Removed<Routines>| {
            stepper(cx, &mut chunk).cancel(&mut routines.stack.clone());
        })
    }
}
