//! The mode that runs every tick twice.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use nextthink::prelude::*;
use nextthink::{Builder, Fault, OnPanic, TickError};

use crate::restore::lively;
use crate::support::*;

/// Never the same twice.
fn unique() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}

/// False once, and then true.
fn after_first_call() -> impl Fn() -> bool {
    let calls = AtomicU64::new(0);
    move || calls.fetch_add(1, Relaxed) > 0
}

/// The error of the first tick, which must leave the world alone.
fn finding(builder: Builder) -> TickError {
    let mut sim = builder.self_check().build().unwrap();
    let entity = sim.world_mut().spawn((Count(0), Diary::default(), NextThink::NEVER));
    let error = sim.tick().unwrap_err();
    assert_eq!((error.fault, sim.snapshot().tick()), (Fault::SelfCheck, Tick(0)));
    assert_eq!(sim.world().get(entity), Some(&Count(0)));
    error
}

#[test]
fn deterministic_code_passes_and_gets_the_same_results() {
    let mut unchecked =
        lively(inline()).exclusive(|world, _| _ = world.spawn(Tag)).build().unwrap();
    run(&mut unchecked, 3);
    on_every_crew(|builder| {
        let builder = lively(builder).exclusive(|world, _| _ = world.spawn(Tag));
        let mut sim = builder.self_check().build().unwrap();
        run(&mut sim, 3);
        assert_eq!(hash(&sim), hash(&unchecked));
        assert!(sim.events::<Note>().eq(unchecked.events()));
        sim
    });
}

#[test]
fn every_way_of_acting_is_checked() {
    fn wake(_: &Count) {}
    type Act = fn(&mut Think, &mut Count, bool);
    let acts: [Act; 10] = [
        |_, count, _| count.0 = unique() as i64,
        |cx, _, _| cx.send(cx.entity(), Note(unique())),
        |cx, _, _| cx.emit(Note(unique())),
        |cx, _, _| _ = cx.spawn(Count(unique() as i64)),
        |cx, _, _| cx.insert(cx.entity(), Diary(vec![unique()])),
        |cx, _, _| cx.think_in(unique(), wake),
        |cx, _, coin| _ = coin.then(|| cx.spawn(Tag)),
        |cx, _, coin| _ = coin.then(|| cx.despawn()),
        |cx, _, coin| _ = coin.then(|| cx.mark_teleported()),
        |cx, _, coin| {
            if coin { cx.remove::<Tag>(cx.entity()) } else { cx.remove::<Link>(cx.entity()) }
        },
    ];
    for (number, act) in acts.into_iter().enumerate() {
        let coin = after_first_call();
        let think = move |cx: &mut Think, count: &mut Count| act(cx, count, coin());
        let error = finding(inline().think_when_due(wake).think(think).named("fickle"));
        assert_eq!(error.think.as_deref(), Some("fickle"), "act {number}");
    }
}

#[test]
fn all_at_fault_are_named_and_none_that_merely_follow_them() {
    fn fickle(cx: &mut Think, count: &mut Count) {
        count.0 = unique() as i64;
        cx.send(cx.entity(), Note(unique()));
    }
    fn follower(cx: &mut Think, count: &Count) {
        cx.emit(Note(count.0 as u64));
    }
    fn moody(cx: &mut Think, _: With<Diary>) {
        cx.emit(Note(unique()));
    }
    fn onlooker(cx: &mut Think, me: Entity) {
        cx.emit(Note(cx.world().get::<Count>(me).unwrap().0 as u64));
    }
    let builder = inline().think(fickle).think(follower).think(moody).on_message(write_down);
    let text = finding(builder.stage().think(onlooker)).to_string();
    assert_mentions(&text, &["tick 1", "`fickle`", "`moody`", "not deterministic"]);
    assert!(!["follower", "write_down", "onlooker"].iter().any(|it| text.contains(it)), "{text}");
}

#[test]
fn handlers_steps_and_panics_are_checked_too() {
    let tell = |cx: &mut Think| cx.send(cx.entity(), Note(0));
    let handler = |_: &Note, diary: &mut Diary| diary.0.push(unique());
    let step = |world: &mut World, _: &Step| world.insert_resource(Score(unique() as i64));
    let coin = after_first_call();
    for builder in [
        inline().think(tell).on_message(handler),
        inline().think(count_up).exclusive(step),
        inline().on_panic(OnPanic::DespawnOffender).think(move |_: &Count| assert!(!coin())),
    ] {
        assert_eq!(finding(builder.named("fickle")).think.as_deref(), Some("fickle"));
    }
}

#[test]
fn state_without_a_hash_is_named() {
    #[derive(Clone)]
    struct Opaque;
    #[derive(Message, Clone)]
    struct Secret(Opaque);
    let error = finding(inline().think(|cx: &mut Think| cx.emit(Secret(Opaque))));
    assert_mentions(error, &["self-check", "Opaque"]);
}
