//! Crowds that keep moving: on any threads, through saves and rollbacks, and over a bad carrier.

use nextthink::jobs::{Crew, Pool, StoppedClock};
use nextthink::worlds::Packet;

use super::*;

fn wander(cx: &mut Think, me: Entity, _: With<Tag>, _: &Count) {
    let bits = cx.random().bits();
    if bits % 16 < 2 {
        cx.insert(me, Transfer { to: [WEST, EAST][bits as usize % 2] });
    }
}

fn game(builder: Builder) -> Builder {
    rules(builder).think(wander).rollback(3)
}

/// Wanderers numbered from 0, each with a child that is linked to it.
fn populate(worlds: &mut Worlds, count: i64) {
    let world = worlds[WEST].world_mut();
    for owner in world.spawn_batch((0..count).map(|n| (Count(n), Tag, Diary::default()))) {
        let child = world.spawn(Link(owner));
        world.attach(child, owner).unwrap();
    }
}

#[track_caller]
fn assert_all_there(sims: [&Simulation; 2], count: i64) {
    let numbers = sims.iter().flat_map(|sim| {
        let (world, all) = (sim.world(), sim.world().query::<(Entity, &Link)>());
        all.map(|(child, link)| {
            assert_eq!(world.parent(child), Some(link.0));
            world.get::<Count>(link.0).unwrap().0
        })
    });
    assert_eq!(sorted(numbers), (0..count).collect::<Vec<_>>());
    assert!(sims.iter().all(|sim| !sim.world().is_empty()));
    assert_eq!(sims.map(|sim| sim.world().len()).iter().sum::<usize>(), 2 * count as usize);
}

fn reloaded(worlds: &Worlds) -> Worlds {
    let mut loaded = process([]);
    for (id, sim) in worlds.iter() {
        let mut save = Vec::new();
        sim.snapshot().save(&mut save).unwrap();
        loaded.add(id, game(inline()).load(&save[..]).unwrap()).unwrap();
    }
    loaded
}

fn hashes(worlds: &Worlds) -> Vec<u64> {
    worlds.iter().map(|(_, sim)| hash(sim)).collect()
}

#[test]
fn transfers_survive_threads_saves_and_rollbacks() {
    let play = |workers| {
        let pool = Pool::new(workers).unwrap();
        let crew = || Crew::new(pool.clone()).with_clock(StoppedClock);
        let mut worlds = Worlds::new(crew());
        for id in [WEST, EAST] {
            let builder = Simulation::builder().executor(crew()).first_tick(Tick(id.0 * 9));
            worlds.add(id, game(builder).build().unwrap()).unwrap();
        }
        populate(&mut worlds, 4500);
        advance(&mut worlds, 3);
        assert!(worlds[WEST].world().query::<&Transfer>().count() > 0);
        let mut loaded = reloaded(&worlds);
        [&mut worlds, &mut loaded].into_iter().for_each(|it| advance(it, 2));
        assert_eq!(hashes(&worlds), hashes(&loaded));
        worlds.rollback(3).unwrap();
        advance(&mut worlds, 3);
        assert_eq!(hashes(&worlds), hashes(&loaded));
        assert_all_there([&worlds[WEST], &worlds[EAST]], 4500);
        hashes(&worlds)
    };
    let expected = play(1);
    [2, 3, 8, 32].into_iter().for_each(|workers| assert_eq!(play(workers), expected));
}

#[test]
fn entities_in_transit_survive_threads_saves_and_rollbacks() {
    on_every_crew(|builder| {
        let mut west = process([(WEST, game(builder))]);
        populate(&mut west, 300);
        advance(&mut west, 6);
        let (mut loaded, packets) = (reloaded(&west), west.take_packets());
        [&mut west, &mut loaded].into_iter().for_each(|it| advance(it, 2));
        west.rollback(3).unwrap();
        advance(&mut west, 3);
        assert_eq!(hashes(&west), hashes(&loaded));
        assert!(!packets.is_empty() && loaded.take_packets().starts_with(&packets));
        west.remove(WEST).unwrap()
    });
}

#[test]
fn nobody_is_lost_or_repeated_by_a_bad_carrier_or_rollbacks() {
    fn rest(world: &mut World) {
        let wanderers: Vec<_> =
            world.query::<(Entity, &Tag, Option<&Disabled>)>().map(|it| it.0).collect();
        wanderers.into_iter().for_each(|it| _ = world.remove::<Tag>(it));
    }
    for seed in seeds(10) {
        let mut sides = [WEST, EAST].map(|id| process([(id, game(inline()).seed(seed))]));
        let (mut rng, mut wire) = (Rng(seed), Vec::<Packet>::new());
        populate(&mut sides[0], 30);
        advance(&mut sides[0], 4);
        for round in 0..140 {
            let is_stormy = round < 100;
            for (side, id) in sides.iter_mut().zip([WEST, EAST]) {
                match rng.below(8) {
                    _ if !is_stormy => rest(side[id].world_mut()),
                    0 => _ = side.rollback(rng.below(3) as u64),
                    _ => {}
                }
                if round % 4 == 0 {
                    side.resend();
                }
                advance(side, 1);
                wire.extend(side.take_packets());
            }
            for packet in std::mem::take(&mut wire) {
                let [arrives, lingers] = [0, 0].map(|_| rng.below(3) > 0);
                if arrives || !is_stormy {
                    sides[usize::from(packet.to == EAST)].receive(&packet.bytes).unwrap();
                }
                if lingers && is_stormy {
                    wire.insert(rng.below(wire.len() + 1), packet);
                }
            }
        }
        assert_all_there([&sides[0][WEST], &sides[1][EAST]], 30);
    }
}
