//! Saves that were made by an earlier version of the program.

use nextthink::Builder;
use nextthink::prelude::*;

use super::{all, bytes_of, holding};
use crate::support::*;

#[derive(Component, Clone)]
#[nextthink(name = "Health")]
struct OldHealth {
    points: i32,
    armour: u8,
}

fn load_old(builder: Builder) -> Result<Simulation, String> {
    let save = bytes_of(&holding([OldHealth { points: 70, armour: 2 }]));
    builder.load(&save[..]).map_err(|error| error.to_string())
}

#[test]
fn fields_may_be_gained_and_reordered() {
    #[derive(Component, Clone, Debug, PartialEq)]
    struct Health {
        wounds: Vec<u8>,
        armour: u8,
        #[nextthink(default = 50 + 50)]
        most: i32,
        points: i32,
    }
    let loaded = load_old(inline().declare::<Health>()).unwrap();
    assert_eq!(
        all::<Health>(&loaded),
        [Health { wounds: vec![], armour: 2, most: 100, points: 70 }]
    );
}

#[test]
fn variants_may_be_gained_and_reordered_but_not_lost() {
    #[derive(Component, Clone)]
    #[nextthink(name = "Order")]
    enum Old {
        Hold,
        Go(u8),
    }
    #[derive(Component, Clone, Debug, PartialEq)]
    enum Order {
        Go(u8, bool),
        Follow(Entity),
        Hold,
    }
    let save = bytes_of(&holding([Old::Go(1), Old::Hold, Old::Go(2)]));
    let loaded = inline().declare::<Order>().load(&save[..]).unwrap();
    assert_eq!(all::<Order>(&loaded), [Order::Go(1, false), Order::Hold, Order::Go(2, false)]);
    let error = inline().declare::<Old>().load(&bytes_of(&loaded)[..]).unwrap_err();
    assert_mentions(error, &["`Order`", "lost"]);
}

