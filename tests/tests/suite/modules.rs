//! Modules, their manifest, and how saves check it.

use nextthink::prelude::*;
use nextthink::save::{Recorder, Replay};
use nextthink::{Builder, Manifest, ManifestMismatch};

use crate::support::*;

fn empty(name: &str, version: u32) -> Module {
    Module::new(name, version, |game| game)
}

fn with(modules: impl IntoIterator<Item = Module>) -> Builder {
    modules.into_iter().fold(inline(), Builder::module)
}

fn manifest(modules: impl IntoIterator<Item = Module>) -> Manifest {
    with(modules).build().unwrap().manifest().clone()
}

#[derive(Component, Clone)]
#[nextthink(name = "Count")]
struct NarrowCount(u8);

fn old_counting(version: u32) -> Module {
    Module::new("counting", version, |game| {
        game.think(|it: &mut NarrowCount| it.0 += 1).named("count_up")
    })
}

fn counting(version: u32) -> Module {
    Module::new("counting", version, |game| game.think(count_up))
}

#[test]
fn dependencies_that_are_not_met_are_named() {
    let refusal = |modules: Vec<Module>| with(modules).build().unwrap_err();
    let needy = || empty("needy", 1).requires("base", 2..=3);
    assert_mentions(refusal(vec![needy()]), &["`needy` requires `base`", "Builder::module"]);
    assert_mentions(refusal(vec![needy(), empty("base", 4)]), &["`base`", "2..=3, not 4"]);
    assert_mentions(refusal(vec![counting(1), counting(2)]), &["`counting` was added twice"]);
    let link = |from, to| empty(from, 1).requires(to, ..);
    let cycle = vec![link("a", "b"), link("b", "c"), link("c", "b")];
    assert_mentions(refusal(cycle), &["cycle: b -> c -> b"]);
    assert!(with([needy(), empty("base", 3)]).build().is_ok());
}

