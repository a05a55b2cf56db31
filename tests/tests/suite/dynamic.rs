//! Components, messages and thinks that are defined at run time, beside typed ones.

use std::alloc::Layout;

use nextthink::dynamic::*;
use nextthink::prelude::*;
use nextthink::save::{Recorder, Replay};
use nextthink::{Builder, Culprit, Input, InputError, OnPanic};

use crate::support::*;

fn number(name: &str) -> ComponentType {
    ComponentType::new(name, Layout::new::<u32>().into())
}

fn gift() -> MessageType {
    MessageType::new("gift", Layout::new::<u32>().into())
}

fn only(component: &ComponentType, term: Term) -> Terms {
    Terms::new([(component, term)]).unwrap()
}

fn gold_of(sim: &Simulation, entity: Entity) -> Option<u32> {
    let bytes = sim.world().get_dynamic(entity, &number("gold"))?;
    Some(u32::from_ne_bytes(bytes.try_into().unwrap()))
}

fn spawn_gold(sim: &mut Simulation, amounts: impl IntoIterator<Item = u32>) -> Vec<Entity> {
    let bytes: Vec<u8> = amounts.into_iter().flat_map(u32::to_ne_bytes).collect();
    let values = [(&number("gold"), &*bytes)];
    sim.world_mut().spawn_dynamic(bytes.len() / 4, &values).unwrap().to_vec()
}

/// What one entity does in one tick, in both forms of the game.
fn act(cx: &mut Think, gold: &mut u32) -> u64 {
    let mut random = cx.random();
    *gold = gold.wrapping_add(random.bits() as u32);
    random.bits() % 16
}

fn pocket(gold: &mut u32, amount: u32) {
    *gold = gold.wrapping_mul(3).wrapping_add(amount);
}

fn dynamic_game(builder: Builder) -> Builder {
    let (gold, mark, kind) = (number("gold"), number("mark"), gift());
    let terms = only(&gold, Term::Write);
    let think = move |cx: &mut Batch, columns: &mut [Column]| {
        for (index, own) in columns[0].write::<u32>().iter_mut().enumerate() {
            let (first, cx) = (cx.entities()[0], &mut cx.at(index));
            match (act(cx, own), &own.to_ne_bytes()) {
                (0, _) => cx.despawn(),
                (1, bytes) => {
                    let child = cx.spawn_dynamic(&[(&gold, bytes)])?;
                    cx.send_dynamic(child, &kind, bytes)?;
                }
                (2, bytes) => cx.insert_dynamic(cx.entity(), &mark, bytes)?,
                (3, _) => cx.remove_dynamic(cx.entity(), &mark),
                (4, bytes) => cx.send_dynamic(first, &kind, bytes)?,
                (5, bytes) => cx.emit_dynamic(&kind, bytes)?,
                (6, _) => cx.think_in(2, "halve"),
                _ => {}
            }
        }
        Ok(())
    };
    builder
        .think_dynamic("act", When::ALWAYS, terms.clone(), think)
        .think_dynamic("halve", When::Due, terms.clone(), |_, columns| {
            columns[0].write::<u32>().iter_mut().for_each(|gold| *gold /= 2);
            Ok(())
        })
        .on_dynamic("pocket", &gift(), terms, |_, amount, columns| {
            pocket(&mut columns[0].write()[0], u32::from_ne_bytes(amount.try_into().unwrap()));
            Ok(())
        })
}

fn play(builder: Builder) -> Simulation {
    let mut sim = dynamic_game(builder).build().unwrap();
    spawn_gold(&mut sim, 0..9000);
    run(&mut sim, 8);
    sim
}

#[derive(Component, Clone, Copy)]
struct Gold(u32);
#[derive(Component, Clone, Copy)]
struct Mark(u32);
#[derive(Message, Clone, Copy)]
struct Gift(u32);

#[test]
fn a_run_time_game_does_what_its_typed_twin_does() {
    let think = |cx: &mut Batch, golds: &mut [Gold]| {
        for (index, own) in golds.iter_mut().enumerate() {
            let (first, cx) = (cx.entities()[0], &mut cx.at(index));
            match act(cx, &mut own.0) {
                0 => cx.despawn(),
                1 => {
                    let child = cx.spawn(*own);
                    cx.send(child, Gift(own.0));
                }
                2 => cx.insert(cx.entity(), Mark(own.0)),
                3 => cx.remove::<Mark>(cx.entity()),
                4 => cx.send(first, Gift(own.0)),
                5 => cx.emit(Gift(own.0)),
                6 => cx.think_in(2, "halve"),
                _ => {}
            }
        }
    };
    let game = inline().think(think).named("act");
    let game = game.think_when_due(|gold: &mut Gold| gold.0 /= 2).named("halve");
    let game = game.on_message(|gift: &Gift, gold: &mut Gold| pocket(&mut gold.0, gift.0));
    let mut typed = game.build().unwrap();
    typed.world_mut().spawn_batch((0..9000).map(Gold));
    run(&mut typed, 8);

    let dynamic = play(inline());
    assert_eq!(dynamic.world().len(), typed.world().len());
    for (entity, gold, mark) in typed.world().query::<(Entity, &Gold, Option<&Mark>)>() {
        assert_eq!(gold_of(&dynamic, entity), Some(gold.0));
        let bytes = mark.map(|mark| mark.0.to_ne_bytes());
        assert_eq!(
            dynamic.world().get_dynamic(entity, &number("mark")),
            bytes.as_ref().map(|it| &it[..])
        );
    }
    let events: Vec<_> = typed.events::<Gift>().map(|gift| gift.0.to_ne_bytes()).collect();
    assert!(events.len() > 100 && dynamic.events_dynamic(&gift()).eq(&events));
}

