//! Entities that are set aside.

use nextthink::prelude::*;

use crate::support::*;

#[test]
fn only_what_mentions_it_visits_a_disabled_entity() {
    let dream = |diary: &mut Diary, _: With<Disabled>| diary.0.push(0);
    let mut sim = inline().think(count_up).think(dream).on_message(write_down).build().unwrap();
    let sleeper = sim.world_mut().spawn((Count(0), Diary::default(), Disabled));
    sim.input_sender().send(sleeper, Note(1)).unwrap();
    run(&mut sim, 1);
    assert_eq!((sim.world().get(sleeper), diary(&sim, sleeper)), (Some(&Count(0)), &[0][..]));
    assert_eq!(sim.stats().dead_letters, 1);
    assert_eq!(sim.world().query::<&Count>().count(), 0);
    assert_eq!(sim.world_mut().query_mut::<&mut Count>().count(), 0);
    assert_eq!(sim.world().query::<(&Count, Option<&Disabled>)>().count(), 1);

    sim.world_mut().remove::<Disabled>(sleeper);
    run(&mut sim, 1);
    assert_eq!((sim.world().get(sleeper), diary(&sim, sleeper)), (Some(&Count(1)), &[0][..]));
}

#[test]
fn a_scheduled_think_waits_unless_it_asks_for_the_disabled() {
    fn respawn(cx: &mut Think, _: With<Disabled>) {
        cx.remove::<Disabled>(cx.entity());
    }
    let mut sim = inline().think_when_due(count_up).think_when_due(respawn).build().unwrap();
    let waiting = sim.world_mut().spawn((Count(0), Disabled, NextThink::at(Tick(2), count_up)));
    let item = sim.world_mut().spawn((Count(0), Disabled, NextThink::at(Tick(4), respawn)));
    run(&mut sim, 6);
    assert_eq!(sim.world().query::<Entity>().collect::<Vec<_>>(), [item]);
    assert_eq!(sim.world().get(waiting), Some(&Count(0)));
    sim.world_mut().remove::<Disabled>(waiting);
    run(&mut sim, 3);
    assert_eq!(sim.world().get(waiting), Some(&Count(1)));
}

#[test]
fn searches_and_rewinds_find_just_the_enabled() {
    let blink = |cx: &mut Think, pos: &mut Position, off: Option<&Disabled>| {
        pos.0.y += 0.1;
        match (cx.random().chance(0.2), off) {
            (true, None) => cx.insert(cx.entity(), Disabled),
            (true, Some(_)) => cx.remove::<Disabled>(cx.entity()),
            _ => {}
        }
    };
    let game = || inline().think(blink).lag_compensation();
    let mut sim = game().build().unwrap();
    sim.world_mut().spawn_batch((0..300).map(|x| (Position(Vec3::X * x as f32), Layer(0))));
    let mut enabled = Vec::new();
    for _ in 0..10 {
        run(&mut sim, 1);
        enabled.push(sorted(sim.world().query::<Entity>()));
        let found = sim.snapshot().find(Vec3::ZERO, 1e4).unsorted().map(|it| it.entity);
        assert_eq!(Some(&sorted(found)), enabled.last());
    }
    let mut file = Vec::new();
    sim.snapshot().save(&mut file).unwrap();
    for sim in [&sim, &game().load(&*file).unwrap()] {
        let past = sim.snapshot().rewind(Tick(5)).unwrap();
        assert_eq!(sorted(past.find(Vec3::ZERO, 1e4).unsorted().map(|it| it.entity)), enabled[4]);
    }
}

#[test]
fn disabling_survives_threads_saves_and_rollbacks() {
    fn blink(cx: &mut Think, _: &Count, off: Option<&Disabled>) {
        match (cx.random().chance(0.3), off) {
            (true, None) => cx.insert(cx.entity(), Disabled),
            (true, Some(_)) => cx.remove::<Disabled>(cx.entity()),
            _ => {}
        }
    }
    let world = || {
        let mut world = World::new();
        world.spawn_batch((0..5000).map(|_| Count(0)));
        world
    };
    let sim = in_every_way(|game| game.think(count_up).think(blink), world, 8);
    assert!((1000..4000).contains(&sim.world().query::<&Count>().count()));
    assert!(sim.world().query::<&Count>().any(|count| count.0 < 8));
}
