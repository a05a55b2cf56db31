//! Jobs that run once the jobs they depend on have finished.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use crate::crew::Crew;
use crate::gate::{Panic, Worker};
use crate::sync::{Condvar, Mutex, wait};
use crate::timings::{JobTiming, Timings};

type Task<'a> = Box<dyn FnOnce() + Send + 'a>;

/// A job of the [`Graph`] that returned it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct JobId(usize);

impl JobId {
    /// The job's position in [`Timings::jobs`].
    pub fn index(self) -> usize {
        self.0
    }
}

/// Jobs that depend on each other in a ring, so that none could start.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("jobs wait for each other in a cycle: {} -> {}", .jobs.join(" -> "), .jobs[0])]
pub struct CycleError {
    jobs: Vec<String>,
}

impl CycleError {
    /// The names of the jobs. Each waits for the next, and the last for the first.
    pub fn jobs(&self) -> &[String] {
        &self.jobs
    }
}

/// Named jobs and the order among them.
///
/// ```
/// use nextthink_jobs::{Crew, Graph, Inline};
///
/// let order = std::sync::Mutex::new(Vec::new());
/// let mut graph = Graph::new();
/// let send = graph.add("send", || order.lock().unwrap().push("send"));
/// let pack = graph.add("pack", || order.lock().unwrap().push("pack"));
/// graph.run_after(send, pack);
/// graph.run(&Crew::new(Inline))?;
/// assert_eq!(*order.lock().unwrap(), ["pack", "send"]);
/// # Ok::<(), nextthink_jobs::CycleError>(())
/// ```
#[derive(Default)]
pub struct Graph<'a> {
    nodes: Vec<Node>,
    tasks: Vec<Option<Task<'a>>>,
}

#[derive(Debug)]
struct Node {
    name: String,
    needs: Vec<usize>,
    needed_by: Vec<usize>,
}

impl<'a> Graph<'a> {
    /// A graph without jobs.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a job.
    pub fn add(&mut self, name: impl Into<String>, task: impl FnOnce() + Send + 'a) -> JobId {
        self.nodes.push(Node { name: name.into(), needs: Vec::new(), needed_by: Vec::new() });
        self.tasks.push(Some(Box::new(task)));
        JobId(self.nodes.len() - 1)
    }

    /// Makes `job` wait until `dependency` has finished.
    pub fn run_after(&mut self, job: JobId, dependency: JobId) {
        self.nodes[job.0].needs.push(dependency.0);
        self.nodes[dependency.0].needed_by.push(job.0);
    }

    /// Runs every job, or none if there is a cycle.
    ///
    /// If a job panics, those that depend on it are skipped, the rest run, and the panic of the
    /// earliest added resumes on the caller.
    pub fn run(self, crew: &Crew) -> Result<Timings, CycleError> {
        check_for_cycle(&self.nodes)?;
        let start = crew.now();
        let progress = Progress {
            frontier: Frontier::new(&self.nodes),
            tasks: self.tasks,
            running: 0,
            timings: Timings::default(),
            panics: Vec::new(),
        };
        let mut run = Run { progress: Mutex::new(progress), changed: Condvar::new() };
        crew.share(self.nodes.len(), &|worker| run.work(crew, worker));

        let Progress { timings, panics, .. } = run.progress.get_mut();
        if let Some((_, panic)) = panics.drain(..).min_by_key(|(job, _)| *job) {
            resume_unwind(panic);
        }
        timings.elapsed = crew.now().saturating_sub(start);
        Ok(std::mem::take(timings))
    }
}

impl std::fmt::Debug for Graph<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(&self.nodes).finish()
    }
}

/// Which jobs can start, given those that have finished.
struct Frontier<'a> {
    nodes: &'a [Node],
    unmet: Vec<usize>,
    ready: VecDeque<usize>,
}

impl<'a> Frontier<'a> {
    fn new(nodes: &'a [Node]) -> Self {
        let unmet: Vec<usize> = nodes.iter().map(|node| node.needs.len()).collect();
        let ready = (0..nodes.len()).filter(|&job| unmet[job] == 0).collect();
        Self { nodes, unmet, ready }
    }

    fn finish(&mut self, job: usize) {
        for &next in &self.nodes[job].needed_by {
            self.unmet[next] -= 1;
            if self.unmet[next] == 0 {
                self.ready.push_back(next);
            }
        }
    }
}

fn check_for_cycle(nodes: &[Node]) -> Result<(), CycleError> {
    let mut frontier = Frontier::new(nodes);
    while let Some(job) = frontier.ready.pop_front() {
        frontier.finish(job);
    }
    let is_stuck = |job: &usize| frontier.unmet[*job] > 0;
    let Some(mut job) = (0..nodes.len()).find(is_stuck) else { return Ok(()) };

    // Every stuck job needs another, so following them must come round.
    let (mut path, mut step_of) = (Vec::new(), vec![None; nodes.len()]);
    loop {
        if let Some(step) = step_of[job] {
            return Err(CycleError { jobs: path.split_off(step) });
        }
        step_of[job] = Some(path.len());
        path.push(nodes[job].name.clone());
        job = nodes[job].needs.iter().copied().find(is_stuck).expect("a stuck job needs another");
    }
}

struct Progress<'n, 'a> {
    frontier: Frontier<'n>,
    tasks: Vec<Option<Task<'a>>>,
    running: usize,
    timings: Timings,
    panics: Vec<(usize, Panic)>,
}

struct Run<'n, 'a> {
    progress: Mutex<Progress<'n, 'a>>,
    changed: Condvar,
}

impl Run<'_, '_> {
    fn work(&self, crew: &Crew, worker: Worker) {
        let mut progress = self.progress.lock();
        loop {
            let Some(job) = progress.frontier.ready.pop_front() else {
                if progress.running == 0 {
                    return;
                }
                progress = wait(&self.changed, progress);
                continue;
            };
            let task = progress.tasks[job].take().expect("a job becomes ready once");
            progress.running += 1;
            drop(progress);
            let start = crew.now();
            let outcome = catch_unwind(AssertUnwindSafe(task));
            let duration = crew.now().saturating_sub(start);

            progress = self.progress.lock();
            progress.running -= 1;
            progress.timings.record(job, JobTiming { worker, start, duration });
            match outcome {
                Ok(()) => progress.frontier.finish(job),
                Err(panic) => progress.panics.push((job, panic)),
            }
            self.changed.notify_all();
        }
    }
}
