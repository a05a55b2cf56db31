//! Values whose `Clone` or `Drop` panics are never dropped twice or leaked, and break no world.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::Relaxed};

use std::time::Duration;

use nextthink::jobs::Clock;
use nextthink::prelude::*;

use crate::support::*;

#[derive(Default)]
struct Ledger {
    alive: AtomicI64,
    /// Clones panic once this has counted down to zero.
    clones_left: AtomicI64,
    do_drops_panic: AtomicBool,
}

#[derive(Component, Message, Resource)]
struct Fragile(Box<u64>, Arc<Ledger>);

impl Fragile {
    fn new(value: u64, ledger: &Arc<Ledger>) -> Self {
        ledger.alive.fetch_add(1, Relaxed);
        Self(Box::new(value), ledger.clone())
    }
}

impl Clone for Fragile {
    fn clone(&self) -> Self {
        if self.1.clones_left.fetch_sub(1, Relaxed) <= 0 {
            resume_unwind(Box::new("clone"));
        }
        Self::new(*self.0, &self.1)
    }
}

impl Drop for Fragile {
    fn drop(&mut self) {
        self.1.alive.fetch_sub(1, Relaxed);
        if self.1.do_drops_panic.load(Relaxed) {
            resume_unwind(Box::new("drop"));
        }
    }
}

fn new_ledger() -> Arc<Ledger> {
    Arc::new(Ledger { clones_left: i64::MAX.into(), ..Ledger::default() })
}

/// Writes, replaces, migrates, despawns and posts fragile values.
fn stir(cx: &mut Think, fragile: &mut Fragile, tag: Option<&Tag>) {
    *fragile.0 += 1;
    let another = || Fragile::new(*fragile.0 * 3, &fragile.1);
    match *fragile.0 % 7 {
        0 => cx.despawn(),
        1 => _ = cx.spawn(another()),
        2 if tag.is_some() => cx.remove::<Tag>(cx.entity()),
        2 => cx.insert(cx.entity(), Tag),
        3 => cx.insert(cx.entity(), another()),
        4 => {
            let child = cx.spawn(Count(0));
            cx.send(child, another());
        }
        _ => cx.emit(another()),
    }
}

fn simulation(ledger: &Arc<Ledger>) -> Simulation {
    let open = |letter: &Fragile, count: &mut Count| count.0 += *letter.0 as i64;
    let mut sim =
        inline().think(stir).on_message(open).log::<Fragile>().history(2).build().unwrap();
    sim.world_mut().spawn_batch((0..30).map(|n| Fragile::new(n, ledger)));
    sim
}

type Contents = BTreeMap<Entity, (Option<u64>, bool, Option<i64>)>;

/// Also checks that handles and rows agree.
fn contents(world: &World) -> Contents {
    let rows = world.query::<(Entity, Option<&Fragile>, Option<&Tag>, Option<&Count>)>();
    let rows = rows.map(|(entity, fragile, tag, count)| {
        assert_eq!(world.get::<Fragile>(entity).map(|it| *it.0), fragile.map(|it| *it.0));
        (entity, (fragile.map(|it| *it.0), tag.is_some(), count.map(|it| it.0)))
    });
    let contents: Contents = rows.collect();
    assert_eq!(contents.len(), world.len());
    contents
}

#[test]
fn a_clone_that_panics_at_any_point_of_a_tick_undoes_it() {
    let mut clean = simulation(&new_ledger());
    run(&mut clean, 4);
    let mut failures = 0;
    for clones in 0..200 {
        let ledger = new_ledger();
        let mut sim = simulation(&ledger);
        run(&mut sim, 3);
        let before = contents(sim.world());
        ledger.clones_left.store(clones, Relaxed);
        let outcome = sim.tick();
        ledger.clones_left.store(i64::MAX, Relaxed);
        if let Err(error) = outcome {
            assert_eq!((&*error.message, contents(sim.world())), ("clone", before));
            failures += 1;
            run(&mut sim, 1);
        }
        assert_eq!(contents(sim.world()), contents(clean.world()));
        drop(sim);
        assert_eq!(ledger.alive.load(Relaxed), 0, "after {clones} clones");
    }
    assert!((30..200).contains(&failures), "{failures}");
}

