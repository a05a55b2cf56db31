//! Transfers within one process.

use std::alloc::Layout;

use nextthink::{Descriptor, Limits};

use super::*;

fn pair() -> Worlds {
    process([(WEST, rules(inline())), (EAST, rules(inline()))])
}

#[test]
fn a_tree_moves_with_its_links_deadlines_and_position() {
    let mut worlds =
        process([(WEST, rules(inline())), (EAST, rules(inline()).first_tick(Tick(50)))]);
    worlds[EAST].world_mut().spawn_batch([Tag; 20]);
    let west = worlds[WEST].world_mut();
    let ([rider, _, bag, _], inn, guest) = (party(west), west.spawn(()), west.spawn(()));
    [rider, guest].into_iter().for_each(|child| west.attach(child, inn).unwrap());
    west.insert(bag, Link(inn)).unwrap();
    advance(&mut worlds, 1);

    let [moved] = worlds.moves() else { panic!("one entity asked") };
    assert_eq!((moved.from, moved.to, moved.entity), (WEST, EAST, rider));
    let (rider, east) = (*moved.outcome.as_ref().unwrap(), worlds[EAST].snapshot());
    let [horse, bag, timer] = east.descendants(rider).collect::<Vec<_>>().try_into().unwrap();
    assert_eq!(worlds[WEST].world().children(inn).collect::<Vec<_>>(), [guest]);
    assert_eq!((worlds[WEST].world().len(), east.len()), (2, 24));
    assert_eq!([rider, bag, timer].map(|it| east.parent(it)), [None, Some(horse), Some(rider)]);
    assert_eq!((east.get(horse), east.get(bag)), (Some(&Link(rider)), Some(&Disabled)));
    assert!(!east.contains(east.get::<Link>(bag).unwrap().0));
    assert_eq!(
        (east.get(rider), east.get::<Transfer>(rider)),
        (Some(&Position(Vec3::X * 2.0)), None)
    );
    assert_eq!(
        sorted(east.commit_record().spawned[20..].to_vec()),
        sorted([rider, horse, bag, timer])
    );
    assert_eq!(diary(&worlds[EAST], rider), [ARRIVED + WEST.0]);

    advance(&mut worlds, 2);
    assert_eq!(diary(&worlds[EAST], horse), [0; 0]);
    advance(&mut worlds, 1);
    assert_eq!(diary(&worlds[EAST], horse), [RANG]);
}

#[test]
fn held_messages_and_inputs_follow_in_order() {
    #[derive(Message, Clone)]
    struct Greet(Entity);
    fn emigrant(cx: &mut Think, _: With<Tag>) {
        let child = cx.spawn((Diary::default(), Transfer { to: EAST }));
        cx.send(child, Note(1));
        cx.send(child, Greet(child));
        cx.emit(Greet(child));
        cx.despawn();
    }
    fn greet(cx: &mut Think, greet: &Greet, diary: &mut Diary) {
        assert!(!cx.world().contains(cx.sender().unwrap()));
        diary.0.push(if greet.0 == cx.entity() { 2 } else { 0 });
    }
    let game = || rules(inline()).think(emigrant).on_message(greet);
    let mut worlds = process([(WEST, game()), (EAST, game())]);
    worlds[WEST].world_mut().spawn(Tag);
    advance(&mut worlds, 1);
    let child = worlds[WEST].events::<Greet>().next().unwrap().0;
    worlds[WEST].input_sender().send(child, Note(3)).unwrap();
    advance(&mut worlds, 3);
    let diaries: Vec<_> = worlds[EAST].world().query::<&Diary>().collect();
    assert_eq!(diaries, [&Diary(vec![ARRIVED + WEST.0, 1, 2, 3])]);
}

#[test]
fn a_deep_chain_whose_members_all_ask_moves_as_one() {
    let mut worlds = pair();
    let west = worlds[WEST].world_mut();
    let chain = west.spawn_batch((0..20_000).map(|n| (Count(n), Transfer { to: EAST })));
    chain.windows(2).for_each(|pair| west.attach(pair[0], pair[1]).unwrap());
    advance(&mut worlds, 1);
    let [moved] = worlds.moves() else { panic!("the root overrules the rest") };
    let east = worlds[EAST].world();
    let counts = east.descendants(*moved.outcome.as_ref().unwrap()).map(|it| east.get::<Count>(it));
    assert!(counts.map(|count| count.unwrap().0).eq((0..19_999).rev()));
    assert!(worlds[WEST].world().is_empty() && east.query::<&Transfer>().count() == 0);
}

