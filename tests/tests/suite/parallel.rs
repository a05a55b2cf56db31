//! Scenes that would race in a naive engine, at every thread count.

use std::collections::BTreeSet;

use nextthink::prelude::*;

use crate::support::*;

#[test]
fn parents_and_children_hold_each_others_handles() {
    #[derive(Component, Clone)]
    struct Child;

    fn breed(cx: &mut Think, _: With<Tag>) {
        // Uneven demand, so that some jobs outrun the slots they were dealt.
        for _ in 0..cx.random().range(0..3) * cx.tick().0 as i32 {
            let parent = cx.spawn(Count(0));
            let child = cx.spawn((Child, Link(parent)));
            cx.insert(parent, Link(child));
        }
    }

    on_every_crew(|builder| {
        let mut sim = builder.think(breed).build().unwrap();
        for (number, entity) in sim.world_mut().spawn_batch([Tag; 640]).into_iter().enumerate() {
            set_apart(sim.world_mut(), entity, number % 16);
        }
        run(&mut sim, 3);
        let world = sim.snapshot();
        let children = world.query::<With<Child>>().count();
        assert!(children > 3000);
        assert_eq!(world.len(), 640 + 2 * children);
        assert_eq!(world.query::<&Link>().count(), 2 * children);
        for (entity, link, child) in world.query::<(Entity, &Link, Option<&Child>)>() {
            assert_eq!(world.get(link.0), Some(&Link(entity)));
            assert_ne!(world.get::<Child>(link.0).is_some(), child.is_some());
        }
        sim
    });
}

#[test]
fn one_think_spawns_a_hundred_thousand() {
    fn burst(cx: &mut Think, diary: &mut Diary, amount: &Count) {
        diary.0 = (0..amount.0).map(|number| cx.spawn(Count(number)).to_bits()).collect();
    }

    on_every_crew(|builder| {
        let mut sim = builder.think(burst).build().unwrap();
        // The neighbours compete for slots before and after the big one.
        let amounts = [10, 100_000, 10];
        let spawners = sim.world_mut().spawn_batch(amounts.map(|it| (Diary::default(), Count(it))));
        spawners.iter().enumerate().for_each(|(at, &it)| set_apart(sim.world_mut(), it, at));
        run(&mut sim, 1);
        assert_eq!(sim.snapshot().len(), 100_023);
        for spawner in spawners {
            for (number, &bits) in (0..).zip(diary(&sim, spawner)) {
                assert_eq!(
                    sim.snapshot().get(Entity::from_bits(bits).unwrap()),
                    Some(&Count(number))
                );
            }
        }
        sim
    });
}

#[test]
fn an_entity_that_changes_archetype_thinks_once() {
    fn toggle(cx: &mut Think, me: Entity, count: &mut Count, tag: Option<&Tag>) {
        count.0 += 1;
        if tag.is_some() { cx.remove::<Tag>(me) } else { cx.insert(me, Tag) }
    }

    on_every_crew(|builder| {
        let mut sim = builder.think(toggle).build().unwrap();
        sim.world_mut().spawn_batch(vec![Count(0); 9000]);
        sim.world_mut().spawn_batch(vec![(Count(0), Tag); 5000]);
        for (tick, tagged) in [(1, 9000), (2, 5000), (3, 9000)] {
            run(&mut sim, 1);
            assert_eq!(sim.snapshot().query::<&Count>().filter(|it| it.0 == tick).count(), 14_000);
            assert_eq!(sim.snapshot().query::<&Tag>().count(), tagged);
        }
        sim
    });
}

#[test]
fn sixty_four_jobs_kill_one_target_once() {
    fn attack(cx: &mut Think, target: &Link) {
        assert_eq!(cx.world().get(target.0), Some(&Count(100)));
        cx.send(target.0, Note(10));
        cx.insert(target.0, (Tag, Count(7)));
        cx.remove::<Count>(target.0);
        cx.despawn_entity(target.0);
    }

    fn hurt(cx: &mut Think, damage: &Note, health: &mut Count) {
        health.0 -= damage.0 as i64;
        if health.0 <= 0 {
            cx.emit(Note(cx.sender().unwrap().to_bits()));
            cx.despawn();
        }
    }

    on_every_crew(|builder| {
        let mut sim = builder.think(attack).on_message(hurt).build().unwrap();
        let target = sim.world_mut().spawn(Count(100));
        let attackers = sim.world_mut().spawn_batch([Link(target); 64]);
        attackers.iter().enumerate().for_each(|(at, &it)| set_apart(sim.world_mut(), it, at));
        run(&mut sim, 1);
        let (stats, record) = (sim.stats(), sim.snapshot().commit_record());
        assert_eq!(sim.snapshot().query::<&Link>().chunks().count(), 64);
        assert_eq!(record.despawned, [target]);
        assert!(record.inserted.iter().chain(&record.removed).all(|it| it.0 != target));
        assert_eq!(
            sim.events::<Note>().map(|it| it.0).collect::<Vec<_>>(),
            [attackers[9].to_bits()]
        );
        assert_eq!((stats.messages, stats.dead_letters, stats.entities), (10, 54, 64));
        sim
    });
}

#[test]
fn handlers_spawn_under_distinct_handles_in_every_round() {
    fn start(cx: &mut Think, next: &Link) {
        cx.spawn(Count(0));
        cx.send(next.0, Note(3));
    }

    fn pass_on(cx: &mut Think, hops: &Note, next: &Link) {
        cx.spawn(Count(1));
        if hops.0 > 1 {
            cx.send(next.0, Note(hops.0 - 1));
        }
    }

    on_every_crew(|builder| {
        let mut sim = builder.think(start).on_message(pass_on).build().unwrap();
        let world = sim.world_mut();
        let ring = world.spawn_batch([(); 200]);
        for (at, &entity) in ring.iter().enumerate() {
            world.insert(entity, Link(ring[(at + 1) % 200])).unwrap();
            set_apart(world, entity, at % 8);
        }
        run(&mut sim, 4);
        let slots: BTreeSet<_> = sim.snapshot().query::<Entity>().map(Entity::slot).collect();
        assert_eq!(slots.len(), 200 + 4 * 800);
        sim
    });
}