#[test]
fn nothing_is_lost_or_misread_in_silence() {
    macro_rules! assert_refused {
        ($(#[$option:meta])? { $($fields:tt)* }, $($part:literal),*) => {{
            #[derive(Component, Clone)]
            $(#[$option])?
            struct Health { $($fields)* }
            let error = load_old(inline().declare::<Health>()).unwrap_err();
            assert_mentions(error, &["`Health`", $($part),*]);
        }};
    }
    assert_refused!({ points: i32 }, "lost", "`armour`", "migration");
    assert_refused!({ points: f32, armour: u8 }, "`points` was `i32`, and is `f32`");
    assert_refused!({ points: i32, armour: u8, healer: Entity }, "`healer`", "default");
    assert_refused!(#[nextthink(version = 1)] { points: i32, armour: u8 }, "version 0");
    assert_mentions(load_old(inline()).unwrap_err(), &["component `Health`", "Builder::declare"]);
    assert_eq!(load_old(inline().discard("Health")).unwrap().snapshot().len(), 1);
}

#[test]
fn a_migration_runs_on_old_saves_alone_and_on_their_logs() {
    #[derive(Component, Clone, Debug, PartialEq)]
    struct Health {
        points: i32,
        armour: u8,
        total: i32,
    }
    let game = || {
        inline().log::<Health>().migrate(|OldHealth { points, armour }| Health {
            points,
            armour,
            total: points + i32::from(armour),
        })
    };
    let mut world = World::new();
    let entity = world.spawn(OldHealth { points: 70, armour: 2 });
    let bleed = |health: &mut OldHealth| health.points -= 1;
    let mut old = inline().world(world).think(bleed).log::<OldHealth>().build().unwrap();
    run(&mut old, 2);

    let mut new = game().load(&bytes_of(&old)[..]).unwrap();
    let logged = |tick| new.snapshot().log().locate::<Health>(Tick(tick), entity).unwrap().total;
    assert_eq!([0, 1, 2].map(logged), [72, 71, 70]);
    new.world_mut().get_mut::<Health>(entity).unwrap().total = 5;
    run(&mut new, 1);
    assert_eq!(all::<Health>(&game().load(&bytes_of(&new)[..]).unwrap())[0].total, 5);
}

#[test]
fn a_change_of_meaning_needs_a_version() {
    #[derive(Component, Clone)]
    #[nextthink(name = "Health")]
    struct Unversioned {
        points: i32,
        armour: u8,
    }
    #[derive(Component, Clone)]
    #[nextthink(name = "Health", version = 1)]
    struct Tenths {
        points: i32,
        armour: u8,
    }
    let same = inline().migrate(|OldHealth { points, armour }| Unversioned { points, armour });
    assert_mentions(load_old(same).unwrap_err(), &["`Health`", "version"]);
    let in_place = inline().migrate(|it: OldHealth| OldHealth { points: it.points * 10, ..it });
    assert_mentions(load_old(in_place).unwrap_err(), &["`Health`", "version"]);
    let scaled =
        inline().migrate(|it: OldHealth| Tenths { points: it.points * 10, armour: it.armour });
    assert_eq!(all::<Tenths>(&load_old(scaled).unwrap())[0].points, 700);
}

#[test]
fn a_migration_that_panics_or_collides_is_an_error() {
    let error = load_old(inline().migrate(|_: OldHealth| -> Count { panic!("no way") }));
    assert_mentions(error.unwrap_err(), &["`Health`", "no way"]);

    let mut world = World::new();
    world.spawn((Tag, Count(1)));
    let save = bytes_of(&inline().world(world).build().unwrap());
    assert_mentions(
        inline().migrate(|Tag| Count(0)).load(&save[..]).unwrap_err(),
        &["`Count`", "two"],
    );
}

#[test]
fn resources_held_messages_and_schedules_go_by_name() {
    #[derive(Resource, Clone, Debug, PartialEq)]
    struct Scores([i64; 2]);
    #[derive(Message, Clone)]
    struct Greeting(u8);
    fn greet(cx: &mut Think, _: With<Tag>) {
        let child = cx.spawn(Diary::default());
        cx.send(child, Greeting(4));
        cx.think_in(100, greet);
    }
    let mut world = World::new();
    world.insert_resource(Score(3));
    world.spawn((Tag, NextThink::at(Tick(1), greet)));
    let mut old =
        inline().world(world).think_when_due(greet).on_message(|_: &Greeting| {}).build().unwrap();
    run(&mut old, 1);
    let load = |steps: usize| {
        let additions: [fn(Builder) -> Builder; 3] = [
            |it| it.migrate_resource(|Score(score)| Scores([score, 0])),
            |it| it.think_when_due(|| {}).named("greet"),
            |it| it.migrate_message(|Greeting(number)| Note(number.into())),
        ];
        let builder = inline().on_message(write_down).think(|_: Entity, _: Without<Tag>| {});
        additions[..steps].iter().fold(builder, |it, add| add(it)).load(&bytes_of(&old)[..])
    };
    assert_mentions(load(0).unwrap_err(), &["resource `Score`", "declare_resource"]);
    assert_mentions(load(1).unwrap_err(), &["think `greet`", "think_when_due"]);
    assert_mentions(load(2).unwrap_err(), &["message `Greeting`", "on_message"]);
    let mut new = load(3).unwrap();
    run(&mut new, 1);
    assert_eq!(new.snapshot().resource(), Some(&Scores([3, 0])));
    assert_eq!(all::<Diary>(&new), [Diary(vec![4])]);
}

#[test]
fn a_field_is_not_lost_silently_inside_another() {
    #[derive(serde::Serialize, serde::Deserialize, Clone, Hash)]
    struct OldBadge {
        rank: Option<u8>,
    }
    #[derive(serde::Serialize, serde::Deserialize, Clone, Hash)]
    struct Badge {
        grade: Option<u8>,
    }
    #[derive(Component, Clone)]
    #[nextthink(name = "Officer")]
    struct Old(OldBadge);
    #[derive(Component, Clone)]
    #[nextthink(version = 2)]
    struct Officer(Badge);
    #[derive(Component, Clone)]
    #[nextthink(name = "Officer")]
    struct Careless(Badge);

    let save = bytes_of(&holding([Old(OldBadge { rank: Some(3) })]));
    assert_mentions(
        inline().declare::<Careless>().load(&save[..]).unwrap_err(),
        &["Officer", "rank", "migration"],
    );
    let migrated =
        inline().migrate(|old: Old| Officer(Badge { grade: old.0.rank })).load(&save[..]);
    assert_eq!(all::<Officer>(&migrated.unwrap())[0].0.grade, Some(3));
}
