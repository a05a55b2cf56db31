//! World timers fire on their ticks, and are state like any other.

use nextthink::prelude::*;
use nextthink::{Builder, Timer};

use crate::support::*;

#[derive(Message, Clone)]
enum Wave {
    Small,
    Of(u64),
}

fn announce(cx: &mut Think, wave: &Wave) {
    cx.emit(Note(cx.tick().0));
    if let &Wave::Of(delay) = wave {
        let diarist = cx.spawn(Diary::default());
        cx.spawn(Timer::at(cx.tick() + delay, Note(delay)).every(4).to(diarist));
    }
}

fn rules(builder: Builder) -> Builder {
    builder.timer::<Wave>().timer::<Note>().on_message(announce).on_message(write_down).rollback(8)
}

fn firings(sim: &mut Simulation, ticks: u64) -> Vec<u64> {
    let mut tick = |_| {
        sim.tick().unwrap();
        sim.events::<Note>().map(|note| note.0).collect::<Vec<_>>()
    };
    (0..ticks).flat_map(&mut tick).collect()
}

#[test]
fn timers_fire_once_or_until_they_are_cancelled() {
    let mut sim = rules(inline()).build().unwrap();
    let once = sim.world_mut().spawn(Timer::at(Tick(2), Wave::Small));
    let repeating = sim.world_mut().spawn(Timer::at(Tick(3), Wave::Small).every(5));
    assert_eq!(firings(&mut sim, 2), [2]);
    assert!(!sim.world().contains(once));
    assert_eq!(firings(&mut sim, 15), [3, 8, 13]);
    sim.world_mut().despawn(repeating);
    sim.world_mut().spawn(Timer::at(Tick(0), Wave::Small));
    assert_eq!(firings(&mut sim, 15), [18]);
    assert!(sim.world().is_empty());
}

#[test]
fn a_timer_ends_with_its_target() {
    let mut sim = rules(inline()).build().unwrap();
    let target = sim.world_mut().spawn(Diary::default());
    sim.world_mut().spawn(Timer::at(Tick(1), Note(9)).every(0).to(target));
    run(&mut sim, 3);
    assert_eq!(diary(&sim, target), [9, 9, 9]);
    sim.world_mut().despawn(target);
    run(&mut sim, 1);
    assert!(sim.world().is_empty() && sim.stats().dead_letters == 0);
}

#[test]
fn timers_survive_threads_saves_and_rollbacks() {
    on_every_crew(|builder| {
        let mut sim = rules(builder).build().unwrap();
        let timers = (0..5000).map(|n| Timer::at(Tick(n % 9), Wave::Of(n % 5)).every(7));
        sim.world_mut().spawn_batch(timers);
        run(&mut sim, 5);
        let mut save = Vec::new();
        sim.snapshot().save(&mut save).unwrap();
        let mut loaded = rules(inline()).load(&save[..]).unwrap();
        assert_eq!(firings(&mut loaded, 6), firings(&mut sim, 6));
        sim.rollback(Tick(4)).unwrap();
        run(&mut sim, 7);
        assert_eq!(hash(&sim), hash(&loaded));
        assert!(sim.world().query::<&Diary>().any(|diary| diary.0.len() > 1));
        sim
    });
}
