use std::path::PathBuf;

use nextthink::glam::UVec2;
use nextthink::jobs::Inline;
use nextthink::space::Terrain;

use super::*;

#[derive(Message, Clone)]
struct Hit {
    shooter: Entity,
    victim: Entity,
}

fn witness(cx: &mut Think, _: &Shot) {
    cx.emit(Hit { shooter: cx.sender().unwrap(), victim: cx.entity() });
}

/// Checks every step and shot, and that soldiers still walk and die in the second half.
fn fight(soldiers: u32, level: &TileGrid, ticks: u32) {
    let builder = set_up(soldiers, 5, level.clone()).populated();
    let mut sim = builder.on_message(witness).executor(Inline).build().unwrap();
    let (mut steps, mut hits, mut deaths) = (0, 0, 0);
    for tick in 1..=ticks {
        let before = sim.snapshot().clone();
        sim.tick().unwrap();
        let is_late = u32::from(tick > ticks / 2);
        assert_eq!(sim.snapshot().len(), soldiers as usize);
        for (soldier, now) in sim.snapshot().query::<(Entity, &Position)>() {
            assert!(level.is_walkable(now.0), "tick {tick}: a soldier stands at {now:?}");
            match before.get::<Position>(soldier) {
                Some(then) if then == now => {}
                Some(then) => {
                    assert!(level.can_walk(then.0, now.0), "tick {tick}: {then:?} to {now:?}");
                    steps += is_late;
                }
                None => deaths += is_late,
            }
        }
        for &Hit { shooter, victim } in sim.events().map(|event| event.message) {
            let [from, to] = [shooter, victim].map(|it| before.get::<Position>(it).unwrap().0);
            assert!(level.line_of_sight(from, to), "tick {tick}: a shot from {from} to {to}");
            assert_ne!(before.get::<Layer>(shooter), before.get::<Layer>(victim));
            hits += is_late;
        }
    }
    let counts = format!("{soldiers} on {level:?}: {steps} steps, {hits} hits, {deaths} deaths");
    assert!(steps > 0 && hits > deaths && deaths > soldiers / 10, "{counts}");
}

fn level(side: u32, is_open: impl Fn(u32, u32) -> bool) -> TileGrid {
    let terrain = |at| if is_open(at % side, at / side) { Terrain::Open } else { Terrain::Wall };
    TileGrid::new(UVec2::splat(side), Vec::from_iter((0..side * side).map(terrain))).unwrap()
}

#[test]
fn armies_of_any_size_fight_on_made_up_maps() {
    for soldiers in [2, 3, 50, 1000] {
        fight(soldiers, &made_up_map(soldiers, 5), 1200);
    }
}

#[test]
fn a_crowd_fights_on_one_tile() {
    fight(500, &level(1, |_, _| true), 400);
}

#[test]
fn two_soldiers_find_each_other_on_a_wide_plain() {
    fight(2, &level(500, |_, _| true), 1200);
}

#[test]
fn soldiers_find_each_other_in_a_winding_corridor() {
    let corridor = level(9, |x, y| y % 2 == 0 || x == if y % 4 == 1 { 8 } else { 0 });
    fight(2, &corridor, 4000);
}

#[test]
fn armies_start_on_the_largest_stretch_of_ground() {
    let level = level(9, |x, y| x < 2 || (x, y) == (4, 4) || x == 8);
    let sim = set_up(100, 1, level).populated().executor(Inline).build().unwrap();
    assert_eq!(sim.snapshot().query::<&Position>().filter(|at| at.0.x < 2.0).count(), 100);
}

#[test]
fn made_up_maps_follow_the_seed_and_the_count() {
    let map = made_up_map(1000, 1);
    assert_eq!(map, made_up_map(1000, 1));
    assert_ne!(map, made_up_map(1000, 2));
    let side = map.size().x as i32;
    let count = |terrain| {
        (0..side * side).filter(|at| map.terrain([at % side, at / side].into()) == terrain).count()
    };
    assert!((16_000..20_000).contains(&count(Terrain::Open)));
    assert!(count(Terrain::Wall) > 1000 && count(Terrain::Water) > 500);
}

#[test]
#[ignore = "needs Moving AI maps in the folder $NEXTTHINK_MAPS"]
fn armies_fight_on_real_maps() {
    let folder = std::env::var_os("NEXTTHINK_MAPS").filter(|folder| !folder.is_empty());
    let files = std::fs::read_dir(folder.expect("set NEXTTHINK_MAPS to a folder of .map files"));
    let mut maps: Vec<PathBuf> = files.unwrap().map(|file| file.unwrap().path()).collect();
    maps.retain(|path| path.extension().is_some_and(|it| it == "map"));
    assert!(!maps.is_empty(), "NEXTTHINK_MAPS has no .map files");
    for path in maps {
        let level = TileGrid::from_moving_ai(&std::fs::read(path).unwrap()).unwrap();
        for (soldiers, ticks) in [(2, 2000), (1000, 1000), (100_000, 160)] {
            fight(soldiers, &level, ticks);
        }
    }
}
