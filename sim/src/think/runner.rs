//! Thinks and handlers with their types erased: one virtual call for each chunk.

use std::any::Any;
use std::marker::PhantomData;

use nextthink_core::engine::{Access, Chunk, ChunkMut, Row, Rows};
use nextthink_core::{AliasError, Columns, Entity, Query, StateHasher};

use super::context::Think;
use super::function::{Blame, HandlerFn, ThinkFn};
use super::outbox::Outbox;
use super::pass::Pass;
use crate::message::{LetterId, Message};
use crate::transit::is_set_aside;

pub trait ThinkRunner: Send + Sync {
    fn matches(&self, chunk: &Chunk) -> bool;

    fn column_hash(&self) -> ColumnHash<'_>;

    /// Runs the think for `rows`, which ascend, of a chunk that matches.
    fn run(&self, chunk: ChunkMut<'_>, rows: Rows<'_>, pass: &Pass<'_>, out: &mut Outbox);

    /// Whether running it in pieces does the same as running it whole.
    fn can_be_cut(&self) -> bool;

    /// `run`, as a piece for the rows before each of `ends`.
    fn cut<'a>(&'a self, chunk: ChunkMut<'a>, rows: Rows<'a>, ends: &[usize]) -> Vec<Piece<'a>>;
}

/// Hashes some rows of the columns that a function borrows.
pub type ColumnHash<'a> = Box<dyn Fn(&Chunk, Rows<'_>, &mut StateHasher) + 'a>;

pub type Piece<'a> = Box<dyn FnOnce(&Pass<'_>, &mut Outbox) + Send + 'a>;

/// A message on its way to a row.
#[derive(Clone, Copy)]
pub struct Delivery {
    pub sender: Option<Entity>,
    /// Which of the round's senders has the letter.
    pub outbox: u32,
    pub letter: LetterId,
    /// The message type, as numbered by the program.
    pub kind: u32,
    pub ordinal: u32,
    pub row: Row,
}

/// Messages of one type for one chunk.
#[derive(Clone, Copy)]
pub struct Mail<'a> {
    pub deliveries: &'a [Delivery],
    /// The row of each.
    pub rows: &'a [Row],
    pub senders: &'a [Outbox],
    /// A message from a mutator, which stands for every pile.
    pub passed_on: Option<&'a dyn Any>,
}

