//! Hooks run once each, in a fixed order, whoever made the change.

use std::collections::HashSet;

use nextthink::prelude::*;
use nextthink::{Builder, OnPanic};

use crate::support::*;

#[derive(Message, Clone, Copy, Debug, PartialEq)]
enum Seen {
    Count(Entity, i64),
    Tag(Entity),
    NoCount(Entity, i64),
    NoTag(Entity),
    End(Entity),
}

fn watched(builder: Builder) -> Builder {
    builder
        .on_message(|cx: &mut Think, _: &Despawned| cx.emit(Seen::End(cx.entity())))
        .on_message(|cx: &mut Think, _: &Added<Count>, count: &Count| {
            cx.emit(Seen::Count(cx.entity(), count.0));
        })
        .on_message(|cx: &mut Think, _: &Added<Tag>| cx.emit(Seen::Tag(cx.entity())))
        .on_message(|cx: &mut Think, old: &Removed<Count>| {
            cx.emit(Seen::NoCount(cx.entity(), old.0.0))
        })
        .on_message(|cx: &mut Think, _: &Removed<Tag>| cx.emit(Seen::NoTag(cx.entity())))
}

fn tick(sim: &mut Simulation) -> Vec<Seen> {
    sim.tick().unwrap();
    sim.events().map(|event| *event).collect()
}

#[test]
fn the_hosts_edits_have_their_hooks_before_the_thinks() {
    let mut world = World::new();
    let [a, never] = [1, 2].map(|count| world.spawn((Tag, Count(count))));
    let mut sim = watched(inline()).think(count_up).world(world).build().unwrap();
    sim.world_mut().despawn(never);
    assert_eq!(tick(&mut sim), [Seen::Count(a, 1), Seen::Tag(a)]);
    assert_eq!(tick(&mut sim), []);

    let world = sim.world_mut();
    world.remove::<Tag>(a);
    world.remove::<Count>(a);
    world.insert(a, Count(10)).unwrap();
    let brief = world.spawn(Tag);
    world.despawn(brief);
    assert_eq!(tick(&mut sim), [Seen::NoTag(a)]);

    sim.world_mut().despawn(a);
    let heir = sim.world_mut().spawn(Tag);
    assert_eq!(heir.slot(), a.slot());
    assert_eq!(tick(&mut sim), [Seen::Tag(heir), Seen::NoCount(a, 11), Seen::End(a)]);
}

#[test]
fn commands_have_their_hooks_in_the_same_tick_with_the_last_values() {
    let script = |cx: &mut Think, count: &mut Count| {
        count.0 += 1;
        let me = cx.entity();
        match count.0 {
            1 => cx.insert(me, Tag),
            2 => (cx.remove::<Tag>(me), cx.insert(me, Tag)).1,
            3 => (cx.remove::<Tag>(me), cx.remove::<Tag>(me)).1,
            _ => (cx.remove::<Count>(me), cx.despawn(), cx.despawn()).1,
        }
    };
    let mut sim = watched(inline()).think(script).self_check().build().unwrap();
    let a = sim.world_mut().spawn(Count(0));
    assert_eq!(tick(&mut sim), [Seen::Count(a, 0), Seen::Tag(a)]);
    assert_eq!(tick(&mut sim), []);
    assert_eq!(tick(&mut sim), [Seen::NoTag(a)]);
    assert_eq!(tick(&mut sim), [Seen::NoCount(a, 4), Seen::End(a)]);
    assert_eq!(sim.stats().dead_letters, 0);
}

#[test]
fn hooks_can_spawn_send_and_despawn() {
    let burst = |cx: &mut Think, _: &Despawned, link: &Link| {
        cx.send(link.0, Note(cx.entity().slot().into()));
        cx.despawn_entity(link.0);
        cx.spawn(Count(0));
    };
    let start = |_: &Added<Count>, count: &mut Count| count.0 = 7;
    let last_words = |cx: &mut Think, _: &Despawned, diary: &Diary| cx.emit(Note(diary.0[0]));
    let builder = inline().on_message(burst).on_message(start).on_message(write_down);
    let mut sim = builder.on_message(last_words).build().unwrap();
    let mut chain = vec![sim.world_mut().spawn(Diary::default())];
    (0..20).for_each(|at| chain.push(sim.world_mut().spawn(Link(chain[at]))));
    run(&mut sim, 1);
    sim.world_mut().despawn(chain[20]);
    run(&mut sim, 1);
    assert_eq!(sim.world().query::<&Count>().map(|it| it.0).collect::<Vec<_>>(), [7; 20]);
    assert_eq!(sim.world().len(), 20);
    assert_eq!(sim.events::<Note>().map(|it| it.0).collect::<Vec<_>>(), [1]);
}

#[test]
fn hooks_that_never_settle_fail_the_tick() {
    let breed = |cx: &mut Think, _: &Added<Tag>| _ = cx.spawn(Tag);
    let mut sim = inline().on_message(breed).build().unwrap();
    sim.world_mut().spawn(Tag);
    assert_mentions(sim.tick().unwrap_err(), &["hooks have caused further hooks", "runaway"]);
    assert_eq!(sim.world().len(), 1);
}

