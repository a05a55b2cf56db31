//! Runaway loops end in a clear error, and leave the world as it was.

use std::alloc::Layout;

use nextthink::prelude::*;
use nextthink::{Builder, Descriptor, Limits, OnPanic};

use crate::support::*;

fn limited(builder: Builder) -> Builder {
    builder.limits(Limits { entities: 20_000, messages_per_tick: 9000, commands_per_tick: 30_000 })
}

#[test]
fn a_loop_that_never_ends_is_stopped_under_either_policy() {
    type Action = fn(&mut Think);
    let actions: [(Action, &str); 6] = [
        (|cx| _ = cx.spawn(Count(0)), "commands_per_tick"),
        (|cx| cx.insert(cx.entity(), Count(0)), "commands_per_tick"),
        (|cx| cx.remove::<Count>(cx.entity()), "commands_per_tick"),
        (|cx| cx.mark_teleported(), "commands_per_tick"),
        (|cx| cx.send(cx.entity(), Note(0)), "messages_per_tick"),
        (|cx| cx.emit(Note(0)), "messages_per_tick"),
    ];
    for (action, limit) in actions {
        for policy in [OnPanic::FailTick, OnPanic::DespawnOffender] {
            let think = move |cx: &mut Think, _: &Tag| (0..u64::MAX).for_each(|_| action(cx));
            let builder = limited(inline()).on_panic(policy).think(think).named("spin");
            let mut sim = builder.build().unwrap();
            sim.world_mut().spawn(Tag);
            assert_mentions(sim.tick().unwrap_err(), &["`spin`", limit]);
            assert_eq!(sim.world().len(), 1);
        }
    }
}

#[test]
fn the_message_limit_is_exact_on_any_crew() {
    on_every_crew(|builder| {
        let think = |cx: &mut Think, _: &Tag| cx.emit(Note(0));
        let mut sim = limited(builder).think(think).build().unwrap();
        sim.world_mut().spawn_batch((0..9000).map(|_| Tag));
        run(&mut sim, 3);
        sim.world_mut().spawn(Tag);
        assert_mentions(sim.tick().unwrap_err(), &["more than 9000 messages"]);
        sim
    });
}

#[test]
fn messages_that_multiply_hit_the_limit() {
    fn echo(cx: &mut Think, note: &Note, _: &Tag) {
        (0..2).for_each(|_| cx.send(cx.entity(), *note));
    }
    let mut sim = limited(inline()).on_message(echo).build().unwrap();
    let entity = sim.world_mut().spawn(Tag);
    sim.input_sender().send(entity, Note(0)).unwrap();
    run(&mut sim, 1);
    assert_mentions(sim.tick().unwrap_err(), &["tick 2", "messages_per_tick"]);
}

#[test]
fn entities_that_multiply_hit_the_limit() {
    let mut sim =
        limited(inline()).think(|cx: &mut Think, _: &Tag| _ = cx.spawn(Tag)).build().unwrap();
    sim.world_mut().spawn(Tag);
    run(&mut sim, 14);
    assert_mentions(sim.tick().unwrap_err(), &["32768 entities", "Limits::entities"]);
    assert_eq!(sim.world().len(), 16_384);
}

#[test]
fn component_types_run_out_with_an_error() {
    let mut world = World::new();
    let mut register =
        |n: u32| world.register(&Descriptor::bytes(format!("c{n}"), Layout::new::<u8>()));
    assert!((0..16_384).all(|n| register(n).is_ok()));
    assert_mentions(register(16_384).unwrap_err(), &["`c16384`", "at most 16384"]);
    assert!(register(7).is_ok());
}
