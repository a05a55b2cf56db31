//! Change queries agree with comparing every entity.

use std::collections::BTreeMap;

use nextthink::prelude::*;
use nextthink::{Builder, Changes, WorldState};

use crate::support::*;

fn naive(earlier: &WorldState, later: &WorldState) -> Changes {
    let [old, new] = [earlier, later].map(|world| {
        let all = world.query::<(Entity, &Count, Option<&Disabled>)>();
        all.map(|(entity, &count, _)| (entity, count)).collect::<BTreeMap<_, _>>()
    });
    let differs = |it: &&Entity| old.get(*it).is_some_and(|was| *was != new[*it]);
    Changes {
        added: new.keys().filter(|it| !old.contains_key(it)).copied().collect(),
        changed: new.keys().filter(differs).copied().collect(),
        removed: old.keys().filter(|it| !new.contains_key(it)).copied().collect(),
    }
}

fn stir(cx: &mut Think, me: Entity, count: Option<&mut Count>) {
    match (cx.random().bits() % 400, count) {
        (0..3, _) => cx.despawn(),
        (3..6, _) => _ = cx.spawn(Count(0)),
        (6, _) => cx.insert(me, Tag),
        (7, _) => cx.remove::<Tag>(me),
        (8, _) => cx.insert(me, Count(1)),
        (9, _) => cx.remove::<Count>(me),
        (10, _) => cx.insert(me, Disabled),
        (11..20, Some(count)) => count.0 ^= 1,
        _ => {}
    }
}

fn rules(builder: Builder) -> Builder {
    builder.think_every(2, stir).declare::<Tag>().rollback(8)
}

#[test]
fn any_two_snapshots_agree_with_a_naive_diff() {
    for seed in seeds(12) {
        let (mut rng, mut sim) = (Rng(seed), rules(inline()).seed(seed).build().unwrap());
        let size = rng.pick(&[3, 300, 9000]);
        let all = sim.world_mut().spawn_batch((0..size).map(|n| Count(n % 2)));
        let mut snapshots = vec![sim.snapshot().clone()];
        for _ in 0..20 {
            if rng.below(8) == 0 {
                (0..size / 2).for_each(|_| _ = sim.world_mut().despawn(rng.pick(&all)));
            }
            run(&mut sim, 1);
            let [earlier, later] = [&snapshots[rng.below(snapshots.len())], sim.snapshot()];
            for [a, b] in [[earlier, later], [later, earlier]] {
                assert_eq!(b.changes_since::<Count>(a), naive(a, b), "seed {seed}");
            }
            snapshots.push(later.clone());
        }
    }
}

#[test]
fn only_a_different_value_is_a_change() {
    let mut world = World::new();
    let nan = |y| Position(Vec3::new(f32::NAN, y, 0.0));
    let all = world.spawn_batch([nan(0.0), nan(0.0), nan(0.0), Position(Vec3::X), nan(0.0)]);
    let before = world.freeze();
    world.query_mut::<&mut Position>().for_each(|position| position.0.z = 0.0);
    world.insert(all[0], Tag).unwrap();
    assert!(world.changes_since::<Position>(&before).is_empty());

    world.insert(all[1], nan(1.0)).unwrap();
    world.despawn(all[3]);
    let heir = world.spawn(Position(Vec3::X));
    assert_eq!(heir.slot(), all[3].slot());
    let expected = Changes { added: vec![heir], changed: vec![all[1]], removed: vec![all[3]] };
    assert_eq!(world.changes_since::<Position>(&before), expected);
}

#[test]
fn shared_columns_are_not_read() {
    #[derive(Component, Clone)]
    struct Touchy;
    impl PartialEq for Touchy {
        fn eq(&self, _: &Self) -> bool {
            panic!("it was compared")
        }
    }
    let mut sim = inline().think(count_up).build().unwrap();
    sim.world_mut().spawn_batch((0..5000).map(|n| (Count(n), Touchy)));
    run(&mut sim, 1);
    let before = sim.snapshot().clone();
    run(&mut sim, 3);
    assert!(sim.snapshot().changes_since::<Touchy>(&before).is_empty());
    assert_eq!(sim.snapshot().changes_since::<Count>(&before).changed.len(), 5000);
}

#[test]
fn changes_survive_threads_saves_and_rollbacks() {
    let first = std::sync::OnceLock::new();
    on_every_crew(|builder| {
        let mut sim = rules(builder).build().unwrap();
        sim.world_mut().spawn_batch((0..9000).map(Count));
        run(&mut sim, 2);
        let (before, mut save) = (sim.snapshot().clone(), Vec::new());
        before.save(&mut save).unwrap();
        run(&mut sim, 4);
        let undone = sim.snapshot().clone();
        let changes = first.get_or_init(|| naive(&before, &undone));
        sim.rollback(Tick(3)).unwrap();
        run(&mut sim, 3);
        assert!(sim.snapshot().changes_since::<Count>(&undone).is_empty());
        for earlier in [&*before, &sim.read_save(&save[..]).unwrap()] {
            assert_eq!(&sim.snapshot().changes_since::<Count>(earlier), changes);
        }
        sim
    });
}
