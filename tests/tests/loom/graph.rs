//! Jobs that depend on each other, on two workers.

use loom::sync::atomic::{AtomicUsize, Ordering};
use nextthink_jobs::{Crew, Graph};

use crate::support::{ThreadPerHelper, model};

/// The counters are relaxed, so a job sees those before it only if the graph orders them. In a
/// diamond, a worker must sleep at both ends.
#[test]
fn a_job_runs_once_and_after_its_dependencies() {
    const NEEDS: [&[usize]; 4] = [&[], &[0], &[0], &[1, 2]];
    model(|| {
        let runs = NEEDS.map(|_| AtomicUsize::new(0));
        let (mut graph, mut ids) = (Graph::new(), Vec::new());
        for (job, needs) in NEEDS.into_iter().enumerate() {
            let runs = &runs;
            ids.push(graph.add(job.to_string(), move || {
                for &need in needs {
                    assert_eq!(runs[need].load(Ordering::Relaxed), 1, "started too early");
                }
                runs[job].fetch_add(1, Ordering::Relaxed);
            }));
            needs.iter().for_each(|&need| graph.run_after(ids[job], ids[need]));
        }
        graph.run(&Crew::new(ThreadPerHelper(2))).unwrap();
        assert_eq!(runs.map(AtomicUsize::into_inner), [1; 4]);
    });
}
