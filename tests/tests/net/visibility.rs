//! Who gets what, and how much.

use nextthink::glam::{DVec3, UVec2};
use nextthink::space::{Terrain, TileGrid};
use nextthink::worlds::Origin;

use crate::rig::*;

const FIRST: ClientId = ClientId(0);

fn comings_and_goings(player: &mut Player) -> String {
    let mark = |notice| match notice {
        Notice::Entered { .. } => '+',
        Notice::Left { .. } => '-',
        Notice::Destroyed { .. } => 'x',
        _ => '?',
    };
    player.notices.drain(..).map(mark).collect()
}

#[test]
fn the_edge_of_a_view_has_hysteresis_and_leaving_is_not_dying() {
    let mut rig = Rig::new(1);
    let entity = rig.world().spawn(at(99.0));
    let mut walk = |path: &[f32]| {
        for &x in path {
            rig.world().insert(entity, at(x)).unwrap();
            rig.run(1);
        }
        comings_and_goings(&mut rig.players[0])
    };
    assert_eq!(walk(&[54.0, 51.0]), "");
    assert_eq!(walk(&[49.0, 54.0, 49.0, 54.0]), "+");
    assert_eq!(walk(&[56.0, 51.0, 0.0]), "-+");
    rig.world().insert(entity, (Unit::default(), Owner(FIRST))).unwrap();
    rig.run(5);
    rig.world().despawn(entity);
    rig.run(2);
    assert_eq!(comings_and_goings(&mut rig.players[0]), "x");
}

/// Three rooms in a row. A door joins the first two, around a corner, and the third is sealed.
fn rooms() -> TileGrid {
    let is_wall = |x: u32, y: u32| (48..80).contains(&x) && y < 112 || (144..176).contains(&x);
    let tiles = (0..128).flat_map(|y| (0..240).map(move |x| is_wall(x, y)));
    let tiles: Vec<_> = tiles.map(|it| if it { Terrain::Wall } else { Terrain::Open }).collect();
    TileGrid::new(UVec2::new(240, 128), tiles).unwrap()
}

#[test]
fn sight_and_hearing_follow_the_level_for_entities_and_effects() {
    let ring = |cx: &mut Think, at: &Position, _: With<Voice>| {
        cx.emit(Effect::seen(at.0, Chat("flash".into())));
        cx.emit(Effect::heard(at.0, Chat("bang".into())));
        cx.remove::<Voice>(cx.entity());
    };
    let mut rig = Rig::with(inline().resource(rooms()).think(ring), Settings::default(), 1);
    let [here, next_door, sealed] =
        [(8.0, 8.0), (100.0, 120.0), (220.0, 8.0)].map(|(x, y)| Position(Vec3::new(x, y, 0.0)));
    rig.server.watch(FIRST, WORLD, Viewpoint::at(here.0, f32::INFINITY)).unwrap();
    let [seen, heard] = [Audience::Sight, Audience::Hearing].map(|audience| {
        [here, next_door, sealed].map(|place| rig.world().spawn((place, Layer(0), audience)))
    });
    rig.world().spawn_batch([here, next_door, sealed].map(|it| (it, Voice::default())));
    rig.run(3);
    assert_eq!(rig.seen_by(0), [seen[0], heard[0], heard[1]]);
    let effects = rig.players[0].notices.iter().filter_map(|notice| match notice {
        Notice::Effect { place, value, .. } => Some((place.x as u32, &*value.message::<Chat>()?.0)),
        _ => None,
    });
    assert_eq!(sorted(effects), [(8, "bang"), (8, "flash"), (100, "bang")]);

    rig.world().insert(seen[0], next_door).unwrap();
    rig.run(15);
    assert!(rig.seen_by(0).contains(&seen[0]));
    rig.run(1);
    assert!(!rig.seen_by(0).contains(&seen[0]));
}

#[test]
fn game_code_adds_to_and_filters_a_view_that_follows_an_entity() {
    let mut rig = Rig::new(2);
    let [hero, friend] = [500.0, 510.0].map(|x| rig.world().spawn(at(x)));
    let [hidden, flag] = [Audience::Nobody, Audience::Everyone].map(|it| rig.world().spawn(it));
    rig.server
        .watch(FIRST, WORLD, Viewpoint { also: vec![hidden], ..Viewpoint::of(hero, 20.0) })
        .unwrap();
    rig.run(3);
    assert_eq!([rig.seen_by(0), rig.seen_by(1)], [vec![hero, friend, hidden, flag], vec![flag]]);

    rig.world().despawn(hero);
    rig.server.watch(FIRST, WORLD, Viewpoint::of(hero, 20.0)).unwrap();
    let until = rig.sim.snapshot().tick() + 5;
    rig.server.set_filter(move |client, _, world| client != FIRST || world.tick() > until);
    rig.run(3);
    assert_eq!([rig.seen_by(0), rig.seen_by(1)], [vec![], vec![flag]]);
    rig.run(5);
    assert_eq!(rig.seen_by(0), [friend, flag]);
}

