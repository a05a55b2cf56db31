//! Going on from a save is the same as never having stopped.

use std::sync::mpsc;

use nextthink::prelude::*;

use super::bytes_of;
use super::game::{play, rules, start};
use crate::support::*;

fn assert_go_on_alike(original: &mut Simulation, loaded: &mut Simulation, ticks: usize) {
    for _ in 0..ticks {
        let (a, b) = (original.snapshot(), loaded.snapshot());
        assert_eq!(hash(original), hash(loaded), "{:?}", a.diff(b));
        assert_eq!(a.commit_record(), b.commit_record());
        play(original);
        play(loaded);
    }
    assert!(bytes_of(original) == bytes_of(loaded), "equal snapshots gave different saves");
}

#[test]
fn a_loaded_game_goes_on_like_the_original() {
    for seed in seeds(24) {
        let mut rng = Rng(seed);
        let mut original = start(inline(), [0, 1, 30, 400, 5000][seed as usize % 5], seed);
        (0..rng.below(20)).for_each(|_| play(&mut original));
        let save = bytes_of(&original);
        let builder = Simulation::builder().executor(eager_crew(1 + rng.below(3)));
        let mut loaded = rules(builder).load(&save[..]).unwrap();
        assert!(bytes_of(&loaded) == save, "seed {seed}");
        assert_go_on_alike(&mut original, &mut loaded, 10);
    }
}

#[test]
fn gaps_between_chunks_and_unsorted_rows_survive() {
    let rules = || inline().think(|at: &mut Position| at.0.x = (at.0.x * 7.3) % 1000.0);
    let mut world = World::new();
    let passing = world.spawn_batch([Tag; 5000]);
    world.spawn_batch((0..20_000).map(|x| (Position(Vec3::X * x as f32), Layer(1))));
    let mut original = rules().world(world).build().unwrap();
    passing.iter().for_each(|&entity| _ = original.world_mut().despawn(entity));
    run(&mut original, 3);
    assert_eq!(original.snapshot().chunk_count(), 2 + 5);
    let mut loaded = rules().declare::<Tag>().load(&bytes_of(&original)[..]).unwrap();
    for sim in [&mut original, &mut loaded] {
        sim.world_mut().spawn(Tag);
        run(sim, 1);
    }
    assert_go_on_alike(&mut original, &mut loaded, 7);
}

#[test]
fn a_save_can_be_restored_into_a_running_game() {
    let (mut original, mut other) = (start(inline(), 300, 1), start(inline(), 5000, 2));
    (0..9).for_each(|_| [&mut original, &mut other].into_iter().for_each(play));
    let snapshot = other.read_save(&bytes_of(&original)[..]).unwrap();
    other.restore(&snapshot);
    for _ in 0..10 {
        [&mut original, &mut other].into_iter().for_each(play);
        assert_eq!(original.snapshot().diff(other.snapshot()), None);
    }
}

#[test]
fn another_thread_saves_while_ticks_go_on() {
    let mut sim = start(Simulation::builder().executor(eager_crew(2)), 2000, 3);
    let (reader, (sender, saves)) = (sim.reader(), mpsc::channel());
    let saver = std::thread::spawn(move || {
        for _ in 0..6 {
            let mut save = Vec::new();
            reader.latest().save(&mut save).unwrap();
            sender.send(save).unwrap();
        }
    });
    let mut hashes = vec![hash(&sim)];
    while !saver.is_finished() {
        play(&mut sim);
        hashes.push(hash(&sim));
    }
    saver.join().unwrap();
    for save in saves {
        let loaded = rules(inline()).load(&save[..]).unwrap();
        assert_eq!(hash(&loaded), hashes[loaded.snapshot().tick().0 as usize]);
    }
}

#[test]
fn the_log_is_fitted_to_the_loading_program() {
    let mut world = World::new();
    let entity = world.spawn((Count(0), Diary(vec![7])));
    let mut original =
        inline().world(world).think(count_up).log::<Count>().history(6).build().unwrap();
    run(&mut original, 10);
    let load = |builder: nextthink::Builder| {
        let builder = builder.think(count_up).declare::<Diary>();
        let mut sim = builder.load(&bytes_of(&original)[..]).unwrap();
        run(&mut sim, 1);
        sim.snapshot().log().clone()
    };
    let shorter = load(inline().log::<Count>().history(3));
    assert_eq!(shorter.span(), Some(Tick(9)..=Tick(11)));
    assert_eq!(shorter.locate(Tick(9), entity), Some(&Count(9)));

    let wider = load(inline().log::<Diary>().log::<Count>().history(50));
    assert_eq!(wider.span(), Some(Tick(5)..=Tick(11)));
    assert_eq!(wider.locate(Tick(5), entity), Some(&Count(5)));
    let has_diary = |tick| wider.locate::<Diary>(Tick(tick), entity).is_some();
    assert_eq!([9, 10, 11].map(has_diary), [false, true, true]);
    assert_eq!(load(inline()).span(), None);
}
