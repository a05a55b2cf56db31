//! What a slice think can do.

use std::ops::Range;

use nextthink_core::engine::Rows;
use nextthink_core::{Entity, Resource, Tick};

use super::context::{Streams, Think, resource};
use super::outbox::Outbox;
use super::pass::Pass;
use crate::error::Culprit;
use crate::snapshot::Snapshot;

/// The optional first parameter of a think that takes slices, such as `&mut [Position]`.
///
/// How entities are cut into slices is up to the engine, so treat each entity on its own.
pub struct Batch<'a> {
    pub(super) pass: &'a Pass<'a>,
    pub(super) out: &'a mut Outbox,
    pub(super) rows: Range<usize>,
}

impl<'a> Batch<'a> {
    /// Calls `visit` for each run of consecutive `rows`, of which there are `all`.
    #[inline(always)]
    pub(super) fn for_each_run(
        pass: &Pass<'_>,
        out: &mut Outbox,
        (all, rows): (Range<usize>, Rows<'_>),
        mut visit: impl FnMut(Batch<'_>),
    ) {
        out.streams.clear();
        let mut run = |rows: Range<usize>| {
            out.culprit = pass.entities.get(rows.start).copied().map(Culprit::Chunk);
            visit(Batch { pass, out, rows });
        };
        match rows {
            Rows::All => run(all),
            Rows::Only(rows) => {
                for rows in rows.chunk_by(|a, b| a + 1 == *b) {
                    run(rows[0].into()..usize::from(rows[0]) + rows.len());
                }
            }
        }
    }

    /// The entity at each index of the slices.
    #[inline]
    pub fn entities(&self) -> &'a [Entity] {
        &self.pass.entities[self.rows.clone()]
    }

    /// The tick being simulated.
    #[inline]
    pub fn tick(&self) -> Tick {
        self.pass.tick
    }

    /// Every entity, as it was when the tick or stage began.
    #[inline]
    pub fn world(&self) -> &'a Snapshot {
        self.pass.world
    }

    /// The world's `R`. See [`Think::resource`].
    #[inline]
    pub fn resource<R: Resource>(&self) -> &'a R {
        resource(self.pass.world)
    }

    /// Acts as the entity at `index` of the slices.
    ///
    /// # Panics
    ///
    /// If `index` is past their end.
    #[inline]
    pub fn at(&mut self, index: usize) -> Think<'_> {
        assert!(index < self.rows.len(), "the index is past the end of the slices");
        Think {
            streams: Streams::InOutbox,
            ..Think::new(self.pass, self.out, self.rows.start + index)
        }
    }
}

impl std::fmt::Debug for Batch<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Batch({} entities at tick {})", self.rows.len(), self.pass.tick)
    }
}
