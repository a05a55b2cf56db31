//! Runs a mutator: a runner that stands in for another, and may call it for one entity at a time.
//!
//! Mutator and target may borrow the same component. So neither holds on to a column: each fetches
//! its own through the chunk, which only one of them has at a time.

use std::any::Any;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use nextthink_core::engine::{Access, Chunk, ChunkMut, Row, Rows};
use nextthink_core::{Columns, Query};

use super::context::Think;
use super::name::ThinkId;
use super::outbox::Outbox;
use super::pass::Pass;
use super::random::derive_key;
use super::runner::{ColumnHash, Delivery, HandlerRunner, Mail, Piece, ThinkRunner};
use crate::error::{Culprit, TickError};
use crate::message::{LetterId, Message};

/// What comes after a [mutator of a think](crate::Builder::mutate_think): another, or the think.
///
/// `Q` is what the mutator borrows of its entity: a query, such as `(&mut Health, &Armour)`.
pub struct InnerThink<'a, Q = ()> {
    hop: Hop<'a, Q>,
    inner: &'a dyn ThinkRunner,
}

impl<Q: Query> InnerThink<'_, Q> {
    /// Runs the next in line for this entity, now.
    #[inline]
    pub fn call(&mut self, cx: &mut Think<'_>) {
        self.hop.go_on(cx, |chunk, rows, pass, out| {
            self.inner.run(chunk, Rows::Only(rows), pass, out);
        });
    }

    /// This entity's components, as the calls so far have left them.
    #[inline]
    pub fn components(&mut self) -> Q::Item<'_> {
        self.hop.components()
    }
}

/// [`InnerThink`], for a [mutator of a handler](crate::Builder::mutate_handler) of `M`.
pub struct InnerHandler<'a, M, Q = ()> {
    hop: Hop<'a, Q>,
    inner: &'a dyn HandlerRunner,
    message: PhantomData<fn(&M)>,
}

impl<M: Message, Q: Query> InnerHandler<'_, M, Q> {
    /// Hands `message` to the next in line, now. An entity that has despawned itself gets only
    /// the messages of hooks.
    #[inline]
    pub fn call(&mut self, cx: &mut Think<'_>, message: &M) {
        let (sender, ordinal, row) = (cx.sender, cx.ordinal, self.hop.row);
        let letter = LetterId { pile: 0, index: 0 };
        let deliveries = &[Delivery { sender, ordinal, row, letter, outbox: 0, kind: 0 }];
        self.hop.go_on(cx, |chunk, rows, pass, out| {
            let mail =
                Mail { deliveries, rows, senders: &[], passed_on: Some(message as &dyn Any) };
            self.inner.run(chunk, mail, pass, out);
        });
    }

    /// This entity's components, as the calls so far have left them.
    #[inline]
    pub fn components(&mut self) -> Q::Item<'_> {
        self.hop.components()
    }
}

/// One call of a mutator.
struct Hop<'a, Q> {
    chunk: ChunkMut<'a>,
    access: Access<Q>,
    row: Row,
    /// The target's, so that a mutator leaves its random draws alone.
    pass: &'a Pass<'a>,
    target: &'a str,
    calls: u64,
}

impl<Q: Query> Hop<'_, Q> {
    #[inline]
    fn components(&mut self) -> Q::Item<'_> {
        let mut columns =
            Columns::write(self.chunk.reborrow(), self.access, Rows::Only(&[self.row]));
        columns.nth(self.row.into()).expect("the row is in the chunk")
    }

    #[inline]
    fn go_on(
        &mut self,
        cx: &mut Think<'_>,
        run: impl FnOnce(ChunkMut<'_>, &[Row], &Pass<'_>, &mut Outbox),
    ) {
        let repeated;
        let pass = if self.calls == 0 {
            self.pass
        } else {
            // Otherwise every call would draw the same numbers.
            repeated = Pass { key: derive_key(self.pass.key, self.calls << 32), ..*self.pass };
            &repeated
        };
        self.calls += 1;
        let (chunk, row) = (self.chunk.reborrow(), self.row);
        blaming(self.target, cx, |cx| run(chunk, &[row], pass, cx.out));
    }
}

/// Lays a panic in `run` at the door of `name`, unless a function further in has been blamed.
#[inline]
fn blaming(name: &str, cx: &mut Think<'_>, run: impl FnOnce(&mut Think<'_>)) {
    if let Err(panic) = catch_unwind(AssertUnwindSafe(|| run(cx))) {
        cx.out.culprit = Some(Culprit::Entity(cx.entity()));
        resume_unwind(TickError::from_panic(panic, cx.tick, Some(name), cx.out.culprit));
    }
}

pub struct Names {
    id: ThinkId,
    mutator: String,
    target: String,
}

impl Names {
    pub fn new(mutator: String, target: String) -> Self {
        Self { id: ThinkId::of(&mutator), mutator, target }
    }
}

