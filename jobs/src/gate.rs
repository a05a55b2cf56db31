//! Lends a borrowed closure to threads that the lender does not own.
//!
//! The lender opens the gate, works, closes it and waits for those inside to leave. It never waits
//! for a helper that has not arrived. Helpers linger briefly, since batches come in quick runs.

#![allow(unsafe_code)]

use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use crate::sync::{Arc, AtomicUsize, Condvar, Mutex, Ordering, spin_until, thread_local, wait};

/// One of the threads working on a batch. No two of them have the same index at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Worker(usize);

impl Worker {
    /// The thread that started the batch.
    pub const CALLER: Self = Self(0);

    /// A number below [`Crew::workers`](crate::Crew::workers).
    pub fn index(self) -> usize {
        self.0
    }
}

pub type Work<'a> = &'a (dyn Fn(Worker) + Sync);
pub type Panic = Box<dyn Any + Send>;

#[derive(Default)]
struct State {
    /// From opening until the last helper has left.
    in_use: bool,
    /// Present while the gate is open.
    work: Option<Work<'static>>,
    /// For each worker index of this opening, whether it is still to be had.
    free_seats: Vec<bool>,
    /// Helpers that exist and will look at the gate again.
    enlisted: usize,
    panic: Option<Panic>,
}

impl State {
    /// A thread keeps its seat where it can, and with it the jobs whose data it has in cache.
    fn take_seat(&mut self) -> Option<usize> {
        let usual =
            Some(USUAL_SEAT.with(Cell::get)).filter(|&it| self.free_seats.get(it) == Some(&true));
        let seat = usual.or_else(|| self.free_seats.iter().position(|&is_free| is_free))?;
        self.free_seats[seat] = false;
        USUAL_SEAT.with(|usual| usual.set(seat));
        Some(seat)
    }
}

/// The atomics change only under the lock; they are atomic so that waiters can spin on them.
#[derive(Default)]
pub struct Gate {
    state: Mutex<State>,
    openings: AtomicUsize,
    inside: AtomicUsize,
    emptied: Condvar,
}

thread_local! {
    // A job that blocks in rayon can be handed a helper to run on top of its own stack. That
    // helper must leave, or it could take a job that waits for the one beneath it.
    #[allow(clippy::missing_const_for_thread_local, reason = "loom's macro has no const form")]
    static WORKING: Cell<bool> = Cell::new(false);
    #[allow(clippy::missing_const_for_thread_local, reason = "as above")]
    static USUAL_SEAT: Cell<usize> = Cell::new(0);
}

/// Runs `work` with this thread marked as busy.
fn while_working(work: impl FnOnce()) -> Result<(), Panic> {
    let was_working = WORKING.with(|working| working.replace(true));
    let outcome = catch_unwind(AssertUnwindSafe(work));
    WORKING.with(|working| working.set(was_working));
    outcome
}

/// Calls `work` on this thread and on up to `helpers` others, and returns when all calls have.
/// If the gate is already in use, this thread works alone.
pub fn lend(gate: &Arc<Gate>, helpers: usize, spawn: impl Fn(Helper), work: Work<'_>) {
    let mut state = gate.state.lock();
    if state.in_use {
        drop(state);
        return work(Worker::CALLER);
    }
    // SAFETY: only the lifetime changes. A helper copies the reference under the lock that also
    // counts it `inside`, and is done with it before it counts itself out. Below, we withdraw the
    // reference and wait for that count to reach zero; `while_working` stops any unwinding first.
    state.work = Some(unsafe { std::mem::transmute::<Work<'_>, Work<'static>>(work) });
    state.in_use = true;
    state.free_seats.clear();
    state.free_seats.extend((0..=helpers).map(|seat| seat != Worker::CALLER.0));
    let missing = helpers.saturating_sub(state.enlisted);
    gate.openings.fetch_add(1, Ordering::Relaxed);
    drop(state);

    let outcome = while_working(|| {
        for _ in 0..missing {
            gate.state.lock().enlisted += 1;
            spawn(Helper(Some(Purpose::Batches(gate.clone()))));
        }
        work(Worker::CALLER);
    });

    let is_empty = || gate.inside.load(Ordering::Relaxed) == 0;
    let mut state = gate.state.lock();
    state.work = None;
    if !is_empty() {
        drop(state);
        spin_until(is_empty);
        state = gate.state.lock();
    }
    while !is_empty() {
        state = wait(&gate.emptied, state);
    }
    state.in_use = false;
    let helper_panic = state.panic.take();
    drop(state);
    if let Some(panic) = outcome.err().or(helper_panic) {
        resume_unwind(panic);
    }
}

/// Offers `task` to another thread. An executor that runs it on this one has it dropped instead.
pub fn offer(task: Box<dyn FnOnce() + Send>, spawn: impl FnOnce(Helper)) {
    while_working(|| spawn(Helper(Some(Purpose::Task(task)))))
        .unwrap_or_else(|it| resume_unwind(it));
}

/// A request for a thread, handed to an [`Executor`](crate::Executor).
pub struct Helper(Option<Purpose>);

enum Purpose {
    Batches(Arc<Gate>),
    Task(Box<dyn FnOnce() + Send>),
}

impl Helper {
    /// Works on the crew's batches, and returns soon after they stop coming. A job's panic goes to
    /// the thread that started its batch, not to this one. A helper for
    /// [background work](crate::Crew::in_background) takes as long as that does.
    pub fn run(mut self) {
        if WORKING.with(Cell::get) {
            return;
        }
        let gate = match self.0.take() {
            Some(Purpose::Batches(gate)) => gate,
            Some(Purpose::Task(task)) => return drop(while_working(task)),
            None => return,
        };
        let openings = || gate.openings.load(Ordering::Relaxed);
        let mut state = gate.state.lock();
        loop {
            let seen = openings();
            if let Some(work) = state.work
                && let Some(seat) = state.take_seat()
            {
                gate.inside.fetch_add(1, Ordering::Relaxed);
                drop(state);
                let outcome = while_working(|| work(Worker(seat)));
                state = gate.state.lock();
                if state.panic.is_none() {
                    state.panic = outcome.err();
                }
                if gate.inside.fetch_sub(1, Ordering::Relaxed) == 1 {
                    gate.emptied.notify_one();
                }
            }
            drop(state);
            spin_until(|| openings() != seen);
            state = gate.state.lock();
            if openings() == seen {
                state.enlisted -= 1;
                return;
            }
        }
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        if let Some(Purpose::Batches(gate)) = &self.0 {
            gate.state.lock().enlisted -= 1;
        }
    }
}

impl std::fmt::Debug for Helper {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Helper")
    }
}
