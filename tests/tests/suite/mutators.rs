//! Mutators of thinks and handlers.

use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use nextthink::prelude::*;
use nextthink::{Builder, Culprit, OnPanic};

use crate::support::*;

fn base() -> Module {
    Module::new("base", 1, |game| game.think(count_up).on_message(write_down))
}

/// Writes `mark` before and after the next in line, and appends it to the note as a digit.
fn marker(name: &str, mark: u64) -> Module {
    let mutator = move |cx: &mut Think, note: &Note, next: &mut InnerHandler<Note, &mut Diary>| {
        next.components().0.push(mark);
        next.call(cx, &Note(note.0 * 10 + mark));
        next.components().0.push(mark);
    };
    Module::new(name, 1, move |game| game.mutate_handler("base::write_down", mutator).named("mark"))
}

fn diary_after_a_note(game: Builder) -> Vec<u64> {
    let mut sim = game.build().unwrap();
    let entity = sim.world_mut().spawn(Diary::default());
    sim.input_sender().send(entity, Note(9)).unwrap();
    run(&mut sim, 1);
    diary(&sim, entity).to_vec()
}

#[test]
fn mutators_nest_in_the_order_that_the_manifest_lists() {
    let forwards = || inline().module(marker("a", 1)).module(base()).module(marker("b", 2));
    let backwards = inline().module(base()).module(marker("b", 2)).module(marker("a", 1));
    assert_eq!(diary_after_a_note(forwards()), [1, 2, 912, 2, 1]);
    assert_eq!(diary_after_a_note(backwards), [2, 1, 921, 1, 2]);
    let sim = forwards().build().unwrap();
    assert!(sim.manifest().mutators_of("base::write_down").eq(["a::mark", "b::mark"]));
    assert_eq!(sim.manifest().mutators_of("base::count_up").count(), 0);
}

