//! Questions that are put to a snapshot.

use std::hint::black_box;

use nextthink::prelude::*;

use crate::scene::{PICKS, Person, Purse, Scene, Tax};
use crate::{Operation, time};

fn ask<Q: Copy, R>(scene: &Scene, subjects: &[Q], question: impl Fn(&Snapshot, Q) -> R) -> f64 {
    let snapshot = scene.sim.snapshot();
    time(PICKS, || subjects.iter().for_each(|&it| drop(black_box(question(snapshot, it)))))
}

fn about<R>(scene: &mut Scene, question: impl Fn(&Snapshot, Entity) -> R) -> f64 {
    let people = scene.pick();
    ask(scene, &people, question)
}

fn around<R>(scene: &mut Scene, question: impl Fn(&Snapshot, Vec3) -> R) -> f64 {
    let spots: Vec<Vec3> = scene.spots().into_iter().map(|it| it + Vec3::Z * 1.5).collect();
    ask(scene, &spots, question)
}

fn just_now(snapshot: &Snapshot) -> Moment {
    Tick(snapshot.tick().0 - 1).and(0.5)
}

const REACH: Vec3 = Vec3::new(30.0, 11.0, -1.0);

pub const OPERATIONS: &[(&str, Operation)] = &[
    ("latest snapshot", |it| {
        let reader = it.sim.reader();
        about(it, |_, _| reader.latest())
    }),
    ("get", |it| about(it, |world, person| world.get::<Purse>(person).cloned())),
    ("resource", |it| about(it, |world, _| world.resource::<Tax>().cloned())),
    ("entity_to_json", |it| about(it, Snapshot::entity_to_json)),
    ("class: cast", |it| about(it, |world, person| Person::cast(world, person))),
    ("class: count", |it| about(it, |world, _| Person::count(world))),
    ("log: sample", |it| {
        about(it, |world, person| world.log().series::<Position>().sample(person, just_now(world)))
    }),
    ("find: nearest", |it| around(it, |world, spot| world.find(spot, f32::INFINITY).nearest())),
    ("find: nearest, from far outside", |it| {
        around(it, |world, spot| world.find(spot * 40.0, f32::INFINITY).nearest())
    }),
    ("find: 8 nearest", |it| {
        around(it, |world, spot| world.find(spot, 50.0).closest_first().take(8).count())
    }),
    ("find: 8 nearest, from far outside", |it| {
        around(it, |world, spot| {
            world.find(spot * 40.0, f32::INFINITY).closest_first().take(8).count()
        })
    }),
    ("find: count within 5", |it| around(it, |world, spot| world.find(spot, 5.0).count())),
    ("find: all within 5", |it| around(it, |world, spot| world.find(spot, 5.0).unsorted().last())),
    ("trace: first", |it| around(it, |world, spot| world.trace(spot, spot + REACH).first())),
    ("trace: all", |it| around(it, |world, spot| world.trace(spot, spot + REACH).all().len())),
    ("trace: sweep a sphere", |it| {
        let ball = Shape::Sphere { radius: 0.2 };
        around(it, |world, spot| world.trace(spot, spot + REACH).sweep(ball).first())
    }),
    ("trace: first, rewound", |it| {
        it.stir();
        around(it, |world, spot| {
            world.rewind(just_now(world)).expect("it is logged").trace(spot, spot + REACH).first()
        })
    }),
    ("changes_since, after 100 changes", |it| {
        let before = it.sim.snapshot().clone();
        it.stir();
        time(1, || it.sim.snapshot().changes_since::<Purse>(&before).changed.len())
    }),
];
