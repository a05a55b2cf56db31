//! Random edits over bad links. Each client must end with just what the rules give it.

use std::collections::HashMap;

use nextthink::jobs::Crew;

use crate::rig::*;

const AUDIENCES: [Audience; 7] = [
    Audience::Nobody,
    Audience::Everyone,
    Audience::Owner,
    Audience::Team,
    Audience::Radius,
    Audience::Radius,
    Audience::Sight,
];

fn edit(rig: &mut Rig, rng: &mut Rng, entities: &mut Vec<Entity>) {
    let (tick, world) = (rig.sim.snapshot().tick() + 1, rig.sim.world_mut());
    let spot =
        Position(Vec3::new((rng.signed() * 80.0).round(), (rng.signed() * 30.0).round(), 0.0));
    entities.retain(|&it| world.contains(it));
    if entities.len() < 60 {
        return entities.push(world.spawn((spot, Layer(0), rng.pick(&AUDIENCES), Unit::default())));
    }
    let (entity, other, number) = (rng.pick(entities), rng.pick(entities), rng.below(11));
    match rng.below(24) {
        0 => _ = world.despawn(entity),
        1 => _ = world.insert(entity, rng.pick(&AUDIENCES)),
        2 => _ = world.insert(entity, Owner(ClientId(number as u64 % 4))),
        3 => _ = world.insert(entity, Team(number as u32 % 3)),
        4 => _ = world.remove::<Unit>(entity),
        5 | 6 => _ = world.insert(entity, Unit::default()),
        7 => _ = world.insert(entity, Scroll("scroll".repeat(number * number * 4))),
        8 => _ = world.remove::<Scroll>(entity),
        9 if number < 4 => _ = world.insert(entity, Disabled),
        9 | 10 => _ = world.remove::<Disabled>(entity),
        11 => _ = world.insert(entity, Voice { mood: tick.0 as u32, ..Voice::default() }),
        12..17 => _ = world.insert(entity, spot),
        _ => {
            let Some(unit) = world.get_mut::<Unit>(entity) else { return };
            match rng.below(5) {
                0 => unit.health = number as u8,
                1 => unit.score = rng.bits() as i32 >> (3 * number),
                2 => unit.foe = Some(other),
                3 => unit.orders = "go".repeat(number),
                _ => (unit.ammo, unit.secret) = (number as u16, 1),
            }
        }
    }
}

#[track_caller]
fn assert_settled(rig: &Rig, player: &Player, team: Team, case: &str) {
    let (world, view) = (rig.sim.snapshot(), player.view());
    assert_eq!(player.client.state(), &ClientState::Connected, "{case}");
    assert_eq!(sorted(view.entities()), sorted(rig.server.visible(player.id, WORLD)), "{case}");
    assert!(view.entities().all(|it| world.contains(it) && world.get::<Disabled>(it).is_none()));
    for (entity, audience, position) in world.query::<(Entity, &Audience, &Position)>() {
        let is_owner = world.get(entity) == Some(&Owner(player.id));
        let (is_ally, distance) = (world.get(entity) == Some(&team), position.0.length());
        let is_meant = match audience {
            Audience::Nobody => false,
            Audience::Everyone => true,
            Audience::Owner => is_owner,
            Audience::Team => is_ally,
            _ if distance > RADIUS && distance <= RADIUS * 1.1 => view.contains(entity),
            _ => distance <= RADIUS,
        };
        assert_eq!(view.contains(entity), is_meant, "{entity}, {case}");
        if is_meant {
            let unit = world.get::<Unit>(entity).map(|unit| Unit {
                orders: if is_owner || is_ally { unit.orders.clone() } else { String::new() },
                ammo: if is_owner { unit.ammo } else { 0 },
                secret: 0,
                ..*unit
            });
            assert_eq!(view.get(entity), unit, "{entity}, {case}");
            assert_eq!(view.get::<Scroll>(entity).as_ref(), world.get(entity), "{case}");
            assert_eq!(view.get::<Voice>(entity).as_ref(), world.get(entity), "{case}");
            assert_eq!([view.get(entity), view.sample(entity)], [Some(*position); 2], "{case}");
        }
    }

    let mut is_in_view = HashMap::new();
    for notice in &player.notices {
        let (entity, enters) = match *notice {
            Notice::Entered { entity, .. } => (entity, true),
            Notice::Left { entity, .. } => (entity, false),
            Notice::Destroyed { entity, .. } => (entity, world.contains(entity)),
            _ => continue,
        };
        assert_eq!(
            is_in_view.insert(entity, enters).unwrap_or(false),
            !enters,
            "{notice:?}, {case}"
        );
    }
    assert!(is_in_view.iter().all(|(&entity, &is_in)| view.contains(entity) == is_in));
}

