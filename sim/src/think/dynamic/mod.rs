//! Runs thinks and handlers that are defined at run time.

mod commands;

use std::panic::resume_unwind;

use nextthink_core::dynamic::{Column, Terms, ValueError};
use nextthink_core::engine::{Chunk, ChunkMut, Rows};

use super::batch::Batch;
use super::context::Think;
use super::outbox::Outbox;
use super::pass::Pass;
use super::runner::{ColumnHash, HandlerRunner, Mail, Piece, ThinkRunner};
use crate::error::Culprit;
use crate::transit::InTransit;

/// Why a run-time think or handler gives up. It fails the tick as a panic does, but prints nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The entity at fault, as an index into a think's columns, if that is known.
    pub index: Option<usize>,
    /// The [message](crate::TickError::message) of the tick's error.
    pub reason: String,
}

impl From<ValueError> for Failure {
    fn from(error: ValueError) -> Self {
        Self { index: None, reason: error.to_string() }
    }
}

pub struct DynamicRunner<F> {
    pub terms: Terms,
    pub function: F,
}

impl<F> DynamicRunner<F> {
    fn accepts(&self, chunk: &Chunk) -> bool {
        self.terms.matches(chunk) && !chunk.has::<InTransit>()
    }

    fn hasher(&self) -> ColumnHash<'_> {
        Box::new(|chunk, rows, hasher| self.terms.hash_columns(chunk, rows, hasher))
    }
}

impl<F> ThinkRunner for DynamicRunner<F>
where
    F: Fn(&mut Batch<'_>, &mut [Column<'_>]) -> Result<(), Failure> + Send + Sync,
{
    fn matches(&self, chunk: &Chunk) -> bool {
        self.accepts(chunk)
    }

    fn column_hash(&self) -> ColumnHash<'_> {
        self.hasher()
    }

    fn run(&self, chunk: ChunkMut<'_>, rows: Rows<'_>, pass: &Pass<'_>, out: &mut Outbox) {
        let mut columns = self.terms.write(chunk, rows);
        Batch::for_each_run(pass, out, (0..pass.entities.len(), rows), |mut cx| {
            columns.iter_mut().for_each(|column| column.select(cx.rows.clone()));
            if let Err(Failure { index, reason }) = (self.function)(&mut cx, &mut columns) {
                if let Some(&entity) = index.and_then(|it| cx.entities().get(it)) {
                    cx.out.culprit = Some(Culprit::Entity(entity));
                }
                resume_unwind(Box::new(reason));
            }
        });
    }

    fn can_be_cut(&self) -> bool {
        false
    }

    fn cut<'a>(&'a self, _: ChunkMut<'a>, _: Rows<'a>, _: &[usize]) -> Vec<Piece<'a>> {
        unreachable!("it says that it cannot be cut")
    }
}

impl<F> HandlerRunner for DynamicRunner<F>
where
    F: Fn(&mut Think<'_>, &[u8], &mut [Column<'_>]) -> Result<(), Failure> + Send + Sync,
{
    fn matches(&self, chunk: &Chunk) -> bool {
        self.accepts(chunk)
    }

    fn column_hash(&self) -> ColumnHash<'_> {
        self.hasher()
    }

    fn run(&self, chunk: ChunkMut<'_>, mail: Mail<'_>, pass: &Pass<'_>, out: &mut Outbox) -> usize {
        let mut columns = self.terms.write(chunk, Rows::Only(mail.rows));
        let columns = &mut *columns;
        mail.hand_over_bytes(pass, out, |mut cx, message| {
            columns.iter_mut().for_each(|column| column.select(cx.row..cx.row + 1));
            if let Err(failure) = (self.function)(&mut cx, message, columns) {
                resume_unwind(Box::new(failure.reason));
            }
        })
    }
}
