//! The first difference between two snapshots.

use std::alloc::Layout;

use nextthink::Descriptor;
use nextthink::prelude::*;

use super::game::Mood;
use crate::support::*;

#[derive(Component, Clone)]
struct Body {
    mass: f32,
    speed: Vec3,
}

/// How two worlds differ when each has had one of `edits`, and a tick.
fn diff(edits: [fn(&mut World, [Entity; 3]); 2]) -> String {
    fn greet(cx: &mut Think, _: With<Tag>, count: &Count) {
        let child = cx.spawn(());
        cx.send(child, Note(count.0 as u64));
        cx.remove::<Count>(cx.entity());
    }
    let [left, right] = edits.map(|edit| {
        let mut world = World::new();
        let body = Body { mass: f32::NAN, speed: Vec3::ZERO };
        let entities = [0, 1, 2].map(|_| world.spawn((body.clone(), Mood::Calm)));
        world.insert_resource(Score(1));
        edit(&mut world, entities);
        let mut sim = inline().world(world).think(greet).on_message(write_down).build().unwrap();
        run(&mut sim, 1);
        sim
    });
    let difference = left.snapshot().diff(right.snapshot());
    assert_eq!(difference.is_none(), hash(&left) == hash(&right));
    difference.map(|it| it.to_string()).unwrap_or_default()
}

fn after(edit: fn(&mut World, [Entity; 3])) -> String {
    diff([|_, _| {}, edit])
}

#[test]
fn the_lowest_entity_is_named_with_its_component_field_and_values() {
    assert_eq!(after(|_, _| {}), "");
    assert_eq!(
        after(|world, [_, b, c]| {
            world.resource_mut::<Score>().unwrap().0 = 2;
            world.get_mut::<Body>(c).unwrap().mass = 1.0;
            world.get_mut::<Body>(b).unwrap().speed.y = 2.5;
        }),
        "entity 1v1: Body.speed is Vec3(0.0, 0.0, 0.0) in one and Vec3(0.0, 2.5, 0.0) in the other"
    );
    let speak = after(|world, [a, ..]| world.insert(a, Mood::Saying("hi".into())).unwrap());
    assert_mentions(speak, &["0v1: Mood is Calm in one and Saying in"]);
    assert_mentions(
        after(|world, [_, b, _]| world.insert(b, Tag).unwrap()),
        &["1v1: Tag is absent"],
    );
    assert_mentions(after(|world, [.., c]| _ = world.despawn(c)), &["2v1: the entity is present"]);

    fn charge<const BYTE: u8>(world: &mut World, [a, ..]: [Entity; 3]) {
        let id = world.register(&Descriptor::bytes("charge", Layout::new::<u8>())).unwrap();
        world.insert_bytes(a, id, &[BYTE]).unwrap();
    }
    assert_mentions(diff([charge::<1>, charge::<2>]), &["0v1: charge is [1] in one and [2]"]);
}

#[test]
fn other_state_is_named_when_the_entities_agree() {
    assert_mentions(
        after(|world, _| world.insert_resource(Score(2))),
        &["Score.0 is 1 in one and 2"],
    );
    fn greeter<const COUNT: i64>(world: &mut World, _: [Entity; 3]) {
        world.spawn((Tag, Count(COUNT)));
    }
    assert_mentions(diff([greeter::<5>, greeter::<6>]), &["Note.0 is 5 in one and 6"]);
    let shuffled = after(|world, [a, ..]| {
        world.insert(a, Tag).unwrap();
        world.remove::<Tag>(a);
    });
    assert_mentions(shuffled, &["0v1: its chunk and row is (0, 0) in one and (0, 2)"]);
    let aged = after(|world, _| {
        let passing = world.spawn(());
        world.despawn(passing);
    });
    assert_mentions(aged, &["epoch of slot 3 is 1 in one and 2"]);
    let [one, two] = [1, 2].map(|seed| inline().seed(seed).build().unwrap());
    assert_eq!(one.snapshot().diff(two.snapshot()).unwrap().subject, "the seed");
}
