//! Threads that read while the simulation ticks: they hoard handles, and stall on snapshots.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use nextthink::prelude::*;
use nextthink::{Random, Reader, StateHasher};

use super::audit::audit;
use super::game::Id;
use super::pick;
use super::tried::Tried;
use super::violation::{Violation, ensure};

const READERS: u64 = 2;
const MOST_HANDLES: usize = 4000;
const MOST_STALLS: usize = 3;

pub struct Readers {
    threads: Vec<JoinHandle<Result<Tried, Violation>>>,
    is_over: Arc<AtomicBool>,
}

impl Readers {
    pub fn start(reader: &Reader, seed: u64) -> Self {
        let is_over = Arc::new(AtomicBool::new(false));
        let start = |number| {
            let (reader, is_over) = (reader.clone(), is_over.clone());
            thread::spawn(move || read(&reader, &is_over, &mut Random::new(seed ^ number)))
        };
        Self { threads: (1..=READERS).map(start).collect(), is_over }
    }

    /// Only a violation ends a reader early.
    pub fn have_failed(&self) -> bool {
        self.threads.iter().any(JoinHandle::is_finished)
    }

    pub fn stop(&mut self, tried: &mut Tried) -> Result<(), Violation> {
        self.is_over.store(true, Relaxed);
        for thread in self.threads.drain(..) {
            tried.add_all(thread.join().map_err(|_| "a reader panicked")??);
        }
        Ok(())
    }
}

impl Drop for Readers {
    fn drop(&mut self) {
        self.is_over.store(true, Relaxed);
    }
}

fn read(reader: &Reader, is_over: &AtomicBool, random: &mut Random) -> Result<Tried, Violation> {
    let (mut tried, mut hoard, mut stalls) = (Tried::default(), Hoard::default(), Vec::new());
    let mut seen = reader.latest();
    while !is_over.load(Relaxed) {
        let newest = if random.chance(0.2) {
            reader.latest()
        } else {
            let Some(newer) = reader.wait_newer(&seen, Duration::from_millis(20)) else { continue };
            newer
        };
        let stamp = |snapshot: &Snapshot| (snapshot.timeline(), snapshot.tick());
        ensure!(stamp(&newest) >= stamp(&seen), "a reader went back to {:?}", stamp(&newest));
        if newest.timeline() != seen.timeline() {
            hoard = Hoard::default();
        }
        seen = newest;

        hoard.check(&seen, &mut tried)?;
        hoard.add_from(&seen, random);
        if random.chance(0.2) {
            audit(&seen, random)?;
            tried.add("readers: snapshots audited", 1);
        }
        // Stalls end in any order, and so buffers come free in any order.
        if stalls.len() < MOST_STALLS && random.chance(0.2) {
            stalls.push(Stall::on(&seen, pick(random, &[1, 3, 20, 300]))?);
        }
        stalls.iter_mut().for_each(|stall| stall.reads_left -= 1);
        for stall in stalls.extract_if(.., |stall| stall.reads_left == 0) {
            stall.end(random, &mut tried)?;
        }
    }
    stalls.into_iter().try_for_each(|stall| stall.end(random, &mut tried))?;
    Ok(tried)
}

/// Handles of one timeline, each with its id until it is seen to be gone.
#[derive(Default)]
struct Hoard(Vec<(Entity, Option<Id>)>);

impl Hoard {
    fn add_from(&mut self, snapshot: &Snapshot, random: &mut Random) {
        let first = random.range(0..snapshot.len() as i32) as usize;
        for (entity, id) in snapshot.query::<(Entity, &Id)>().skip(first).take(100) {
            if self.0.len() == MOST_HANDLES {
                self.0.swap_remove(random.range(0..MOST_HANDLES as i32) as usize);
            }
            self.0.push((entity, Some(*id)));
        }
    }

    fn check(&mut self, snapshot: &Snapshot, tried: &mut Tried) -> Result<(), Violation> {
        for (entity, id) in &mut self.0 {
            let found = snapshot.get::<Id>(*entity).copied();
            ensure!(found.is_none() || found == *id, "the hoarded {entity} names a stranger");
            *id = found;
        }
        let stale = self.0.iter().filter(|(_, id)| id.is_none()).count();
        tried.add("readers: live handles resolved", self.0.len() - stale);
        tried.add("readers: stale handles refused", stale);
        Ok(())
    }
}

struct Stall {
    snapshot: Arc<Snapshot>,
    fingerprint: u64,
    reads_left: u32,
}

impl Stall {
    fn on(snapshot: &Arc<Snapshot>, reads: u32) -> Result<Self, Violation> {
        Ok(Self {
            snapshot: snapshot.clone(),
            fingerprint: fingerprint(snapshot)?,
            reads_left: reads,
        })
    }

    fn end(self, random: &mut Random, tried: &mut Tried) -> Result<(), Violation> {
        let is_unchanged = fingerprint(&self.snapshot)? == self.fingerprint;
        ensure!(is_unchanged, "the snapshot of tick {} changed", self.snapshot.tick());
        tried.add("readers: stalls", 1);
        audit(&self.snapshot, random)
    }
}

/// The state, and the oldest tick of the log, which the state hash leaves out.
fn fingerprint(snapshot: &Snapshot) -> Result<u64, Violation> {
    let (log, mut hasher) = (snapshot.log(), StateHasher::default());
    let oldest = *log.span().ok_or("the log is empty")?.start();
    for entity in snapshot.query::<Entity>() {
        hasher.add(&log.locate::<Position>(oldest, entity));
    }
    Ok(hasher.finish()? ^ snapshot.state_hash()?)
}
