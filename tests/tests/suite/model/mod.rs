//! Random host edits and think programs, against a naive model.
//!
//! An entity's [`script`] is a pure function of the tick and its handle, so the engine and the
//! model can each work it out. The model takes two things from the engine, which is free to choose
//! them: the handles of new entities, and the order of rows.

mod host;
mod keepsake;
mod naive;
mod script;

use std::collections::BTreeMap;
use std::sync::Arc;

use nextthink::prelude::*;

use crate::support::*;
use host::Edit;
use keepsake::Keepsake;
use naive::{Model, Thing};

const HISTORY: u64 = 4;

/// One step of a run, with what should come of it.
struct Frame {
    edits: Vec<Edit>,
    model: Model,
    hash: u64,
}

fn things(world: &nextthink::WorldState) -> BTreeMap<Entity, Thing> {
    type All<'a> = (
        Entity,
        &'a script::Id,
        Option<&'a Count>,
        Option<&'a Diary>,
        Option<&'a Keepsake>,
        &'a script::Heard,
        Option<&'a Tag>,
        Option<&'a NextThink>,
    );
    let thing = |(entity, id, count, diary, keepsake, heard, tag, next): All| {
        assert_eq!((world.get(entity), world.get(entity)), (Some(id), count));
        let due = next.and_then(|it| it.due()).map(|it| it.0);
        (
            entity,
            Thing {
                id: id.0,
                count: count.map(|it| it.0),
                diary: diary.cloned(),
                keepsake: keepsake.map(|it| *it.0),
                heard: heard.0,
                is_tagged: tag.is_some(),
                due,
            },
        )
    };
    world.query::<All>().map(thing).collect()
}

/// `frames` ends with the snapshot's tick.
fn check(snapshot: &Snapshot, frames: &[Frame]) {
    let (now, frame) = (snapshot.tick().0, frames.last().unwrap());
    let (actual, expected) = (things(snapshot), &frame.model.things);
    assert_eq!(actual.iter().zip(expected).find(|(a, b)| a != b), None, "at tick {now}");
    assert_eq!([actual.len(), snapshot.len()], [expected.len(); 2]);
    assert_eq!(snapshot.state_hash(), Ok(frame.hash));

    let (log, oldest) = (snapshot.log(), (now + 1).saturating_sub(HISTORY));
    assert_eq!(log.span(), Some(Tick(oldest)..=Tick(now)));
    for &entity in frame.model.known.iter().skip(now as usize % 5).step_by(5) {
        assert_eq!(
            snapshot.get::<Count>(entity).map(|it| it.0),
            expected.get(&entity).and_then(|it| it.count)
        );
        for tick in oldest..=now {
            let thing = frames[tick as usize].model.things.get(&entity);
            assert_eq!(
                log.locate::<Count>(Tick(tick), entity).map(|it| it.0),
                thing.and_then(|it| it.count)
            );
            assert_eq!(log.locate(Tick(tick), entity), thing.and_then(|it| it.diary.as_ref()));
        }
    }
}

fn simulation(workers: usize) -> Simulation {
    let builder = Simulation::builder().executor(eager_crew(workers)).history(HISTORY as usize);
    script::register(builder.log::<Count>().log::<Diary>()).build().unwrap()
}

fn advance(sim: &mut Simulation, frames: &mut Vec<Frame>, rng: &mut Rng) {
    let (before, mut model) = (&frames.last().unwrap().model, frames.last().unwrap().model.clone());
    let edits = host::make_edits(sim, &mut model, rng);
    if rng.below(8) == 0 {
        sim.world_mut().insert_resource(script::Sabotage);
        sim.tick().unwrap_err();
        sim.world_mut().remove_resource::<script::Sabotage>();
    }
    assert!(things(sim.world()) == model.things, "after the host's edits");
    let order: Vec<Entity> = sim.world().query::<Entity>().collect();
    let plan = sim.world().resource::<script::Plan>().unwrap().clone();
    run(sim, 1);
    model.tick(sim.snapshot(), &plan, &order);

    let record = sim.snapshot().commit_record();
    let accounted = sorted(before.things.keys().chain(&record.spawned));
    assert!(accounted == sorted(model.things.keys().chain(&record.despawned)));
    frames.push(Frame { edits, model, hash: hash(sim) });
    check(sim.snapshot(), frames);
}

fn agrees_with_the_model(seed: u64) {
    println!("seed {seed}");
    let (mut sim, rng) = (simulation(1 + seed as usize % 3), &mut Rng(seed));
    let mut frames = vec![Frame { edits: Vec::new(), model: Model::default(), hash: hash(&sim) }];
    let mut pinned: Vec<Arc<Snapshot>> = Vec::new();
    for _ in 0..40 {
        advance(&mut sim, &mut frames, rng);
        // Snapshots are kept for random spans, so that buffers come free in any order.
        if rng.below(3) == 0 {
            pinned.push(sim.snapshot().clone());
        }
        if !pinned.is_empty() && rng.below(4) == 0 {
            let old = pinned.swap_remove(rng.below(pinned.len()));
            let (past, future) = frames.split_at(old.tick().0 as usize + 1);
            check(&old, past);
            if rng.below(2) == 0 {
                sim.restore(&old);
                replay(&mut sim, future);
            }
        }
    }
    // Nothing is pinned in this run and no tick fails, which must make no difference.
    replay(&mut simulation(8), &frames[1..]);

    drop((sim, pinned));
    assert_eq!(Keepsake::alive(), 0, "values were leaked, or dropped twice");
}

fn replay(sim: &mut Simulation, frames: &[Frame]) {
    for frame in frames {
        frame.edits.iter().for_each(|edit| _ = edit.apply(sim));
        run(sim, 1);
        assert_eq!(hash(sim), frame.hash, "replaying tick {}", sim.snapshot().tick());
    }
}

#[test]
fn random_programs_agree_with_the_model() {
    seeds(12).for_each(agrees_with_the_model);
}