#[test]
fn a_refused_move_names_its_cause_and_leaves_everyone_in_place() {
    #[derive(Component, Clone)]
    struct Foreign;
    #[derive(Clone, Hash, serde::Serialize, serde::Deserialize)]
    struct Sealed(Entity);
    #[derive(Component, Clone)]
    struct Secret(Sealed);
    #[derive(Component, Clone)]
    struct Borrowed(#[allow(dead_code)] &'static str);

    type Spoil = fn(&mut World, [Entity; 4]);
    let bytes: Spoil = |world, party| {
        let id = world.register(&Descriptor::bytes("blob", Layout::new::<u64>())).unwrap();
        world.insert_bytes(party[2], id, &[0; 8]).unwrap();
    };
    let mut with_blob = World::new();
    with_blob.register(&Descriptor::bytes("blob", Layout::new::<u64>())).unwrap();
    let east = || rules(inline());
    let cases: [(Builder, Spoil, &str); 11] = [
        (east(), |world, it| _ = world.insert(it[2], Foreign), "component `Foreign`"),
        (east(), |world, it| _ = world.insert(it[2], Borrowed("")), "cannot save `Borrowed`"),
        (
            east().declare::<Secret>(),
            |world, it| _ = world.insert(it[2], Secret(Sealed(it[0]))),
            "Sealed",
        ),
        (
            east(),
            |world, it| _ = world.insert(it[2], NextThink::at(Tick(9), count_up)),
            "`count_up`",
        ),
        (east(), bytes, "declare_dynamic"),
        (east().world(with_blob), bytes, "may hide handles"),
        (east().limits(Limits { entities: 3, ..Limits::default() }), |_, _| (), "is 3"),
        (east().largest_save(10), |_, _| (), "limit of 10"),
        (east().module(Module::new("magic", 1, |it| it)), |_, _| (), "module `magic`"),
        (east(), |world, it| _ = world.insert(it[0], Transfer { to: WorldId(7) }), "no world 7"),
        (east(), |world, it| _ = world.insert(it[0], Transfer { to: WEST }), "in world 1 already"),
    ];
    for (east, spoil, cause) in cases {
        let mut worlds = process([(WEST, rules(inline()).think_when_due(count_up)), (EAST, east)]);
        let members = party(worlds[WEST].world_mut());
        spoil(worlds[WEST].world_mut(), members);
        advance(&mut worlds, 1);
        let to = worlds.moves()[0].to;
        assert_mentions(worlds.moves()[0].outcome.as_ref().unwrap_err(), &[cause]);
        advance(&mut worlds, 1);
        let west = worlds[WEST].world();
        assert!(west.descendants(members[0]).eq(members[1..].iter().copied()), "{cause}");
        assert!(worlds[EAST].world().is_empty() && worlds.moves().is_empty(), "{cause}");
        assert_eq!(diary(&worlds[WEST], members[0]), [REFUSED + to.0]);
    }
}

#[test]
fn a_failed_tick_is_made_up_for_or_rolled_back() {
    fn fragile(_: &Tag) {
        panic!("broken");
    }
    let play = |fails: bool, rolls_back: bool| {
        let game = || rules(inline()).think(fragile).rollback(2);
        let mut worlds = process([(WEST, game()), (EAST, game())]);
        let bomb = worlds[EAST].world_mut().spawn(());
        let rider = party(worlds[WEST].world_mut())[0];
        let transfer = worlds[WEST].world_mut().remove::<Transfer>(rider).unwrap();
        advance(&mut worlds, 1);
        worlds[WEST].world_mut().insert(rider, transfer).unwrap();
        if fails {
            worlds[EAST].world_mut().insert(bomb, Tag).unwrap();
            (0..2).for_each(|_| assert_eq!(worlds.tick().unwrap_err().world, EAST));
            worlds[EAST].world_mut().remove::<Tag>(bomb);
        }
        if rolls_back {
            assert_mentions(worlds.rollback(2).unwrap_err(), &["world 1"]);
            worlds.rollback(0).unwrap();
            worlds[WEST].world_mut().insert(rider, transfer).unwrap();
        }
        advance(&mut worlds, 4);
        let diaries = worlds[EAST].world().query::<&Diary>().map(|it| it.0.clone());
        (
            sorted(diaries),
            [WEST, EAST].map(|id| (worlds[id].snapshot().tick(), worlds[id].world().len())),
        )
    };
    let expected = (vec![vec![ARRIVED + WEST.0], vec![RANG]], [(Tick(5), 0), (Tick(5), 4)]);
    for (fails, rolls_back) in [(false, false), (true, false), (true, true)] {
        assert_eq!(play(fails, rolls_back), expected);
    }
}

#[test]
fn an_id_is_not_given_twice() {
    let (mut worlds, third) = (pair(), inline().first_tick(Tick(3)).build().unwrap());
    let refused = worlds.add(EAST, third).unwrap_err();
    assert_eq!(refused.simulation.snapshot().tick(), Tick(3));
    assert!(worlds.remove(EAST).is_some() && worlds.add(EAST, *refused.simulation).is_ok());
}

#[test]
fn a_declared_run_time_component_moves() {
    let fuel = nextthink::dynamic::ComponentType::new("Fuel", Layout::new::<u16>().into());
    let mut worlds = process([WEST, EAST].map(|id| (id, inline().declare_dynamic(&fuel))));
    let west = worlds[WEST].world_mut();
    let rocket = west.spawn(Transfer { to: EAST });
    west.insert_dynamic(rocket, &fuel, &[7, 9]).unwrap();
    advance(&mut worlds, 1);
    let arrived = *worlds.moves()[0].outcome.as_ref().unwrap();
    assert_eq!(worlds[EAST].world().get_dynamic(arrived, &fuel), Some(&[7, 9][..]));
}
