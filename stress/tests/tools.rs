//! `scale` and `shapes`, run briefly.

#[expect(dead_code, reason = "these commands print no JSON")]
mod common;

use common::{stdout, stress};

#[test]
fn scale_keeps_measurements_apart_from_projections() {
    let report = stdout(&mut stress("scale swarm --entities 20000 --ticks 9 --warmup 2 --runs 2"));
    let (measured, projected) = report.split_once("projected, not measured").unwrap();
    let counts = |table: &str| -> Vec<usize> {
        table.lines().filter_map(|line| line.split_whitespace().next()?.parse().ok()).collect()
    };
    let cores = std::thread::available_parallelism().unwrap().get();
    assert_eq!(counts(measured), Vec::from_iter(1..=cores));
    assert_eq!(counts(projected), [8, 16, 64]);
}

/// A shape fails if its ticks make other numbers of thinks and messages than it claims.
#[test]
fn every_shape_does_its_work() {
    let report = stdout(&mut stress("shapes --runs 1 --millis 0"));
    assert_eq!(report.matches(" against ").count(), 17, "{report}");
}

#[test]
fn a_name_picks_one_shape() {
    let report = stdout(&mut stress("shapes reader --runs 1 --millis 0"));
    assert!(report.contains("\nreader ") && report.matches(" against ").count() == 1, "{report}");
    assert_eq!(stress("shapes writer").output().unwrap().status.code(), Some(2));
}

/// It fails if the run that it rolls back ends in another state than one that it does not.
#[test]
fn history_rolls_back_and_rewinds_every_workload() {
    for workload in ["swarm", "sleepers", "churn", "battle", "skirmish"] {
        let report = stdout(&mut stress(&format!("history {workload} --entities 5000 --runs 2")));
        assert!(report.contains("\nrollback ") && report.contains("\nrewind "), "{report}");
    }
}