fn play(seed: u64, crew: Crew) {
    let mut rng = Rng(seed);
    let (send_every, budget) = (rng.pick(&[1, 3]), rng.pick(&[600, 3_000, 16_000]));
    let settings = Settings { send_every, budget, ..Settings::default() };
    let mut rig = Rig::with(inline().executor(crew).seed(seed), settings, 2);
    let (mut entities, mut teams) = (Vec::new(), [Team(0), Team(1), Team(0)]);
    for tick in 0..300 {
        if tick == 100 {
            rig.join(rig.protocol.clone());
        }
        if tick % 50 == 0 {
            teams[1] = Team(rng.below(3) as u32);
            for (player, team) in rig.players.iter_mut().zip(teams) {
                player.spoil(rng.pick(&[0.0, 0.1, 0.3]));
                rig.server.set_team(player.id, Some(team)).unwrap();
            }
        }
        (0..rng.below(12)).for_each(|_| edit(&mut rig, &mut rng, &mut entities));
        rig.run(1);
    }
    rig.run(if budget < 1_000 { 2_500 } else { 400 });
    for (player, team) in rig.players.iter().zip(teams) {
        assert_settled(&rig, player, team, &format!("seed {seed}, {}", player.id));
    }
}

#[test]
fn clients_end_equal_to_their_views() {
    for seed in seeds(24) {
        play(seed, if seed % 2 == 0 { nextthink::jobs::Inline.into() } else { eager_crew(3) });
    }
}

#[test]
fn rows_that_move_between_chunks_keep_their_changes() {
    let stir = |cx: &mut Think, at: &mut Position, unit: &mut Unit| {
        let mut random = cx.random();
        match random.range(0..40) {
            _ if cx.tick() > Tick(60) => {}
            0 => {
                cx.despawn();
                cx.spawn((*at, Layer(0), Audience::Radius, Unit::default()));
            }
            1..4 => {
                at.0 =
                    Vec3::new(random.range(-200..200) as f32, random.range(-200..200) as f32, 0.0)
            }
            4..9 => unit.score += 1,
            _ => {}
        }
    };
    let mut rig = Rig::with(inline().executor(eager_crew(2)).think(stir), Settings::default(), 1);
    rig.world().spawn_batch((0..20_000).map(|it| (at((it % 400 - 200) as f32), Unit::default())));
    rig.players[0].spoil(0.2);
    rig.run(160);
    assert!(rig.players[0].view().len() > 500);
    assert_settled(&rig, &rig.players[0], Team(0), "20,000 entities");
}

#[test]
fn a_rollback_on_the_server_is_just_another_change() {
    let mut rig = Rig::with(inline().rollback(20), Settings::default(), 1);
    let (mut rng, mut entities) = (Rng(1), Vec::new());
    for tick in 0..100 {
        (0..8).for_each(|_| edit(&mut rig, &mut rng, &mut entities));
        rig.run(1);
        if tick % 30 == 29 {
            rig.sim.rollback(Tick(rig.sim.snapshot().tick().0 - 10)).unwrap();
        }
    }
    rig.run(60);
    // A handle that was born after the rollback's tick can come back, so its notices do not pair up.
    rig.players[0].notices.clear();
    assert_settled(&rig, &rig.players[0], Team(9), "rollbacks");
}