#[test]
fn results_are_the_same_on_every_crew_and_under_the_self_check() {
    on_every_crew(play);
    assert_eq!(hash(&play(inline().self_check())), hash(&play(inline())));
}

#[test]
fn saves_and_rollbacks_are_exact() {
    assert_resumes(&mut play(inline().rollback(4)), 4, dynamic_game);
}

#[test]
fn replays_keep_run_time_inputs() {
    let mut sim = play(inline());
    let mut file = Vec::new();
    let mut recorder = Recorder::new(&mut file, &sim).unwrap();
    for amount in 0..3u32 {
        let target = sim.world().query::<Entity>().next().unwrap();
        let input = Input::new_dynamic(target, &gift(), &amount.to_ne_bytes()).unwrap();
        sim.input_sender().send_input(input).unwrap();
        sim.tick().unwrap();
        recorder.record(&sim).unwrap();
    }
    recorder.finish().unwrap();
    let (mut replay, mut again) =
        (Replay::open(&*file).unwrap(), dynamic_game(inline()).build().unwrap());
    while replay.step(&mut again).unwrap() {}
    assert_eq!(hash(&again), hash(&sim));
}

#[test]
fn a_full_channel_hands_the_input_back() {
    let mut sim = inline().input_capacity(1).build().unwrap();
    let target = sim.world_mut().spawn(());
    let send = |byte| {
        sim.input_sender().send_input(Input::new_dynamic(target, &gift(), &[byte; 4]).unwrap())
    };
    send(1).unwrap();
    let Err(InputError::Full(input)) = send(2) else { panic!("it has room for one") };
    assert_eq!(input.message_dynamic(&gift()), Some(&[2; 4][..]));
}

#[test]
fn rust_components_are_shared_with_typed_thinks_and_hooks() {
    let position = ComponentType::of::<Position>();
    let terms = only(&position, Term::Write);
    let game = inline().think_dynamic("rise", When::ALWAYS, terms, move |cx, columns| {
        columns[0].write::<Position>()[0].0.z += 1.0;
        let entity = cx.entities()[0];
        cx.at(0).remove_dynamic(entity, &position);
        Ok(())
    });
    let game = game.think(|position: &Position, count: &mut Count| count.0 += position.0.z as i64);
    let game = game.on_message(|_: &Removed<Position>, count: &mut Count| count.0 *= 10);
    let mut sim = game.build().unwrap();
    let entity = sim.world_mut().spawn((Position(Vec3::Z), Count(0)));
    run(&mut sim, 2);
    assert_eq!(sim.world().get::<Position>(entity), None);
    assert_eq!(sim.world().get::<Count>(entity).map(|count| count.0), Some(20));
}

#[test]
fn a_failure_names_its_entity_which_can_be_despawned() {
    let game = || {
        let terms = only(&number("gold"), Term::Write);
        inline().think_dynamic("tax", When::ALWAYS, terms, |_, columns| {
            for (index, gold) in columns[0].write::<u32>().iter_mut().enumerate() {
                let broke = || Failure { index: Some(index), reason: "broke".into() };
                *gold = gold.checked_sub(1).ok_or_else(broke)?;
            }
            Ok(())
        })
    };
    let mut sim = game().build().unwrap();
    let entities = spawn_gold(&mut sim, [5, 0, 7]);
    let error = sim.tick().unwrap_err();
    assert_eq!((error.think.as_deref(), &*error.message), (Some("tax"), "broke"));
    assert_eq!(error.culprit, Some(Culprit::Entity(entities[1])));
    assert_eq!(gold_of(&sim, entities[0]), Some(5));

    let mut sim = game().on_panic(OnPanic::DespawnOffender).build().unwrap();
    let entities = spawn_gold(&mut sim, [5, 0, 7]);
    sim.tick().unwrap();
    assert!(entities.iter().map(|&it| gold_of(&sim, it)).eq([Some(4), None, Some(6)]));
}

#[test]
fn types_with_one_name_must_agree() {
    let (mut world, wide) = (World::new(), ComponentType::new("gold", Layout::new::<u64>().into()));
    let entity = world.spawn_dynamic(1, &[(&number("gold"), &[1; 4])]).unwrap()[0];
    assert_eq!(world.get_dynamic(entity, &wide), None);
    assert!(!world.remove_dynamic(entity, &wide));
    assert_mentions(world.insert_dynamic(entity, &wide, &[0; 8]).unwrap_err(), &["named `gold`"]);
    assert_mentions(world.spawn_dynamic(1, &[(&wide, &[0; 8])]).unwrap_err(), &["named `gold`"]);
    assert_eq!(world.len(), 1);

    let other = MessageType::new("gift", Layout::new::<u64>().into());
    let game =
        dynamic_game(inline())
            .on_dynamic("other", &other, only(&wide, Term::With), |_, _, _| Ok(()));
    assert_mentions(game.build().unwrap_err(), &["named `gift`"]);
}