struct Mutated<F, Q, R: ?Sized, M = ()> {
    function: F,
    access: Access<Q>,
    inner: Box<R>,
    names: Names,
    message: PhantomData<fn(&M)>,
}

pub fn think<Q: Query + 'static>(
    function: impl Fn(&mut Think<'_>, &mut InnerThink<'_, Q>) + Send + Sync + 'static,
    access: Access<Q>,
    inner: Box<dyn ThinkRunner>,
    names: Names,
) -> Box<dyn ThinkRunner> {
    Box::new(Mutated { function, access, inner, names, message: PhantomData })
}

pub fn handler<M: Message, Q: Query + 'static>(
    function: impl Fn(&mut Think<'_>, &M, &mut InnerHandler<'_, M, Q>) + Send + Sync + 'static,
    access: Access<Q>,
    inner: Box<dyn HandlerRunner>,
    names: Names,
) -> Box<dyn HandlerRunner> {
    Box::new(Mutated { function, access, inner, names, message: PhantomData })
}

impl<F, Q: Query, R: ?Sized, M> Mutated<F, Q, R, M> {
    /// The target's pass, with random draws of the mutator's own.
    fn own_pass<'a>(&self, pass: &Pass<'a>) -> Pass<'a> {
        Pass { key: derive_key(pass.key, self.names.id.with_salt(0)), ..*pass }
    }

    #[inline]
    fn hop<'a>(&'a self, chunk: ChunkMut<'a>, row: Row, pass: &'a Pass<'a>) -> Hop<'a, Q> {
        Hop { chunk, access: self.access, row, pass, target: &self.names.target, calls: 0 }
    }

    fn hash_with<'a>(&'a self, inner: ColumnHash<'a>) -> ColumnHash<'a> {
        Box::new(move |chunk, rows, hasher| {
            Access::<Q>::hash_columns(chunk, rows, hasher);
            inner(chunk, rows, hasher);
        })
    }
}

impl<F, Q: Query> ThinkRunner for Mutated<F, Q, dyn ThinkRunner>
where
    F: Fn(&mut Think<'_>, &mut InnerThink<'_, Q>) + Send + Sync,
{
    fn matches(&self, chunk: &Chunk) -> bool {
        self.inner.matches(chunk)
    }

    fn column_hash(&self) -> ColumnHash<'_> {
        self.hash_with(self.inner.column_hash())
    }

    fn run(&self, mut chunk: ChunkMut<'_>, rows: Rows<'_>, pass: &Pass<'_>, out: &mut Outbox) {
        if !Q::matches(&chunk) {
            return self.inner.run(chunk, rows, pass, out);
        }
        let (all, listed) = match rows {
            Rows::All => (0..pass.entities.len() as Row, &[][..]),
            Rows::Only(rows) => (0..0, rows),
        };
        let own = self.own_pass(pass);
        for row in all.chain(listed.iter().copied()) {
            let mut next =
                InnerThink { hop: self.hop(chunk.reborrow(), row, pass), inner: &*self.inner };
            let cx = &mut Think::new(&own, out, row.into());
            blaming(&self.names.mutator, cx, |cx| (self.function)(cx, &mut next));
        }
    }

    /// Each hop needs the whole chunk.
    fn can_be_cut(&self) -> bool {
        false
    }

    fn cut<'a>(&'a self, _: ChunkMut<'a>, _: Rows<'a>, _: &[usize]) -> Vec<Piece<'a>> {
        unreachable!("it says that it cannot be cut")
    }
}

impl<F, Q: Query, M: Message> HandlerRunner for Mutated<F, Q, dyn HandlerRunner, M>
where
    F: Fn(&mut Think<'_>, &M, &mut InnerHandler<'_, M, Q>) + Send + Sync,
{
    fn matches(&self, chunk: &Chunk) -> bool {
        self.inner.matches(chunk)
    }

    fn column_hash(&self) -> ColumnHash<'_> {
        self.hash_with(self.inner.column_hash())
    }

    fn run(
        &self,
        mut chunk: ChunkMut<'_>,
        mail: Mail<'_>,
        pass: &Pass<'_>,
        out: &mut Outbox,
    ) -> usize {
        if !Q::matches(&chunk) {
            return self.inner.run(chunk, mail, pass, out);
        }
        mail.hand_over(&self.own_pass(pass), out, |mut cx, message| {
            let hop = self.hop(chunk.reborrow(), cx.row as Row, pass);
            let mut next = InnerHandler { hop, inner: &*self.inner, message: PhantomData };
            blaming(&self.names.mutator, &mut cx, |cx| (self.function)(cx, message, &mut next));
        })
    }
}

impl<Q> std::fmt::Debug for InnerThink<'_, Q> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("InnerThink").field(&self.hop.target).finish()
    }
}

impl<M, Q> std::fmt::Debug for InnerHandler<'_, M, Q> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("InnerHandler").field(&self.hop.target).finish()
    }
}