#[test]
fn a_client_watches_several_worlds_each_with_its_origin() {
    const EAST: WorldId = WorldId(9);
    let (mut rig, mut east) = (Rig::new(1), inline().first_tick(Tick(900)).build().unwrap());
    let entity = rig.world().spawn(at(1.0));
    assert_eq!(east.world_mut().spawn(at(2.0)), entity);
    rig.server.watch(FIRST, EAST, Viewpoint::at(Vec3::ZERO, 9.0)).unwrap();
    for origin in [DVec3::X * 1e9, DVec3::Y] {
        east.world_mut().insert_resource(Origin(origin));
        for _ in 0..4 {
            east.tick().unwrap();
            rig.server.record(EAST, rig.protocol.capture(&east), east.crew()).unwrap();
            rig.run(1);
        }
        let views = rig.players[0].client.views();
        let views =
            views.map(|(id, it)| (id, it.origin(), it.get::<Position>(entity).unwrap().0.x));
        assert_eq!(views.collect::<Vec<_>>(), [(WORLD, DVec3::ZERO, 1.0), (EAST, origin, 2.0)]);
    }
    rig.server.forget(EAST);
    rig.run(2);
    assert_eq!(comings_and_goings(&mut rig.players[0]), "++-");
    assert!(rig.players[0].client.view(EAST).is_none());
}

#[test]
fn a_budget_is_filled_by_priority_and_nothing_starves() {
    let count = |cx: &mut Think, unit: &mut Unit| unit.score = cx.tick().0 as i32;
    let mut rig =
        Rig::with(inline().think(count), Settings { budget: 600, ..Settings::default() }, 1);
    let mut spawn =
        |it| rig.world().spawn_batch(vec![(at(0.0), Unit::default(), Priority(it)); 300]);
    let groups = [8.0, 1.0, 0.125].map(&mut spawn);
    rig.run(1_000);
    let mut ages = [0; 3];
    for _ in 0..100 {
        rig.players[0].take_bytes();
        rig.run(1);
        assert!((300..=600).contains(&rig.players[0].take_bytes()));
        let view = rig.players[0].view();
        let age = |&entity: &Entity| view.tick().0 - view.get::<Unit>(entity).unwrap().score as u64;
        ages = [0, 1, 2].map(|it| groups[it].iter().map(age).max().unwrap().max(ages[it]));
    }
    assert!(ages[0] * 4 < ages[1] && ages[1] * 4 < ages[2], "{ages:?}");
    let before = rig.sim.snapshot().tick();
    rig.run(2_000);
    assert!(groups[2].iter().all(|&it| rig.players[0].view().updated_at(it) > Some(before)));
}

#[test]
fn announcements_reach_their_recipients_once_and_in_order() {
    let talk = |cx: &mut Think, _: With<Voice>| {
        let to = [Recipients::Everyone, Recipients::Team(Team(1)), Recipients::Client(ClientId(2))];
        let tick = cx.tick().0;
        cx.emit(Announcement(to[tick as usize % 3], Chat(tick.to_string())));
    };
    let mut rig = Rig::with(inline().think(talk), Settings::default(), 3);
    rig.server.set_team(ClientId(1), Some(Team(1))).unwrap();
    rig.players.iter_mut().for_each(|player| player.spoil(0.3));
    let talker = rig.world().spawn(Voice::default());
    rig.run(60);
    rig.world().despawn(talker);
    rig.server.announce(Recipients::Everyone, &Chat("999".into())).unwrap();
    rig.run(200);
    for (index, player) in (0..).zip(&rig.players) {
        let heard = player.notices.iter().map(|notice| match notice {
            Notice::Announcement(report) => report.message::<Chat>().unwrap().0.parse().unwrap(),
            other => panic!("{other:?}"),
        });
        let expected = (13..=72).filter(|tick| tick % 3 == 0 || tick % 3 == index).chain([999]);
        assert_eq!(heard.collect::<Vec<u64>>(), expected.collect::<Vec<_>>());
    }
}
