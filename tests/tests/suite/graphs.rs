//! Jobs that depend on each other.

use std::sync::Mutex;

use nextthink::jobs::Graph;

use crate::crews::all_kinds;
use crate::support::*;

/// Jobs named by their numbers. Each edge is a job and what it needs.
fn graph<'a>(
    count: usize,
    edges: &[(usize, usize)],
    run: &'a (impl Fn(usize) + Sync),
) -> Graph<'a> {
    let mut graph = Graph::new();
    let jobs: Vec<_> = (0..count).map(|job| graph.add(job.to_string(), move || run(job))).collect();
    edges.iter().for_each(|&(job, needed)| graph.run_after(jobs[job], jobs[needed]));
    graph
}

#[test]
fn every_job_runs_once_after_those_it_needs() {
    let rng = &mut Rng(1);
    for crew in all_kinds() {
        let pairs = (0..200).map(|_| (rng.below(60), rng.below(60)));
        let edges: Vec<_> = pairs.filter(|(job, needed)| job < needed).collect();
        let order = Mutex::new(Vec::new());
        let note = |job| {
            std::thread::yield_now();
            order.lock().unwrap().push(job);
        };
        assert_eq!(graph(60, &edges, &note).run(&crew).unwrap().jobs().len(), 60);
        assert!(Graph::new().run(&crew).unwrap().jobs().is_empty());
        let order = order.into_inner().unwrap();
        let turn = |job| order.iter().position(|&it| it == job);
        assert!(edges.iter().all(|&(job, needed)| turn(needed) < turn(job)));
        assert_eq!(sorted(order), sorted(0..60));
    }
}

#[test]
fn a_cycle_names_its_own_jobs_and_runs_none() {
    let (crew, run) = (eager_crew(2), |job| panic!("job {job} ran"));
    let error = graph(5, &[(0, 1), (1, 4), (1, 2), (2, 3), (3, 1)], &run).run(&crew).unwrap_err();
    assert_eq!(error.jobs(), ["1", "2", "3"]);
    assert_mentions(error, &["1 -> 2 -> 3 -> 1"]);
    assert_eq!(graph(1, &[(0, 0)], &run).run(&crew).unwrap_err().jobs(), ["0"]);
}

#[test]
fn a_panic_skips_only_the_jobs_that_needed_it() {
    for crew in all_kinds() {
        let ran = Mutex::new(Vec::new());
        let run = |job| {
            assert!(job != 1 && job != 4, "job {job}");
            ran.lock().unwrap().push(job);
        };
        assert_eq!(panic_text(|| graph(6, &[(1, 5), (2, 1), (3, 2)], &run).run(&crew)), "job 1");
        assert_eq!(sorted(ran.into_inner().unwrap()), [0, 5]);
    }
}