impl<'a> Mail<'a> {
    /// The pile that has a letter.
    #[inline]
    fn pile<M: Message>(&self, outbox: u32, letter: LetterId) -> &'a [M] {
        match self.passed_on {
            None => self.senders[outbox as usize].post.letters.pile_of(letter),
            Some(message) => {
                std::slice::from_ref(message.downcast_ref().expect("the builder checks"))
            }
        }
    }

    /// Calls `handle` with each message, and returns their number. An entity that has despawned
    /// itself gets only those of hooks.
    #[inline(always)]
    pub fn hand_over<M: Message>(
        self,
        pass: &Pass<'_>,
        out: &mut Outbox,
        mut handle: impl FnMut(Think<'_>, &M),
    ) -> usize {
        let pile = |outbox, letter| self.pile::<M>(outbox, letter);
        self.visit(
            (pass, out),
            M::HOOK.is_some(),
            (&[][..], pile),
            #[inline(always)]
            |cx, pile, index| handle(cx, &pile[index]),
        )
    }

    /// `hand_over`, for a message that is defined at run time.
    #[inline(always)]
    pub fn hand_over_bytes(
        self,
        pass: &Pass<'_>,
        out: &mut Outbox,
        mut handle: impl FnMut(Think<'_>, &[u8]),
    ) -> usize {
        let pile =
            |outbox: u32, letter| self.senders[outbox as usize].post.letters.byte_pile_of(letter);
        self.visit(
            (pass, out),
            false,
            (None, pile),
            #[inline(always)]
            |cx, pile, index| handle(cx, pile.expect("routed by type").get(index)),
        )
    }

    /// `handle` gets the pile that has each letter, and the index in it. `pile` stands in until
    /// `find_pile` has found one.
    #[inline(always)]
    fn visit<P: Copy>(
        self,
        (pass, out): (&Pass<'_>, &mut Outbox),
        is_hook: bool,
        (mut pile, find_pile): (P, impl Fn(u32, LetterId) -> P),
        mut handle: impl FnMut(Think<'_>, P, usize),
    ) -> usize {
        let (mut handled, mut source) = (0, None);
        for &Delivery { sender, outbox, letter, ordinal, row, .. } in self.deliveries {
            let row = usize::from(row);
            if is_hook || !out.commands.doomed().contains(row) {
                if source != Some((outbox, letter.pile)) {
                    source = Some((outbox, letter.pile));
                    pile = find_pile(outbox, letter);
                }
                let blame = Blame { pass, out, row };
                let cx = Think { sender, ordinal, ..Think::new(pass, blame.out, row) };
                handle(cx, pile, letter.index as usize);
                std::mem::forget(blame);
                handled += 1;
            }
        }
        handled
    }
}

pub trait HandlerRunner: Send + Sync {
    fn matches(&self, chunk: &Chunk) -> bool;

    fn column_hash(&self) -> ColumnHash<'_>;

    /// Hands over each message whose target has not despawned itself, and returns their number.
    fn run(&self, chunk: ChunkMut<'_>, mail: Mail<'_>, pass: &Pass<'_>, out: &mut Outbox) -> usize;
}

struct Checked<F, Q, M> {
    function: F,
    access: Access<Q>,
    marker: PhantomData<fn() -> M>,
}

pub fn think<M: 'static, F: ThinkFn<M>>(function: F) -> Result<Box<dyn ThinkRunner>, AliasError> {
    Ok(Box::new(Checked { function, access: Access::check()?, marker: PhantomData }))
}

pub fn handler<M: 'static, F: HandlerFn<M>>(
    function: F,
) -> Result<Box<dyn HandlerRunner>, AliasError> {
    Ok(Box::new(Checked { function, access: Access::check()?, marker: PhantomData }))
}

impl<M, F: ThinkFn<M>> ThinkRunner for Checked<F, F::Query, M> {
    fn matches(&self, chunk: &Chunk) -> bool {
        F::Query::matches(chunk) && !is_set_aside::<F::Query>(chunk)
    }

    fn column_hash(&self) -> ColumnHash<'_> {
        Box::new(Access::<F::Query>::hash_columns)
    }

    fn run(&self, chunk: ChunkMut<'_>, rows: Rows<'_>, pass: &Pass<'_>, out: &mut Outbox) {
        if F::CAN_LOOK_UP && matches!(rows, Rows::All) {
            out.warmed.add::<F::Query>(&chunk, pass.world);
        }
        self.function.run(Columns::write(chunk, self.access, rows), rows, pass, out);
    }

    fn can_be_cut(&self) -> bool {
        F::IS_FOR_EACH
    }

    fn cut<'a>(
        &'a self,
        chunk: ChunkMut<'a>,
        mut rows: Rows<'a>,
        ends: &[usize],
    ) -> Vec<Piece<'a>> {
        let (function, mut rest) = (&self.function, Columns::write(chunk, self.access, rows));
        let piece = |&end: &usize| -> Piece<'a> {
            let (columns, rows) =
                (rest.split_off_front(end - rest.rows().start), rows.split_off_before(end));
            Box::new(move |pass, out| function.run(columns, rows, pass, out))
        };
        ends.iter().map(piece).collect()
    }
}

impl<M, F: HandlerFn<M>> HandlerRunner for Checked<F, F::Query, M> {
    fn matches(&self, chunk: &Chunk) -> bool {
        F::Query::matches(chunk) && (F::Message::HOOK.is_some() || !is_set_aside::<F::Query>(chunk))
    }

    fn column_hash(&self) -> ColumnHash<'_> {
        Box::new(Access::<F::Query>::hash_columns)
    }

    fn run(&self, chunk: ChunkMut<'_>, mail: Mail<'_>, pass: &Pass<'_>, out: &mut Outbox) -> usize {
        let mut columns = Columns::write(chunk, self.access, Rows::Only(mail.rows));
        mail.hand_over(
            pass,
            out,
            #[inline(always)]
            |mut cx, message| {
                let item = columns.at(cx.row);
                self.function.call(&mut cx, message, item);
            },
        )
    }
}
