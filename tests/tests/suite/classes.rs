//! Classes and typed handles.

use nextthink::glam::DVec3;
use nextthink::prelude::*;
use nextthink::{Builder, Member, Remapper};

use crate::support::*;

#[derive(Component, Clone, Debug, Default, PartialEq)]
struct Launcher {
    last: Option<Handle<Rocket>>,
    /// Saved through serde.
    history: Vec<(Handle<Projectile>, u8)>,
}

class! {
    pub Actor { Count(1), Position(Vec3::ZERO) }
    Projectile: Actor { Count(2), Tag }
    Rocket: Projectile { Count(3), Diary(vec![7]) }
    Turret: Actor { Launcher::default() }
}

#[test]
fn the_nearest_default_wins_and_an_override_beats_all() {
    let mut world = World::new();
    let plain = Rocket::spawn(&mut world, ()).entity();
    let custom = Rocket::spawn(&mut world, (Position(Vec3::X), Count(9), Link(plain))).entity();
    let turret = Turret::spawn(&mut world, ()).entity();
    assert_eq!([plain, custom, turret].map(|it| world.get::<Count>(it).unwrap().0), [3, 9, 1]);
    assert_eq!(
        [plain, custom].map(|it| world.get::<Position>(it).unwrap().0),
        [Vec3::ZERO, Vec3::X]
    );
    assert_eq!((world.get(custom), world.get(custom)), (Some(&Tag), Some(&Diary(vec![7]))));
    assert_eq!((world.get(custom), world.get::<Tag>(turret)), (Some(&Link(plain)), None));
}

#[test]
fn handles_widen_freely_and_narrow_by_a_check() {
    let mut world = World::new();
    let rocket = Rocket::spawn(&mut world, ());
    let actor: Handle<Actor> = rocket.widen();
    assert_eq!((Rocket::cast(&world, actor), Turret::cast(&world, actor)), (Some(rocket), None));
    assert_eq!(
        (format!("{actor:?}").as_str(), size_of::<Option<Handle<Actor>>>()),
        ("Actor(0v1)", 8)
    );
    world.despawn(rocket.entity());
    Rocket::spawn(&mut world, ());
    assert_eq!(Rocket::cast(&world, actor), None);
}

#[test]
fn a_class_lists_itself_and_those_below_it() {
    let mut world = World::new();
    world.spawn_batch((0..5000).map(|_| Rocket::defaults()));
    world.spawn((Count(1), Position(Vec3::ZERO)));
    let turret = Turret::spawn(&mut world, ());
    Projectile::spawn(&mut world, ());
    assert_eq!(
        [Actor::count(&world), Projectile::count(&world), Rocket::count(&world)],
        [5002, 5001, 5000]
    );
    assert!(Turret::all(&world).eq([turret]));
    assert_eq!(world.query::<(Is<Actor>, Without<Member<Rocket>>)>().count(), 2);
}

#[test]
fn classes_and_their_ancestors_are_spawned_by_name() {
    let game = inline().class::<Rocket>().on_message(|cx: &mut Think, _: &Note| {
        assert!(cx.spawn_named("Turret", ()).is_err());
        cx.spawn_named("Rocket", (Count(8), Link(cx.entity()))).unwrap();
    });
    let mut sim = game.build().unwrap();
    assert_mentions(sim.spawn_named("Turret", ()).unwrap_err(), &["`Turret`", "Builder::class"]);
    let actor = sim.spawn_named("Actor", Count(5)).unwrap();
    let projectile = sim.spawn_named("Projectile", ()).unwrap();
    sim.input_sender().send(actor, Note(0)).unwrap();
    run(&mut sim, 1);
    let world = sim.snapshot();
    let rocket = Rocket::all(world).next().unwrap().entity();
    assert_eq!([actor, projectile, rocket].map(|it| world.get::<Count>(it).unwrap().0), [5, 2, 8]);
    assert_eq!((world.get(rocket), Actor::count(world)), (Some(&Link(actor)), 3));
}

mod rival {
    nextthink::class!(pub Rocket: super::Actor {});
}

#[test]
fn two_classes_with_one_name_are_a_build_error() {
    let error = inline().class::<Rocket>().class::<rival::Rocket>().build().unwrap_err();
    assert_mentions(error, &["class `Rocket` is defined twice", "rival::Rocket"]);
}

#[test]
fn the_manifest_names_a_class_that_has_changed() {
    let build = |classes: fn(Builder) -> Builder| {
        inline().module(Module::new("arms", 1, classes)).build().unwrap()
    };
    let ours = build(|game| game.class::<Rocket>());
    let theirs = build(|game| game.class::<Projectile>().class::<rival::Rocket>());
    let mismatch = ours.manifest().compare(theirs.manifest()).unwrap_err();
    assert_mentions(mismatch, &["class `Rocket`", "component `Diary`", "missing there"]);
}

#[test]
fn handles_are_rewritten_for_another_world() {
    let mut world = World::new();
    let [old, new] = [(); 2].map(|()| Rocket::spawn(&mut world, ()));
    let launcher = |it: Handle<Rocket>| Launcher { last: Some(it), history: vec![(it.widen(), 0)] };
    let mut moved = launcher(old);
    moved.remap(&mut Remapper::new([(old.into(), new.into())], [Tick(0); 2], DVec3::ZERO));
    assert_eq!(moved, launcher(new));
}

#[test]
fn classes_give_the_same_bits_in_every_way() {
    fn launch(cx: &mut Think, launcher: &mut Launcher) {
        let fuel = Count(cx.random().range(1..5).into());
        let rocket = Rocket::spawn(cx, fuel);
        launcher.last = Some(rocket);
        launcher.history.push((rocket.widen(), 0));
        cx.spawn_named("Projectile", fuel).unwrap();
    }
    fn burn(cx: &mut Think, fuel: &mut Count, _: Is<Projectile>) {
        fuel.0 -= 1;
        if fuel.0 == 0 {
            cx.despawn();
        }
    }
    let game = |game: Builder| game.class::<Turret>().class::<Rocket>().think(launch).think(burn);
    let world = || {
        let mut world = World::new();
        world.spawn_batch((0..4200).map(|_| Turret::defaults()));
        world
    };
    let sim = in_every_way(game, world, 6);
    let world = sim.world();
    assert_eq!(Projectile::count(world), 2 * Rocket::count(world));
    assert!(world.query::<&Launcher>().all(|it| Rocket::cast(world, it.last.unwrap()).is_some()));
}
