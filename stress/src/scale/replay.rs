//! Replays measured job times on any number of ideal cores.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

use nextthink::TickStats;

/// How long the tick would take on `cores`, with a barrier after each batch.
pub fn replay(tick: &TickStats, cores: usize) -> Duration {
    tick.serial + tick.batches.iter().map(|jobs| list_schedule(jobs, cores)).sum::<Duration>()
}

/// Each job in turn goes to the core that is free first. Sorting the jobs would end sooner, but a
/// real scheduler does not know their times in advance.
fn list_schedule(jobs: &[Duration], cores: usize) -> Duration {
    let mut free_at = BinaryHeap::from(vec![Reverse(Duration::ZERO); cores]);
    for &job in jobs {
        free_at.peek_mut().expect("there is a core").0 += job;
    }
    free_at.into_iter().map(|Reverse(end)| end).max().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tick(serial: u64, batches: &[&[u64]]) -> TickStats {
        let times = |jobs: &&[u64]| jobs.iter().copied().map(Duration::from_secs).collect();
        let mut tick = TickStats::default();
        tick.serial = Duration::from_secs(serial);
        tick.batches = batches.iter().map(times).collect();
        tick
    }

    #[test]
    fn one_core_does_all_the_work_and_many_leave_the_critical_path() {
        let tick = tick(7, &[&[3, 1, 4], &[], &[1, 5, 9, 2]]);
        assert_eq!(replay(&tick, 1), tick.work());
        assert_eq!(replay(&tick, 64), tick.critical_path());
    }

    #[test]
    fn jobs_go_in_order_to_the_first_free_core() {
        assert_eq!(replay(&tick(0, &[&[4, 1, 1, 1, 1]]), 2).as_secs(), 4);
        assert_eq!(replay(&tick(0, &[&[1, 1, 1, 1, 4]]), 2).as_secs(), 6);
    }

    #[test]
    fn a_batch_waits_for_the_one_before() {
        assert_eq!(replay(&tick(0, &[&[5, 1, 1, 5]]), 2).as_secs(), 7);
        assert_eq!(replay(&tick(0, &[&[5, 1], &[1, 5]]), 2).as_secs(), 10);
    }
}
