//! Batches of jobs, on well and badly behaved executors.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Barrier, Mutex};
use std::time::Duration;

use nextthink::jobs::{
    Clock, Crew, Executor, Helper, Inline, PerWorker, Pool, StoppedClock, Timings,
};

use crate::support::*;

/// Claims four workers, and does as it likes with their helpers.
struct Custom<F>(F);

impl<F: Fn(Helper) + Send + Sync + 'static> Executor for Custom<F> {
    fn workers(&self) -> usize {
        4
    }

    fn spawn(&self, helper: Helper) {
        self.0(helper);
    }
}

pub fn all_kinds() -> Vec<Crew> {
    let hoard = Mutex::new(Vec::new());
    let host = rayon_core::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    let late = |helper: Helper| {
        std::thread::spawn(|| {
            std::thread::sleep(Duration::from_micros(300));
            helper.run();
        });
    };
    vec![
        Crew::new(Inline),
        Crew::new(Pool::new(2).unwrap()),
        eager_crew(32),
        Crew::new(Pool::shared(Arc::new(host))),
        Crew::new(Custom(drop)),
        Crew::new(Custom(Helper::run)),
        Crew::new(Custom(late)),
        Crew::new(Custom(move |helper| hoard.lock().unwrap().push(helper))),
    ]
}

#[test]
fn results_keep_the_order_of_their_items() {
    for crew in all_kinds() {
        for count in [0, 1, 2, 5, 1000].repeat(10) {
            assert!(crew.map(0..count, |it| it * 3).into_iter().eq((0..count).map(|it| it * 3)));
        }
    }
}

#[test]
fn jobs_really_run_side_by_side() {
    let (crew, all_here) = (eager_crew(4), Barrier::new(4));
    for _ in 0..20 {
        let mut jobs = PerWorker::new(&crew, || 0);
        crew.for_each(0..4, |_, job| {
            all_here.wait();
            jobs.with(job.worker(), |count| *count += 1);
        });
        assert_eq!(jobs.iter_mut().map(|it| *it).collect::<Vec<_>>(), [1; 4]);
    }
}

#[test]
fn jobs_that_wait_go_in_order() {
    for crew in all_kinds() {
        let order = Mutex::new(Vec::new());
        crew.for_each(0..300, |index, job| {
            assert_eq!(job.index(), index);
            std::thread::yield_now();
            if index % 3 != 0 {
                job.wait_for_earlier_jobs();
                order.lock().unwrap().push(index);
            }
        });
        assert_eq!(order.into_inner().unwrap(), sorted((0..300).filter(|it| it % 3 != 0)));
    }
}

#[test]
fn the_earliest_panic_resumes_after_all_jobs_have_run() {
    for crew in all_kinds() {
        let ran = AtomicU64::new(0);
        let batch = || {
            crew.for_each(0..100, |index, job| {
                ran.fetch_add(1, Relaxed);
                assert!(index % 30 != 17, "job {index}");
                job.wait_for_earlier_jobs();
            });
        };
        assert_eq!((panic_text(batch), ran.load(Relaxed)), ("job 17".into(), 100));
        assert_eq!(crew.map(0..3, |it| it), [0, 1, 2]);
    }
}

#[test]
fn a_panicking_iterator_or_executor_leaves_the_crew_usable() {
    let crew = eager_crew(3);
    let items = (0..100).inspect(|&it| assert!(it != 50, "item {it}"));
    assert_eq!(panic_text(|| crew.for_each(items, |_, _| ())), "item 50");
    assert_eq!(crew.map(0..3, |it| it), [0, 1, 2]);

    let calls = AtomicU64::new(0);
    let crew = Crew::new(Custom(move |_| assert!(calls.fetch_add(1, Relaxed) > 0)));
    assert!(catch_unwind(AssertUnwindSafe(|| crew.map(0..3, |it| it))).is_err());
    assert_eq!(crew.map(0..3, |it| it), [0, 1, 2]);
}

#[test]
fn batches_can_nest_and_overlap() {
    for crew in all_kinds() {
        let sums = || crew.map(0..20, |n| crew.map(0..n, |_| 1).iter().sum::<i32>());
        std::thread::scope(|scope| {
            let other = scope.spawn(sums);
            assert_eq!([sums(), other.join().unwrap()], [sorted(0..20), sorted(0..20)]);
        });
    }
}

#[test]
fn timings_follow_the_clock_and_keep_quick_batches_on_the_caller() {
    struct Scripted(Arc<AtomicU64>);

    impl Clock for Scripted {
        fn now(&self) -> Duration {
            Duration::from_nanos(self.0.load(Relaxed))
        }
    }

    let (nanos, requests) = (Arc::new(AtomicU64::new(0)), Arc::new(AtomicU64::new(0)));
    let counter = requests.clone();
    let crew = Crew::new(Custom(move |_| _ = counter.fetch_add(1, Relaxed)));
    let (crew, mut timings) = (crew.with_clock(Scripted(nanos.clone())), Timings::default());
    let mut asks_for_help = |crew: &Crew, costs: [u64; 3]| {
        crew.for_each_timed(&mut timings, costs, |cost, _| _ = nanos.fetch_add(cost, Relaxed));
        (requests.swap(0, Relaxed) > 0, timings.clone())
    };
    let (asked, first) = asks_for_help(&crew, [1, 2, 3]);
    let spans = first.jobs().iter().map(|it| (it.start.as_nanos(), it.duration.as_nanos()));
    assert_eq!(spans.collect::<Vec<_>>(), [(0, 1), (1, 2), (3, 3)]);
    assert_eq!((asked, first.work().as_nanos(), first.elapsed().as_nanos()), (true, 6, 6));
    assert!(!asks_for_help(&crew, [1, 2, 3]).0);
    assert!(asks_for_help(&crew, [1_000_000_000; 3]).0);
    let stopped = crew.with_clock(StoppedClock);
    assert!((0..3).all(|_| asks_for_help(&stopped, [1, 2, 3]).0));
}

#[test]
fn a_pool_refuses_absurd_sizes() {
    for workers in [0, usize::MAX] {
        assert_mentions(Pool::new(workers).unwrap_err(), &[&format!("not {workers}")]);
    }
}

#[test]
fn a_simulation_gives_the_same_state_on_any_executor() {
    let hashes = all_kinds().into_iter().map(|crew| {
        let breed = |cx: &mut nextthink::Think, count: &Count| _ = cx.spawn(*count);
        let mut sim = nextthink::Simulation::builder().executor(crew).think(breed).build().unwrap();
        sim.world_mut().spawn_batch((0..5000).map(Count));
        run(&mut sim, 3);
        hash(&sim)
    });
    assert_eq!(hashes.collect::<std::collections::BTreeSet<_>>().len(), 1);
}
