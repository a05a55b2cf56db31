//! Adds up what the jobs of a tick counted.

use std::collections::BTreeMap;

use super::program::Program;
use super::stage::Output;
use crate::stats::{ThinkStats, TickStats};

pub fn add_counts(mut stats: TickStats, output: &Output, program: &Program) -> TickStats {
    stats.dead_letters = output.post_office.dead_letters;
    stats.ignored_commands = output.ignored_commands;
    let mut thinks = BTreeMap::new();
    for outbox in output.outboxes() {
        stats.messages += outbox.delivered;
        stats.dead_letters += outbox.dead_letters;
        stats.ignored_commands += outbox.missed_thinks;
        for batch in &outbox.split_batches {
            stats.serial = stats.serial.saturating_sub(batch.elapsed());
            stats.batches.push(batch.jobs().iter().map(|job| job.duration).collect());
        }
        for sample in &outbox.samples {
            let think = thinks.entry(sample.think).or_insert_with(|| ThinkStats {
                name: program.function(sample.think).name.clone(),
                calls: 0,
                time: Default::default(),
            });
            think.calls += u64::from(sample.calls);
            think.time += sample.time;
        }
    }
    let of_thinks = thinks.iter().filter(|(index, _)| program.think(**index).is_some());
    stats.entity_thinks = of_thinks.map(|(_, think)| think.calls).sum();
    stats.thinks = thinks.into_values().collect();
    stats
}
