//! Notes what each think was given and what it made, so that two runs of a tick can be compared.
//!
//! A think is at fault only if it made something else of the same. So one that merely reads the
//! results of a faulty think is not named.

use std::collections::BTreeMap;

use nextthink_core::engine::{ChunkId, Rows};
use nextthink_core::{Entity, HashError, StateHasher};

use super::job::ChunkJob;
use crate::forecast::Round;
use crate::think::name::ThinkIndex;
use crate::think::outbox::Outbox;
use crate::think::runner::{ColumnHash, Mail};
use crate::think::trace::{Hashes, Trace};

impl ChunkJob<'_> {
    /// Runs the running think or handler through `run`, with an outbox of its own, and leaves a
    /// trace. `hash_columns` covers the components that it borrows.
    #[cold]
    pub fn audit(
        &mut self,
        (rows, mail): (Rows<'_>, Option<Mail<'_>>),
        hash_columns: ColumnHash<'_>,
        run: impl FnOnce(&mut Self),
    ) {
        let [mut given, mut handles, mut made] = std::array::from_fn(|_| StateHasher::default());
        let mut own = Outbox::default();
        own.reset(self.chunk.id());
        (own.running, own.allowance) = (self.out.running, std::mem::take(&mut self.out.allowance));
        hash_columns(&self.chunk, rows, &mut given);
        if let Some(Mail { deliveries, senders, .. }) = mail {
            own.commands.doomed().merge(self.out.commands.doomed());
            own.commands.hash(&mut given, &mut handles);
            for delivery in deliveries {
                given.add(&(delivery.sender, delivery.ordinal));
                senders[delivery.outbox as usize]
                    .post
                    .letters
                    .hash_one(delivery.letter, &mut given);
            }
        }

        std::mem::swap(self.out, &mut own);
        run(self);
        std::mem::swap(self.out, &mut own);

        hash_columns(&self.chunk, rows, &mut made);
        let spawns = own.commands.hash(&mut made, &mut handles);
        own.post.envelopes.iter().for_each(|it| made.add(&(it.target, it.sender, it.letter.pile)));
        own.post.letters.hash_all(&mut made);
        own.events.hash_all(&mut made);
        own.parts.hash_all(&mut made);
        made.add(&(&own.reschedules, &own.chores));
        let hashes = (|| {
            let [given, handles, made] = [given.finish()?, handles.finish()?, made.finish()?];
            Ok(Hashes { given, spawns, handles, made })
        })();
        let think = own.running.expect("`begin` comes first");
        let place = Some((self.chunk.id(), self.pass.entities[0]));
        self.out.traces.push(Trace { round: self.round, place, think, hashes });

        own.tab.settle(self.pass.budget);
        self.out.allowance = std::mem::take(&mut own.allowance);
        self.out.absorb(&mut own);
    }
}

/// The thinks that two runs of one tick disagree on, each with the first entity of a chunk where
/// they do. Stages after the first that has any began differently, and are left out.
pub fn culprits(
    first: &[Trace],
    second: &[Trace],
) -> Result<BTreeMap<ThinkIndex, Option<Entity>>, HashError> {
    let (second, mut culprits, mut faulty_stage) = (by_job(second)?, BTreeMap::new(), None);
    for (job @ (round, place, think), runs) in by_job(first)? {
        let mut pairs = runs.iter().zip(second.get(&job).into_iter().flatten());
        if pairs.any(|(a, b)| a.disagrees_with(b))
            && *faulty_stage.get_or_insert(round.stage) == round.stage
        {
            culprits.entry(think).or_insert(place.map(|(_, entity)| entity));
        }
    }
    Ok(culprits)
}

type JobKey = (Round, Option<(ChunkId, Entity)>, ThinkIndex);

fn by_job(traces: &[Trace]) -> Result<BTreeMap<JobKey, Vec<Hashes>>, HashError> {
    let mut jobs: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for Trace { round, place, think, hashes } in traces {
        jobs.entry((*round, *place, *think)).or_default().push(hashes.clone()?);
    }
    Ok(jobs)
}