#[test]
fn another_order_within_a_module_is_a_mismatch() {
    let manifest = |names: [&'static str; 2]| {
        let add = |game: Builder, name| {
            game.mutate_think("base::count_up", |_, _: &mut InnerThink| ()).named(name)
        };
        let pair = Module::new("pair", 1, move |game| names.into_iter().fold(game, add));
        inline().module(base()).module(pair).build().unwrap().manifest().clone()
    };
    let mismatch = manifest(["x", "y"]).compare(&manifest(["y", "x"])).unwrap_err();
    assert_mentions(mismatch, &["mutators of `base::count_up`", r#"["pair::y", "pair::x"] there"#]);
}

#[test]
fn a_mutator_replaces_or_repeats_only_for_the_entities_that_match_it() {
    fn freeze(_: &mut Think, _: &mut InnerThink<With<Tag>>) {}
    fn repeat(cx: &mut Think, next: &mut InnerThink<(&Count, &mut Diary)>) {
        (0..3).for_each(|_| next.call(cx));
        let (count, diary) = next.components();
        diary.0.push(count.0 as u64);
    }
    fn count_all(counts: &mut [Count]) {
        counts.iter_mut().for_each(count_up);
    }
    for game in [inline().think(count_up), inline().think(count_all)] {
        let game = game.named("it").mutate_think("it", freeze).mutate_think("it", repeat);
        let mut sim = game.build().unwrap();
        let world = sim.world_mut();
        let (plain, frozen) =
            (world.spawn(Count(0)), world.spawn((Count(0), Tag, Diary::default())));
        let hasty = world.spawn_batch([0, 10].map(|it| (Count(it), Diary::default())));
        let uncounted = world.spawn(Diary::default());
        run(&mut sim, 2);
        assert_eq!([plain, frozen].map(|it| sim.world().get::<Count>(it).unwrap().0), [2, 0]);
        assert_eq!([hasty[0], hasty[1]].map(|it| diary(&sim, it)), [[3, 6], [13, 16]]);
        assert!(diary(&sim, frozen).is_empty() && diary(&sim, uncounted).is_empty());
    }
}

fn draw(cx: &mut Think, diary: &mut Diary) {
    diary.0.push(cx.random().bits());
}

#[test]
fn the_target_draws_what_it_would_have_and_each_further_call_draws_afresh() {
    let mutated =
        inline().think(draw).mutate_think("draw", |cx, next: &mut InnerThink<&mut Diary>| {
            draw(cx, next.components());
            next.call(cx);
            next.call(cx);
        });
    let mut draws = diary_after_a_note(mutated);
    assert_eq!(draws[1..2], diary_after_a_note(inline().think(draw)));
    draws.sort_unstable();
    draws.dedup();
    assert_eq!(draws.len(), 3);
}

#[test]
fn a_scheduled_think_is_mutated_when_it_is_due() {
    fn ring(cx: &mut Think, diary: &mut Diary) {
        diary.0.push(cx.tick().0);
        cx.think_in(1, ring);
    }
    let clock = Module::new("clock", 1, |game| game.think_when_due(ring));
    let game = inline().module(clock).mutate_think("clock::ring", |cx, next: &mut InnerThink| {
        next.call(cx);
        cx.think_in(3, ring);
    });
    let mut sim = game.build().unwrap();
    let entity = sim.world_mut().spawn((Diary::default(), NextThink::at(Tick(2), ring)));
    run(&mut sim, 9);
    assert_eq!(diary(&sim, entity), [2, 5, 8]);
}

#[test]
fn an_entity_that_has_despawned_itself_handles_nothing_more() {
    let game = inline().on_message(|cx: &mut Think, note: &Note| {
        cx.emit(*note);
        cx.despawn();
    });
    let game =
        game.named("die").mutate_handler("die", |cx, note, next: &mut InnerHandler<Note>| {
            next.call(cx, note);
            next.call(cx, note);
        });
    let mut sim = game.build().unwrap();
    let entity = sim.world_mut().spawn(Tag);
    (1..=2).for_each(|it| sim.input_sender().send(entity, Note(it)).unwrap());
    run(&mut sim, 1);
    assert!(sim.events::<Note>().map(|it| it.0).eq([1]));
    assert_eq!(sim.stats().dead_letters, 1);
}

#[test]
fn a_hook_is_mutated_though_its_entity_is_ending() {
    fn mourn(cx: &mut Think, _: &Despawned, count: &Count) {
        cx.emit(Note(count.0 as u64));
    }
    fn flatter(cx: &mut Think, end: &Despawned, next: &mut InnerHandler<Despawned, &mut Count>) {
        next.components().0 += 1;
        next.call(cx, end);
    }
    let game = inline().think(|cx: &mut Think| cx.despawn()).on_message(mourn);
    let mut sim = game.mutate_handler("mourn", flatter).build().unwrap();
    sim.world_mut().spawn(Count(4));
    run(&mut sim, 1);
    assert!(sim.events::<Note>().map(|it| it.0).eq([5]));
}

#[test]
fn a_wrong_target_is_a_build_error() {
    #[derive(Message, Clone)]
    struct Other;
    fn on_think(_: &mut Think, _: &mut InnerThink) {}
    fn on_other(_: &mut Think, _: &Other, _: &mut InnerHandler<Other>) {}
    fn aliased(_: &mut Think, _: &mut InnerThink<(&mut Count, &Count)>) {}

    let game = || inline().module(base()).exclusive(|_, _| ()).named("step");
    for (game, parts) in [
        (
            game().mutate_think("count_up", on_think),
            ["`on_think` targets `count_up`", "try `base::count_up`"],
        ),
        (game().mutate_think("base::write_down", on_think), ["for a think", "`base::write_down`"]),
        (game().mutate_think("step", on_think), ["for a think", "`step`"]),
        (game().mutate_handler("base::write_down", on_other), ["`on_other`", "handler of `Other`"]),
        (game().mutate_think("base::count_up", aliased), ["`aliased`", "`Count`"]),
    ] {
        assert_mentions(game.build().unwrap_err(), &parts);
    }
}

#[test]
fn a_panic_is_laid_at_the_door_of_the_mutator_or_the_target() {
    fn fragile(count: &Count) {
        assert!(count.0 != 1);
    }
    fn outer(cx: &mut Think, next: &mut InnerThink) {
        next.call(cx);
    }
    fn inner(cx: &mut Think, next: &mut InnerThink<&Count>) {
        next.call(cx);
        assert!(next.components().0 != 3);
    }
    let game =
        inline().think(fragile).mutate_think("fragile", outer).mutate_think("fragile", inner);
    let mut sim = game.on_panic(OnPanic::DespawnOffender).build().unwrap();
    let entities = sim.world_mut().spawn_batch((0..5).map(Count));
    run(&mut sim, 1);
    let blamed: Vec<_> =
        sim.offenders().iter().map(|it| (it.think.as_deref(), it.culprit)).collect();
    let culprit = |index: usize| Some(Culprit::Entity(entities[index]));
    assert_eq!(blamed, [(Some("fragile"), culprit(1)), (Some("inner"), culprit(3))]);
    assert_eq!(sim.world().len(), 3);
}

#[test]
fn the_self_check_sees_what_only_a_mutator_borrows() {
    let calls = AtomicI64::new(0);
    let game = inline().think(|_: &Tag| ()).named("idle").self_check();
    let game = game.mutate_think("idle", move |_, next: &mut InnerThink<&mut Count>| {
        next.components().0 = calls.fetch_add(1, Ordering::Relaxed);
    });
    let mut sim = game.build().unwrap();
    sim.world_mut().spawn((Tag, Count(0)));
    assert_mentions(sim.tick().unwrap_err(), &["`idle`", "not deterministic"]);
}

#[test]
fn mutators_give_the_same_bits_in_every_way() {
    fn gossip(cx: &mut Think, link: &Link, count: &mut Count) {
        // Slow enough to be cut into pieces, were it not mutated.
        if cx.entity().slot() == 5000 {
            std::thread::sleep(Duration::from_millis(1));
        }
        count.0 += i64::from(cx.random().range(0..9));
        cx.send(link.0, Note(count.0 as u64));
    }
    fn breed(cx: &mut Think, next: &mut InnerThink<(&mut Count, &Link)>) {
        if cx.random().chance(0.1) {
            let (count, link) = next.components();
            cx.spawn((Count(std::mem::take(&mut count.0)), *link));
        } else {
            next.call(cx);
        }
    }
    let game = |game: Builder| {
        game.module(base())
            .module(marker("a", 1))
            .think_every(2, gossip)
            .mutate_think("gossip", breed)
    };
    let world = || {
        let mut world = World::new();
        let listeners = world.spawn_batch((0..5000).map(|_| Diary::default()));
        world.spawn_batch(listeners.into_iter().rev().map(|it| (Count(0), Link(it))));
        world
    };
    let sim = in_every_way(game, world, 6);
    assert!(sim.world().len() > 11_000 && sim.world().query::<&Diary>().any(|it| it.0.len() >= 9));
}
