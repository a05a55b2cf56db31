use nextthink::jobs::Inline;
use nextthink::space::{Contents, Impact, Level};

use super::*;

#[derive(Message, Clone)]
struct Wound {
    shooter: Entity,
    victim: Entity,
}

fn witness(cx: &mut Think, _: &Shot) {
    cx.emit(Wound { shooter: cx.sender().unwrap(), victim: cx.entity() });
}

/// Checks where everyone stands, and that soldiers still walk and both sides die in the second half.
fn fight(soldiers: u32, level: &QuakeLevel, ticks: u32) -> Simulation {
    let builder = set_up(soldiers, 5, level.clone()).unwrap().populated();
    let mut sim = builder.on_message(witness).executor(Inline).build().unwrap();
    let (mut steps, mut deaths) = (0, [0, 0]);
    for tick in 1..=ticks {
        let before = sim.snapshot().clone();
        sim.tick().unwrap();
        let is_late = u32::from(tick > ticks / 2);
        assert_eq!(sim.snapshot().len(), soldiers as usize);
        for (soldier, team, &Position(now)) in sim.snapshot().query::<(Entity, &Layer, &Position)>()
        {
            let floor = level.trace(now, now - Vec3::Z, &BODY);
            assert!(
                matches!(floor, Some(Impact::Enters { .. })),
                "tick {tick}: {floor:?} at {now}"
            );
            assert_ne!(level.contents_at(now), Contents::Solid, "tick {tick}: at {now}");
            match before.get::<Position>(soldier) {
                Some(then) => steps += is_late * u32::from(then.0 != now),
                None => deaths[usize::from(team.0)] += is_late,
            }
        }
        for &Wound { shooter, victim } in sim.events().map(|event| event.message) {
            assert_ne!(before.get::<Layer>(shooter), before.get::<Layer>(victim));
        }
    }
    let counts = format!("{soldiers} in {level:?}: {steps} steps, {deaths:?} deaths");
    assert!(steps > soldiers * ticks / 4, "{counts}");
    assert!(deaths[0].min(deaths[1]) >= soldiers / 20 && deaths != [0, 0], "{counts}");
    sim
}

fn yard_with(entities: &str) -> QuakeLevel {
    QuakeLevel::from_bytes(&yard::yard(entities)).unwrap()
}

#[test]
fn armies_of_any_size_fight_in_a_yard_and_climb_its_stair() {
    fight(2, &yard_with(yard::SPAWN), 2000);
    let sim = fight(300, &yard_with(yard::SPAWN), 400);
    let heights = Vec::from_iter(sim.snapshot().query::<&Position>().map(|at| at.0.z.round()));
    assert!(heights.contains(&24.0) && heights.contains(&40.0));
}

#[test]
fn the_floor_is_found_without_a_usable_spawn_point() {
    for entities in ["", &yard::SPAWN.replace("-300", "0")] {
        fight(20, &yard_with(entities), 600);
    }
}

#[test]
fn a_wall_stops_shots_but_not_their_sound() {
    let mut sim = set_up(2, 1, yard_with(yard::SPAWN)).unwrap().populated().build().unwrap();
    let soldiers = Vec::from_iter(sim.snapshot().query::<Entity>());
    let [shooter, hidden] = soldiers[..] else { panic!("{soldiers:?}") };
    let world = sim.world_mut();
    world
        .insert(
            shooter,
            (Position(Vec3::new(-100.0, 0.0, 24.0)), Target(Some(hidden)), Cooldown(0)),
        )
        .unwrap();
    world.insert(hidden, (Position(Vec3::new(100.0, 0.0, 24.0)), Facing(Vec2::X))).unwrap();
    sim.tick().unwrap();
    assert_eq!(sim.snapshot().get::<Health>(hidden).unwrap().0, 100);
    assert_eq!(sim.snapshot().get::<Facing>(hidden).unwrap().0, Vec2::NEG_X);
}

#[test]
#[ignore = "needs Quake maps in the folder $NEXTTHINK_MAPS"]
fn armies_fight_in_real_levels() {
    let folder = std::env::var_os("NEXTTHINK_MAPS").expect("set NEXTTHINK_MAPS");
    let files = std::fs::read_dir(folder).unwrap().map(|file| file.unwrap().path());
    let maps = Vec::from_iter(files.filter(|path| path.extension().is_some_and(|it| it == "bsp")));
    assert!(!maps.is_empty(), "NEXTTHINK_MAPS has no .bsp files");
    for path in maps {
        let level = QuakeLevel::from_bytes(&std::fs::read(path).unwrap()).unwrap();
        for (soldiers, ticks) in [(2, 4000), (32, 2000), (1000, 400)] {
            fight(soldiers, &level, ticks);
        }
    }
}