#[test]
fn a_comparison_names_what_differs() {
    let ours = manifest([counting(1), empty("extra", 1)]);
    let against = |modules: Vec<Module>| ours.compare(&manifest(modules));
    assert_eq!(against(vec![counting(1), empty("extra", 1)]), Ok(()));
    assert_eq!(
        against(vec![counting(2), empty("extra", 1)]),
        Err(ManifestMismatch::Version { module: "counting".into(), here: Some(1), there: Some(2) })
    );
    for (modules, parts) in [
        (vec![counting(1)], ["`extra`", "at version 1 here and missing there"]),
        (vec![old_counting(1)], ["component `Count`", "field `0` is `i64` here and `u8` there"]),
        (vec![empty("counting", 1)], ["`counting` is at version 1", "`Count` is missing there"]),
        (vec![empty("extra", 1), counting(1)], ["modules", r#"["extra", "counting"] there"#]),
    ] {
        assert_mentions(against(modules).unwrap_err(), &parts);
    }
}

#[test]
fn a_schema_covers_a_modules_own_types_and_not_those_of_its_dependencies() {
    let hashes = |modules: [Module; 2]| {
        manifest(modules).modules().iter().map(|it| it.schema_hash()).collect::<Vec<_>>()
    };
    fn watcher<T: Component>() -> Module {
        Module::new("watcher", 1, |game| game.think(|_: &T| ()).named("watch"))
            .requires("counting", ..)
    }
    let (new, old) = (
        hashes([counting(2), watcher::<Count>()]),
        hashes([old_counting(1), watcher::<NarrowCount>()]),
    );
    assert!(new[0] != old[0] && new[1] == old[1]);
}

#[test]
fn bytes_give_the_manifest_back_and_damaged_ones_never_panic() {
    open_enum!(
        enum Colour {
            Red,
            Green,
        }
    );
    let tinted = Module::new("tinted", 7, |game| {
        game.variants::<Colour>().mutate_think("counting::count_up", |_, _: &mut InnerThink| ())
    });
    let ours = manifest([counting(1), tinted]);
    let bytes = ours.to_bytes();
    assert_eq!(Manifest::from_bytes(&bytes).as_ref(), Ok(&ours));
    for at in 0..bytes.len() {
        assert!(Manifest::from_bytes(&bytes[..at]).is_err());
        for byte in [0, 0x41, 0x81, 0x93, 0xDB, 0xDD, 0xDF] {
            let mut damaged = bytes.clone();
            damaged[at] = byte;
            if let Ok(theirs) = Manifest::from_bytes(&damaged) {
                assert_eq!(ours.compare(&theirs).is_ok(), ours == theirs);
            }
        }
    }
    assert_mentions(
        Manifest::from_bytes(&[&bytes[..], &[0]].concat()).unwrap_err(),
        &["left over"],
    );
    assert_mentions(Manifest::from_bytes(&vec![0; 2 << 20]).unwrap_err(), &["more than"]);
}

#[test]
fn a_save_needs_the_same_modules_or_newer_or_accepted_ones() {
    let mut world = World::new();
    let counter = world.spawn(NarrowCount(7));
    let file = bytes_of(&with([old_counting(2)]).world(world).build().unwrap());
    let load = |game: Builder| game.load(file.as_slice());
    let migrating = |module| with([module]).migrate(|old: NarrowCount| Count(old.0.into()));

    assert!(load(with([old_counting(2)])).is_ok());
    assert_mentions(load(with([old_counting(1)])).unwrap_err(), &["1 here and at version 2 there"]);
    assert_mentions(load(inline()).unwrap_err(), &["`counting` is missing here", "accept_changes"]);
    assert_mentions(load(migrating(counting(2))).unwrap_err(), &["`Count`", "field `0`"]);
    assert_mentions(load(with([counting(3)])).unwrap_err(), &["needs a migration"]);
    for game in [migrating(counting(3)), migrating(counting(2)).accept_changes("counting")] {
        assert_eq!(load(game).unwrap().world().get(counter), Some(&Count(7)));
    }
    assert!(load(inline().accept_changes("counting").discard("Count")).is_ok());
}

#[test]
fn a_replay_checks_the_modules() {
    let file =
        Recorder::new(Vec::new(), &with([counting(1)]).build().unwrap()).unwrap().finish().unwrap();
    let mut viewer = with([counting(1), empty("cheats", 1)]).build().unwrap();
    let error = Replay::open(file.as_slice()).unwrap().step(&mut viewer).unwrap_err();
    assert_mentions(error, &["`cheats` is at version 1 here and missing there"]);
}

#[test]
fn a_starting_resource_goes_only_to_worlds_that_are_new_to_its_module() {
    let game = || with([Module::new("scoring", 1, |game| game.resource(Score(5)))]);
    let mut world = World::new();
    world.insert_resource(Score(9));
    assert_eq!(game().world(world).build().unwrap().world().resource(), Some(&Score(9)));

    let before = bytes_of(&inline().build().unwrap());
    let upgraded = game().accept_changes("scoring").load(before.as_slice()).unwrap();
    assert_eq!(upgraded.world().resource(), Some(&Score(5)));

    let mut sim = game().build().unwrap();
    assert_eq!(sim.world_mut().remove_resource(), Some(Score(5)));
    run(&mut sim, 1);
    assert_eq!(hash(&game().load(bytes_of(&sim).as_slice()).unwrap()), hash(&sim));
}

/// Draws, sends, spawns and despawns, in three stages.
fn lively() -> Module {
    fn tick(cx: &mut Think, count: &mut Count) {
        count.0 = cx.random().range(0..1000).into();
        cx.send(cx.entity(), Rumour);
        cx.send(cx.entity(), Note(0));
        match count.0 % 16 {
            0 => cx.despawn(),
            1 => _ = cx.spawn((Count(0), NextThink::at(cx.tick() + 2, wake))),
            _ => {}
        }
    }
    fn wake(cx: &mut Think, count: &mut Count) {
        count.0 += i64::from(cx.random().range(0..1000));
    }
    Module::new("lively", 1, |game| {
        let game = game.think(tick).think_when_due(wake).exclusive(|_, _| ()).think(tick);
        let game = game.stage().think(|cx: &mut Think, count: &mut Count| wake(cx, count));
        game.on_message(|cx: &mut Think, _: &Note, count: &mut Count| wake(cx, count))
    })
}

/// Nothing in `lively` handles it.
#[derive(Message, Clone)]
struct Rumour;

/// Has a bit of everything, for entities that do not exist.
fn bystander() -> Module {
    fn tick(cx: &mut Think, _: &Tag) {
        cx.spawn(Tag);
    }
    Module::new("bystander", 1, |game| {
        let game = game.think(tick).think(|_: &Tag| ()).on_message(|_: &Rumour, _: &Tag| ());
        (0..5).fold(game, |game, _| game.exclusive(|_, _| ()).think(tick).think(|_: &Count| ()))
    })
}

fn crowd() -> World {
    let mut world = World::new();
    world.spawn_batch((0..9000).map(Count));
    world
}

#[test]
fn an_idle_module_changes_nothing_wherever_it_is_added() {
    let steps: [fn(Builder) -> Builder; 5] = [
        |game| {
            game.think(|cx: &mut Think, it: &mut Count| it.0 += i64::from(cx.random().range(0..9)))
        },
        |game| game.module(lively()),
        |game| game.exclusive(|_, _| ()),
        |game| game.exclusive(|_, _| ()),
        |game| game.think(|cx: &mut Think, it: &Count| cx.send(cx.entity(), Note(it.0 as u64))),
    ];
    let outcome = |place: usize| {
        let mut game = inline();
        for index in 0..=steps.len() {
            game = if index == place { game.module(bystander()) } else { game };
            game = steps.get(index).into_iter().fold(game, |game, step| step(game));
        }
        let mut sim = game.world(crowd()).build().unwrap();
        run(&mut sim, 12);
        hash(&sim)
    };
    let alone = outcome(usize::MAX);
    (0..=steps.len()).for_each(|place| assert_eq!(outcome(place), alone, "at {place}"));
}

#[test]
fn the_stages_of_an_idle_module_start_no_routine_early() {
    let outcome = |game: Builder| {
        let game = game.think(|cx: &mut Think, _: &Count| _ = cx.spawn(Routines::new(wait(5))));
        let mut sim = game.build().unwrap();
        sim.world_mut().spawn(Count(0));
        run(&mut sim, 3);
        hash(&sim)
    };
    assert_eq!(outcome(with([bystander()])), outcome(inline()));
}

#[test]
fn modules_share_their_stages() {
    let writer = |name, first: u64| {
        let write = |number| move |diary: &mut Diary| diary.0.push(number);
        let step = move |world: &mut World, _: &Step| {
            world.query_mut::<&mut Diary>().for_each(write(first + 1))
        };
        Module::new(name, 1, move |game| {
            game.think(write(first)).exclusive(step).think(write(first + 2))
        })
    };
    let mut sim = with([writer("a", 10), writer("b", 20)]).build().unwrap();
    let entity = sim.world_mut().spawn(Diary::default());
    run(&mut sim, 1);
    assert_eq!(diary(&sim, entity), [10, 20, 11, 21, 12, 22]);
}

#[test]
fn scheduled_thinks_of_two_modules_need_different_names() {
    let alarm = |name| Module::new(name, 1, |game| game.think_when_due(count_up));
    assert_mentions(
        with([alarm("a"), alarm("b")]).build().unwrap_err(),
        &["`count_up`", "Builder::named"],
    );
    assert!(with([alarm("a"), counting(1)]).build().is_ok());
}

#[test]
fn modules_give_the_same_bits_in_every_way() {
    let sim = in_every_way(|game| game.module(bystander()).module(lively()), crowd, 6);
    assert!(sim.world().query::<&NextThink>().count() > 0);
}
