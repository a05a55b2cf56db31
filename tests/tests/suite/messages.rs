//! Messages between entities, and events for the host.

use nextthink::prelude::*;

use crate::support::*;

#[derive(Message, Clone)]
struct Grab;

#[test]
fn one_item_has_one_winner() {
    fn give(cx: &mut Think, _: &Grab, worth: &Count) {
        cx.reply(Note(worth.0 as u64));
        cx.despawn();
    }

    on_every_crew(|builder| {
        let builder = builder.think(|cx: &mut Think, item: &Link| cx.send(item.0, Grab));
        let mut sim = builder.on_message(give).on_message(write_down).build().unwrap();
        let world = sim.world_mut();
        let items = world.spawn_batch((0..10).map(Count));
        for number in 0..160 {
            let player = world.spawn((Link(items[number % 10]), Diary::default()));
            set_apart(world, player, number % 32);
        }
        run(&mut sim, 2);
        let won = sim.snapshot().query::<&Diary>().flat_map(|it| it.0.clone());
        assert_eq!(sorted(won), sorted(0..10));
        sim
    });
}

#[test]
fn messages_and_events_come_in_sender_order() {
    fn speak(cx: &mut Think, me: Entity, hearer: &Link) {
        cx.send(hearer.0, Note(me.to_bits()));
        cx.send(hearer.0, Grab);
        cx.emit(Note(me.to_bits()));
    }

    on_every_crew(|builder| {
        let grabbed = |_: &Grab, diary: &mut Diary| diary.0.push(0);
        let mut sim =
            builder.think(speak).on_message(grabbed).on_message(write_down).build().unwrap();
        let hearer = sim.world_mut().spawn(Diary::default());
        sim.world_mut().spawn_batch(vec![Link(hearer); 9000]);
        run(&mut sim, 1);
        let speakers: Vec<_> =
            sim.snapshot().query::<(Entity, &Link)>().map(|it| it.0.to_bits()).collect();
        assert!(diary(&sim, hearer).iter().copied().eq(speakers.iter().flat_map(|&it| [it, 0])));
        assert!(sim.events::<Note>().map(|it| it.0).eq(speakers));
        assert_eq!(sim.events::<Grab>().count(), 0);
        sim
    });
}

#[test]
fn every_handler_sees_a_message_before_any_sees_the_next() {
    let echo = |note: &Note, diary: &mut Diary| diary.0.push(note.0 + 100);
    let mut sim = inline().on_message(write_down).on_message(echo).build().unwrap();
    let entity = sim.world_mut().spawn(Diary::default());
    (1..=2).for_each(|it| sim.input_sender().send(entity, Note(it)).unwrap());
    run(&mut sim, 1);
    assert_eq!((diary(&sim, entity), sim.stats().messages), (&[1, 101, 2, 102][..], 2));
}

#[test]
fn a_message_to_a_newborn_arrives_next_tick() {
    fn greet(cx: &mut Think, _: With<Tag>) {
        let child = cx.spawn(Diary::default());
        cx.send(child, Note(1));
        cx.send(child, Note(2));
        cx.despawn();
    }

    let mut sim = inline().think(greet).on_message(write_down).build().unwrap();
    sim.world_mut().spawn(Tag);
    run(&mut sim, 1);
    let child = sim.snapshot().query::<Entity>().next().unwrap();
    assert_eq!((diary(&sim, child), sim.stats().dead_letters), (&[][..], 0));
    sim.input_sender().send(child, Note(3)).unwrap();
    run(&mut sim, 2);
    assert_eq!(diary(&sim, child), [1, 2, 3]);
}

#[test]
fn undeliverable_messages_are_counted() {
    let builder = inline().think(|cx: &mut Think, to: &Link| {
        cx.send(to.0, Note(1));
        cx.send(to.0, Grab);
        cx.reply(Note(2));
    });
    let mut sim = builder.on_message(write_down).build().unwrap();
    let world = sim.world_mut();
    let (deaf, dead) = (world.spawn(Tag), world.spawn(Diary::default()));
    world.despawn(dead);
    let heir = world.spawn(Diary::default());
    world.spawn_batch([Link(deaf), Link(dead)]);
    run(&mut sim, 1);
    assert_eq!((sim.stats().messages, sim.stats().dead_letters), (0, 6));
    assert_eq!((heir.slot(), diary(&sim, heir)), (dead.slot(), &[][..]));
}

#[test]
fn an_endless_exchange_gets_eight_rounds_a_tick() {
    fn serve(cx: &mut Think, other: &Link) {
        if cx.tick() == Tick(1) {
            cx.send(other.0, Note(0));
        }
    }

    fn hit_back(cx: &mut Think, rally: &Note) {
        cx.emit(*rally);
        cx.reply(Note(rally.0 + 1));
    }

    let mut sim = inline().think(serve).on_message(hit_back).build().unwrap();
    let other = sim.world_mut().spawn(());
    sim.world_mut().spawn(Link(other));
    // Held messages are handled before the thinks, which adds a round to later ticks.
    for hits in [0..8, 8..17, 17..26] {
        run(&mut sim, 1);
        assert_eq!(sim.events::<Note>().map(|it| it.0).collect::<Vec<_>>(), sorted(hits));
    }
}
