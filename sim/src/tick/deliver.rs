//! Hands a chunk's messages to its handlers.

use nextthink_core::engine::{CHUNK_ROWS, Row, Rows, clear_for_reuse};
use smallvec::SmallVec;

use super::job::{ChunkJob, Mode};
use crate::routine::Routines;
use crate::routine::runner::has_routines_to_run;
use crate::think::outbox::Outbox;
use crate::think::runner::{Delivery, Mail};

/// The messages for one chunk, in sender order.
#[derive(Default)]
#[repr(align(64))]
pub struct Inbox {
    pub deliveries: Vec<Delivery>,
    rows: Vec<Row>,
    /// The targets whose routines had nothing new to do.
    settled: Vec<Row>,
}

impl Inbox {
    /// Runs the handlers, and then the routines that they start or cancel. Empties the inbox.
    pub fn deliver(&mut self, job: &mut ChunkJob<'_>, senders: &[Outbox]) {
        let is_urgent = |job: &ChunkJob<'_>, row: Row| {
            job.chunk.column::<Routines>().is_some_and(|it| it[usize::from(row)].is_urgent())
        };
        if has_routines_to_run(&job.chunk) && !job.has_departed {
            let rows = self.deliveries.iter().map(|delivery| delivery.row);
            self.settled.extend(rows.filter(|&row| !is_urgent(job, row)));
        }
        self.run_handlers(job, senders);
        // The routines of those who are ending are closed once, by their hook.
        self.settled
            .retain(|&row| is_urgent(job, row) && !job.out.commands.doomed().contains(row.into()));
        self.settled.sort_unstable();
        self.settled.dedup();
        job.run_routines(&self.settled);
        clear_for_reuse(&mut self.settled);
    }

    fn run_handlers(&mut self, job: &mut ChunkJob<'_>, senders: &[Outbox]) {
        let salt = job.program.stable(job.round).salt();
        job.out.commands.doomed().merge(job.chunk.doomed());
        let mut received = [0u32; CHUNK_ROWS];
        let (program, mut delivered) = (job.program, 0);
        // Each kind's matching handlers.
        let mut kinds: SmallVec<[(u32, SmallVec<[_; 2]>); 4]> = SmallVec::new();
        for deliveries in self.deliveries.chunk_by_mut(|a, b| a.kind == b.kind) {
            let kind = deliveries[0].kind;
            let known = kinds.iter().position(|&(it, _)| it == kind).unwrap_or_else(|| {
                let matching = program.handlers(kind).filter(|(_, it)| it.matches(&job.chunk));
                kinds.push((kind, matching.collect()));
                kinds.len() - 1
            });
            let handlers = &kinds[known].1;
            // Not counted, or a handler for other entities would change the random draws of these.
            if handlers.is_empty() {
                continue;
            }
            for delivery in &mut *deliveries {
                let count = &mut received[usize::from(delivery.row)];
                delivery.ordinal = std::mem::replace(count, *count + 1);
            }
            // Every handler sees one message before any sees the next.
            let step =
                if handlers.len() > 1 || job.mode == Mode::Inquiry { 1 } else { deliveries.len() };
            for deliveries in deliveries.chunks(step) {
                self.rows.clear();
                self.rows.extend(deliveries.iter().map(|delivery| delivery.row));
                let mail = Mail { deliveries, rows: &self.rows, senders, passed_on: None };
                let mut most_handled = 0;
                for &(index, handler) in handlers {
                    let _span = job.is_timing().then(|| job.span(index, deliveries.len()));
                    job.begin(index, salt);
                    let mut handled = 0;
                    let mut run = |job: &mut ChunkJob<'_>| {
                        handled = handler.run(job.chunk.reborrow(), mail, &job.pass, job.out)
                    };
                    match job.mode {
                        Mode::Usual => run(job),
                        Mode::Inquiry => _ = job.catch_offender(run),
                        Mode::Audit => job.audit(
                            (Rows::Only(mail.rows), Some(mail)),
                            handler.column_hash(),
                            run,
                        ),
                    }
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