#[test]
fn a_clone_that_panics_in_a_host_edit_leaves_it_undone() {
    type Edit = fn(&mut World, Entity, Fragile);
    let edits: [Edit; 6] = [
        |world, _, value| _ = world.spawn((value, Count(1))),
        |world, entity, _| _ = world.despawn(entity),
        |world, entity, _| world.insert(entity, Tag).unwrap(),
        |world, entity, value| world.insert(entity, (Count(9), value)).unwrap(),
        |world, entity, _| _ = world.remove::<Count>(entity),
        |world, entity, _| *world.get_mut::<Fragile>(entity).unwrap().0 = 9,
    ];
    for edit in edits {
        let (ledger, mut world) = (new_ledger(), World::new());
        let all = world.spawn_batch((0..5).map(|n| (Fragile::new(n, &ledger), Count(0))));
        let (before, frozen) = (contents(&world), world.freeze());
        ledger.clones_left.store(3, Relaxed);
        let mut attempt = || edit(&mut world, all[1], Fragile::new(7, &ledger));
        assert!(catch_unwind(AssertUnwindSafe(&mut attempt)).is_err());
        assert_eq!(contents(&world), before);

        ledger.clones_left.store(i64::MAX, Relaxed);
        edit(&mut world, all[1], Fragile::new(7, &ledger));
        assert_ne!(contents(&world), before);
        drop((world, frozen));
        assert_eq!(ledger.alive.load(Relaxed), 0);
    }
}

#[test]
fn drops_that_panic_change_nothing() {
    let [calm, panicky] = [false, true].map(|do_drops_panic| {
        let ledger = new_ledger();
        ledger.do_drops_panic.store(do_drops_panic, Relaxed);
        let mut sim = simulation(&ledger);
        run(&mut sim, 1);
        let early = sim.snapshot().clone();
        for tick in 0..12 {
            let mut fragile = sim.world().query::<(Entity, &Fragile)>().map(|(entity, _)| entity);
            let (first, second) = (fragile.next().unwrap(), fragile.next().unwrap());
            drop(fragile);
            sim.world_mut().insert(first, Fragile::new(tick, &ledger)).unwrap();
            sim.world_mut().despawn(second);
            sim.world_mut().spawn_batch((0..5).map(|n| Fragile::new(n, &ledger)));
            sim.world_mut().insert_resource(Fragile::new(tick, &ledger));
            sim.input_sender().send(first, Fragile::new(tick, &ledger)).unwrap();
            run(&mut sim, 1);
            if tick == 6 {
                sim.restore(&early);
            }
        }
        let contents = contents(sim.world());
        drop((sim, early));
        assert_eq!(ledger.alive.load(Relaxed), 0);
        contents
    });
    assert_eq!(calm, panicky);
}

/// Whether a think is cut into pieces depends on timing, so that must not decide what is cloned.
#[test]
fn cutting_a_think_clones_none_of_its_commands() {
    #[derive(Default)]
    struct Racing(AtomicI64);
    impl Clock for Racing {
        fn now(&self) -> Duration {
            Duration::from_millis(self.0.fetch_add(1, Relaxed) as u64)
        }
    }
    let ledger = new_ledger();
    let shared = ledger.clone();
    let think = move |cx: &mut Think, link: &Link| cx.insert(link.0, Fragile::new(0, &shared));
    let crew = eager_crew(2).with_clock(Racing::default());
    let mut sim = Simulation::builder().executor(crew).think(think).build().unwrap();
    let gone = sim.world_mut().spawn(Tag);
    sim.world_mut().spawn_batch((0..100).map(|_| Link(gone)));
    sim.world_mut().despawn(gone);
    ledger.clones_left.store(0, Relaxed);
    run(&mut sim, 3);
    assert!(sim.stats().batches.iter().any(|jobs| jobs.len() > 8), "the think was cut");
    drop(sim);
    assert_eq!(ledger.alive.load(Relaxed), 0);
}