#[test]
fn an_entity_whose_hook_panics_can_be_despawned_as_an_offender() {
    let sow = |cx: &mut Think, _: With<Diary>| _ = [0, 1].map(|count| cx.spawn(Count(count)));
    let builder = inline().think(sow).on_panic(OnPanic::DespawnOffender);
    let mut sim = builder
        .on_message(|_: &Added<Count>, count: &Count| assert!(count.0 > 0))
        .on_message(|_: &Despawned, _: With<Tag>| panic!("no"))
        .build()
        .unwrap();
    sim.world_mut().spawn(Diary::default());
    let tagged = sim.world_mut().spawn(Tag);
    run(&mut sim, 1);
    assert_eq!((sim.offenders().len(), sim.world().query::<&Count>().count()), (1, 1));
    sim.world_mut().despawn(tagged);
    run(&mut sim, 1);
    assert_eq!((sim.offenders().len(), sim.world().query::<&Count>().count()), (2, 2));
}

fn meddle(cx: &mut Think, count: &mut Count, link: Option<&Link>) {
    count.0 += 1;
    let (mut random, me) = (cx.random(), cx.entity());
    let whom = link.filter(|_| random.chance(0.5)).map_or(me, |link| link.0);
    match random.range(0..24) {
        0 => cx.despawn_entity(whom),
        1 | 2 => {
            let child = cx.spawn((Count(0), Link(me)));
            cx.attach(child, whom);
        }
        3 => _ = cx.spawn((Count(0), Tag, Link(whom))),
        4 | 5 => cx.insert(whom, Tag),
        6 | 7 => cx.remove::<Tag>(whom),
        8 => cx.attach(me, whom),
        9 => cx.attach(whom, me),
        10 => cx.detach(whom),
        11 if random.chance(0.2) => cx.insert(whom, Disabled),
        _ => {}
    }
}

fn turmoil(builder: Builder) -> Builder {
    let cull = |world: &mut World, step: &Step| {
        let victim = world.query::<Entity>().nth(step.tick.0 as usize);
        victim.map(|it| world.despawn(it));
    };
    let avenge = |cx: &mut Think, _: &Removed<Tag>, link: &Link| match cx.random().range(0..8) {
        0 => cx.despawn_entity(link.0),
        1 => cx.insert(link.0, Tag),
        _ => {}
    };
    watched(builder)
        .declare::<Tag>()
        .think(meddle)
        .exclusive(cull)
        .think_every(3, meddle)
        .on_message(avenge)
}

fn crowd(builder: Builder, size: i64) -> Simulation {
    let mut sim = turmoil(builder).build().unwrap();
    sim.world_mut().spawn_batch((0..size).map(Count));
    sim
}

#[test]
fn hooks_pair_up_and_trees_stay_whole_under_random_edits() {
    for seed in seeds(8) {
        let (mut sim, mut rng) = (crowd(inline().seed(seed), 200), Rng(seed));
        let [mut counted, mut tagged, mut ended] = [(); 3].map(|()| HashSet::new());
        for _ in 0..40 {
            for seen in tick(&mut sim) {
                let is_news = match seen {
                    Seen::Count(it, _) => counted.insert(it),
                    Seen::Tag(it) => tagged.insert(it),
                    Seen::NoCount(it, _) => counted.remove(&it),
                    Seen::NoTag(it) => tagged.remove(&it),
                    Seen::End(it) => ended.insert(it) && !counted.contains(&it),
                };
                assert!(is_news, "{seen:?} with seed {seed}");
            }
            let world = sim.world();
            let all: Vec<_> = world.query::<(Entity, Option<&Disabled>)>().map(|it| it.0).collect();
            assert_eq!(counted, all.iter().copied().collect());
            assert_eq!(
                tagged,
                all.iter().copied().filter(|&it| world.get::<Tag>(it).is_some()).collect()
            );
            let roots = all.iter().filter(|&&it| world.parent(it).is_none());
            assert_eq!(
                roots.map(|&it| 1 + world.descendants(it).count()).sum::<usize>(),
                all.len()
            );
            for &parent in &all {
                assert!(world.children(parent).all(|it| world.parent(it) == Some(parent)));
            }
            sim.world_mut().despawn(rng.pick(&all));
            sim.world_mut().remove::<Tag>(rng.pick(&all));
        }
        assert!(ended.len() > 100);
    }
}

#[test]
fn hooks_and_trees_are_the_same_on_any_crew() {
    on_every_crew(|builder| {
        let mut sim = crowd(builder, 6_000);
        run(&mut sim, 8);
        sim
    });
}

#[test]
fn hooks_and_trees_survive_saves_and_rollbacks() {
    let mut sim = crowd(inline().rollback(8), 300);
    run(&mut sim, 10);
    assert_resumes(&mut sim, 8, turmoil);

    let mut world = World::new();
    world.spawn(Tag);
    let (set_up, mut file) = (watched(inline()).world(world).build().unwrap(), Vec::new());
    set_up.snapshot().save(&mut file).unwrap();
    assert_eq!(tick(&mut watched(inline()).declare::<Tag>().load(&*file).unwrap()).len(), 1);
}
