//! What the state hash covers, and what it leaves out.

use std::collections::BTreeSet;

use nextthink::Descriptor;
use nextthink::prelude::*;

use crate::support::*;

fn hash_of(edit: impl FnOnce(&mut World)) -> u64 {
    let mut world = World::new();
    edit(&mut world);
    hash(&inline().world(world).build().unwrap())
}

#[test]
fn every_difference_shows() {
    #[derive(Component, Clone)]
    enum Mood {
        Calm,
        Angry,
    }

    let edits: [fn(&mut World); 15] = [
        |_| (),
        |it| _ = it.spawn(()),
        |it| _ = it.spawn(Tag),
        |it| _ = it.spawn(Count(0)),
        |it| _ = it.spawn(Count(1)),
        |it| _ = it.spawn(Mood::Calm),
        |it| _ = it.spawn(Mood::Angry),
        |it| _ = it.spawn(NextThink::at(Tick(1), "a")),
        |it| _ = it.spawn(NextThink::at(Tick(1), "b")),
        |it| _ = it.spawn(NextThink::at(Tick(2), "a")),
        |it| _ = it.spawn_batch([Diary(vec![1]), Diary(vec![])]),
        |it| _ = it.spawn_batch([Diary(vec![]), Diary(vec![1])]),
        |it| it.insert_resource(Score(0)),
        |it| it.insert_resource(Score(1)),
        |it| {
            let entity = it.spawn(());
            it.despawn(entity);
        },
    ];
    let mut hashes: BTreeSet<_> = edits.map(hash_of).into();
    let mut seeded = inline().seed(1).build().unwrap();
    hashes.insert(hash(&seeded));
    run(&mut seeded, 1);
    hashes.insert(hash(&seeded));
    assert_eq!(hashes.len(), edits.len() + 2);
}

#[test]
fn waiting_messages_are_state() {
    let [a, b] = [1, 2].map(|number| {
        let greet = move |cx: &mut Think| {
            let child = cx.spawn(());
            cx.send(child, Note(number));
        };
        let mut sim = inline().think(greet).on_message(write_down).build().unwrap();
        sim.world_mut().spawn(());
        run(&mut sim, 1);
        hash(&sim)
    });
    assert_ne!(a, b);
}

#[test]
fn registration_order_and_nan_payloads_do_not_show() {
    let plain = hash_of(|world| _ = world.spawn((Count(1), Tag, Position(Vec3::NAN))));
    let shuffled = hash_of(|world| {
        for descriptor in [Descriptor::of::<Link>(), Descriptor::of::<Tag>()] {
            world.register(&descriptor).unwrap();
        }
        world.spawn((Position(Vec3::splat(f32::from_bits(0xFFC0_1234))), Tag, Count(1)));
    });
    assert_eq!(plain, shuffled);
}

#[test]
fn an_unhashable_field_is_named() {
    #[derive(Clone)]
    struct Opaque;

    #[derive(Component, Clone)]
    struct Holder(u8, Opaque);

    let mut world = World::new();
    world.spawn(Holder(1, Opaque));
    let sim = inline().world(world).build().unwrap();
    assert_mentions(sim.snapshot().state_hash().unwrap_err(), &["Opaque"]);
}
