//! Messages from the host's threads.

use nextthink::InputError;
use nextthink::prelude::*;

use crate::support::*;

#[test]
fn inputs_come_in_order_before_the_thinks() {
    let builder = inline().think(|diary: &mut Diary| diary.0.push(0)).on_message(write_down);
    let mut sim = builder.build().unwrap();
    let entity = sim.world_mut().spawn(Diary::default());
    (1..=3).for_each(|it| sim.input_sender().send(entity, Note(it)).unwrap());
    run(&mut sim, 2);
    assert_eq!(diary(&sim, entity), [1, 2, 3, 0, 0]);
}

#[test]
fn a_full_or_closed_channel_hands_the_input_back() {
    let mut sim = inline().on_message(write_down).input_capacity(2).build().unwrap();
    let (entity, sender) = (sim.world_mut().spawn(Diary::default()), sim.input_sender());
    let sent = [1, 2, 3].map(|it| sender.send(entity, Note(it)));
    assert_eq!(sent, [Ok(()), Ok(()), Err(InputError::Full(Note(3)))]);
    run(&mut sim, 1);
    sender.send(entity, Note(4)).unwrap();
    run(&mut sim, 1);
    assert_eq!(diary(&sim, entity), [1, 2, 4]);
    drop(sim);
    assert_eq!(sender.send(entity, Note(5)), Err(InputError::Closed(Note(5))));
}

#[test]
fn inputs_from_racing_threads_are_neither_lost_nor_reordered() {
    let mut sim = inline().on_message(write_down).input_capacity(64).build().unwrap();
    let players = sim.world_mut().spawn_batch(vec![Diary::default(); 3]);
    let start = |&player: &Entity| {
        let sender = sim.input_sender();
        std::thread::spawn(move || {
            for number in 0..500 {
                while let Err(InputError::Full(_)) = sender.send(player, Note(number)) {
                    std::thread::yield_now();
                }
            }
        })
    };
    let threads: Vec<_> = players.iter().map(start).collect();
    while !threads.iter().all(|it| it.is_finished()) {
        run(&mut sim, 1);
        std::thread::yield_now();
    }
    threads.into_iter().for_each(|it| it.join().unwrap());
    run(&mut sim, 1);
    players.iter().for_each(|&it| assert_eq!(diary(&sim, it), sorted(0..500)));
}
