//! Snapshots and entities as JSON, and memory by archetype.

use std::alloc::Layout;
use std::collections::BTreeMap;

use nextthink::Descriptor;
use nextthink::prelude::*;
use serde_json::{Value, json};

#[derive(Component, Clone)]
struct Health(i32);
#[derive(Component, Clone)]
struct Marker;
#[derive(Component, Clone)]
struct Pair(bool, char);
#[derive(Component, Clone)]
enum Mood {
    Calm,
    Hunting { prey: Option<Entity>, since: Tick },
}
#[derive(Clone, Debug)]
struct OnlyDebug;
#[derive(Clone)]
struct Mute;
#[derive(Component, Clone)]
#[nextthink(name = "say \"cheese\"")]
struct Odd {
    text: String,
    list: Vec<f32>,
    by_pairs: BTreeMap<(u8, u8), u8>,
    only_debug: OnlyDebug,
    mute: Mute,
}
#[derive(Resource, Clone)]
struct Score {
    red: u64,
}
#[derive(Message, Clone)]
struct Hello(u8);

fn greet(cx: &mut Think) {
    let child = cx.spawn(Marker);
    cx.send(child, Hello(7));
}

fn dump(snapshot: &Snapshot) -> String {
    let mut bytes = Vec::new();
    snapshot.write_json(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn a_snapshot_shows_all_that_it_has() {
    let mut world = World::new();
    world.insert_resource(Score { red: u64::MAX });
    let prey = world.spawn((Health(5), Mood::Calm, NextThink::at(Tick(1), greet), Disabled));
    let hunting = Mood::Hunting { prey: Some(prey), since: Tick(3) };
    world.spawn((hunting, Pair(true, 'é'), NextThink::at(Tick(1), greet)));
    let game = Simulation::builder().think_when_due(greet).on_message(|_: &Hello| {});
    let mut sim = game.world(world).build().unwrap();
    sim.tick().unwrap();

    let expected = json!({
        "tick": 1,
        "timeline": 0,
        "resources": { "Score": { "red": u64::MAX } },
        "held_messages": [{ "to": "2v1", "from": "1v1", "message": "Hello", "value": 7 }],
        "entities": {
            "0v1": {
                "Health": 5,
                "Mood": "Calm",
                "nextthink::Disabled": {},
                "nextthink::NextThink": { "tick": 1, "think": "greet" },
            },
            "1v1": {
                "Mood": { "Hunting": { "prey": "0v1", "since": 3 } },
                "Pair": [true, "é"],
                "nextthink::NextThink": null,
            },
            "2v1": { "Marker": {} },
        },
    });
    assert_eq!(serde_json::from_str::<Value>(&dump(sim.snapshot())).unwrap(), expected);
}

#[test]
fn any_value_is_shown_as_well_as_it_can_be() {
    let mut world = World::new();
    let odd = Odd {
        text: "a\n\"b\"".into(),
        list: vec![0.1, f32::NAN, f32::NEG_INFINITY],
        by_pairs: [((1, 2), 3)].into(),
        only_debug: OnlyDebug,
        mute: Mute,
    };
    let [entity, gone] = [world.spawn(odd), world.spawn(Marker)];
    world.despawn(gone);
    let raw = world.register(&Descriptor::bytes("Raw", Layout::new::<u16>())).unwrap();
    world.insert_bytes(entity, raw, &[1, 2]).unwrap();
    let sim = Simulation::builder().world(world).build().unwrap();

    let expected = r#"{
  "Raw": [1,2],
  "say \"cheese\"": {"text":"a\n\"b\"","list":[0.1,"NaN","-inf"],"by_pairs":"{(1, 2): 3}","only_debug":"OnlyDebug","mute":"<suite::dumps::Mute>"}
}"#;
    assert_eq!(sim.snapshot().entity_to_json(entity).as_deref(), Some(expected));
    assert_eq!(sim.snapshot().entity_to_json(gone), None);
}

#[test]
fn a_failed_write_is_reported() {
    let sim = Simulation::builder().build().unwrap();
    let error = sim.snapshot().write_json(&mut [0; 8][..]).unwrap_err();
    assert_eq!(error.kind(), std::io::ErrorKind::WriteZero);
}

#[test]
fn archetypes_are_listed_by_their_memory() {
    let mut world = World::new();
    world.spawn(Marker);
    world.spawn_batch((0..5000).map(|health| (Marker, Health(health))));
    let [large, small] = &world.archetypes()[..] else { panic!("{:?}", world.archetypes()) };
    assert_eq!(large.components, ["Health", "Marker"]);
    assert_eq!((large.entities, large.chunks, small.entities), (5000, 2, 1));
    assert!((5000 * 12..=8192 * 12).contains(&large.bytes), "{large:?}");
}
