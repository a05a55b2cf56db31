//! Losses at the worst moments.

use std::time::Duration;

use nextthink::log::NetworkId;

use crate::rig::*;

fn with_unit() -> (Rig, Entity) {
    let mut rig = Rig::new(1);
    let entity = rig.world().spawn((at(0.0), Unit::default()));
    rig.run(3);
    (rig, entity)
}

fn unit(rig: &mut Rig, entity: Entity) -> &mut Unit {
    rig.world().get_mut(entity).unwrap()
}

fn held(rig: &Rig, entity: Entity) -> Unit {
    rig.players[0].view().get(entity).unwrap()
}

#[test]
fn a_lost_update_is_not_hidden_by_a_later_one_for_another_field() {
    let (mut rig, entity) = with_unit();
    unit(&mut rig, entity).health = 7;
    rig.lose_a_tick();
    unit(&mut rig, entity).score = -3;
    rig.run(1);
    assert_eq!(held(&rig, entity), Unit { health: 7, score: -3, ..Unit::default() });
}

#[test]
fn a_value_that_changes_back_before_it_is_acknowledged_is_sent_again() {
    let (mut rig, entity) = with_unit();
    rig.players[0].up.loss = 1.0;
    for health in [7, 0] {
        unit(&mut rig, entity).health = health;
        rig.run(1);
        assert_eq!(held(&rig, entity).health, health);
    }
}

#[test]
fn the_last_update_before_rest_arrives_and_then_nothing_is_sent() {
    let (mut rig, entity) = with_unit();
    rig.world().insert(entity, Position(Vec3::Y)).unwrap();
    (0..5).for_each(|_| rig.lose_a_tick());
    rig.run(40);
    let view = rig.players[0].view();
    assert_eq!([view.get(entity), view.sample(entity)], [Some(Position(Vec3::Y)); 2]);
    assert_eq!(view.updated_at(entity), Some(Tick(view.tick().0 - 39)));
}

#[test]
fn a_reference_is_unresolved_until_its_own_target_is_there() {
    let (mut rig, entity) = with_unit();
    let foe = rig.world().spawn((at(99.0), Unit { score: 1, ..Unit::default() }));
    unit(&mut rig, entity).foe = Some(foe);
    let score_of_foe = |rig: &mut Rig| {
        rig.run(2);
        rig.players[0].view().get::<Unit>(held(rig, entity).foe.unwrap()).map(|it| it.score)
    };
    assert_eq!(score_of_foe(&mut rig), None);
    rig.world().insert(foe, at(9.0)).unwrap();
    assert_eq!(score_of_foe(&mut rig), Some(1));
    rig.world().despawn(foe);
    let heir = rig.world().spawn((at(9.0), Unit::default()));
    assert_eq!((score_of_foe(&mut rig), heir.slot()), (None, foe.slot()));
}

#[test]
fn a_component_removed_out_of_view_is_gone_on_return_even_if_the_leave_was_lost() {
    let (mut rig, entity) = with_unit();
    rig.world().insert(entity, at(99.0)).unwrap();
    rig.lose_a_tick();
    rig.world().remove::<Unit>(entity);
    rig.lose_a_tick();
    rig.world().insert(entity, at(1.0)).unwrap();
    rig.run(2);
    let view = rig.players[0].view();
    assert_eq!((view.get::<Unit>(entity), view.get(entity)), (None, Some(Position(Vec3::X))));
}

#[test]
fn a_lost_teleport_is_not_blended() {
    for is_teleport in [false, true] {
        let (mut rig, entity) = with_unit();
        let before = rig.sim.snapshot().tick();
        rig.world().insert(entity, at(40.0)).unwrap();
        if is_teleport {
            rig.world().mark_teleported(entity);
        }
        rig.lose_a_tick();
        rig.run(1);
        let series = rig.players[0].view().series::<Position>();
        let halfway = series.sample(NetworkId(entity.to_bits()), (before + 1).and(0.0)).unwrap();
        assert_eq!(halfway.0.x, if is_teleport { 0.0 } else { 20.0 });
    }
}

#[test]
fn an_idle_entity_outlasts_packet_numbers_and_ticks_of_16_and_32_bits() {
    let builder = inline().first_tick(Tick((1 << 32) - 30_000));
    let mut rig = Rig::with(builder, Settings::default(), 1);
    let near = rig.world().spawn((at(0.0), Unit::default()));
    let global = rig.world().spawn((Audience::Everyone, Unit::default()));
    rig.players[0].spoil(0.1);
    rig.run(66_000);
    assert!(rig.players[0].sent.len() > 1 << 16);
    for entity in [near, global] {
        unit(&mut rig, entity).score = 5;
        rig.run(30);
        assert_eq!(held(&rig, entity).score, 5);
    }
    assert_eq!(rig.players[0].notices.len(), 2);
}

#[test]
fn a_baseline_that_is_too_old_brings_a_full_state() {
    let (mut rig, entity) = with_unit();
    rig.world().insert(entity, Scroll("old".repeat(100))).unwrap();
    rig.run(4);
    rig.players[0].up.loss = 1.0;
    unit(&mut rig, entity).health = 1;
    let sizes = [250, 10].map(|ticks| {
        rig.run(ticks);
        rig.players[0].sent.last().unwrap().len()
    });
    assert!(sizes[0] < 40 && sizes[1] > 300, "{sizes:?}");
    assert_eq!(held(&rig, entity).health, 1);
}

#[test]
fn values_of_any_size_around_a_packet_arrive() {
    let (mut rig, entity) = with_unit();
    rig.players[0].spoil(0.3);
    for len in (1_000..1_210).step_by(3).chain([1_170, 1_200, 5_000, 300_000]) {
        let scroll =
            Scroll((0..len).map(|it| char::from(b'a' + ((it + len) % 26) as u8)).collect());
        rig.world().insert(entity, scroll.clone()).unwrap();
        let has_arrived = (0..1_000).any(|_| {
            rig.run(1);
            rig.players[0].view().get(entity).as_ref() == Some(&scroll)
        });
        assert!(has_arrived, "{len} bytes");
    }
    rig.world().insert(entity, Scroll("x".repeat(2 << 20))).unwrap();
    assert_mentions(rig.tick().unwrap_err(), &["Scroll.0", "2097152 bytes"]);
}

#[test]
fn changes_and_queues_arrive_once_and_in_order_to_the_last() {
    let speak = |cx: &mut Think, voice: &mut Voice| {
        let tick = cx.tick();
        voice.mood = tick.0 as u32 / 2;
        if tick.0.is_multiple_of(3) {
            [0, 1].into_iter().for_each(|it| voice.words.push(tick, tick.0 as u32 + it));
        }
        voice.steps.push(tick, tick.0 as u32);
    };
    let settings = Settings { send_every: 3, ..Settings::default() };
    let mut rig = Rig::with(inline().think(speak), settings, 1);
    rig.run(30 - rig.sim.snapshot().tick().0);
    let [speaker, _] = [0.0, 99.0].map(|x| rig.world().spawn((at(x), Voice::default())));
    rig.players[0].spoil(0.3);
    rig.run(200);
    rig.world().despawn(speaker);
    rig.run(200);

    let (mut moods, mut words, mut steps) = (Vec::new(), Vec::new(), Vec::new());
    for notice in &rig.players[0].notices {
        match notice {
            Notice::Changed { value, .. } => moods.push(value.component::<Voice>().unwrap().mood),
            Notice::Queued { tick, value, .. } => {
                let voice = value.component::<Voice>().unwrap();
                words.extend_from_slice(voice.words.items(*tick));
                steps.extend_from_slice(voice.steps.items(*tick));
                assert_eq!(value.component::<Unit>(), None);
            }
            _ => {}
        }
    }
    assert_eq!(moods, (16..=115).collect::<Vec<_>>());
    assert_eq!(words, (33..=229).filter(|it| it % 3 < 2).collect::<Vec<_>>());
    let steps = sorted(steps);
    assert!((100..190).contains(&steps.len()) && steps.is_sorted_by(|a, b| a < b), "{steps:?}");
}

#[test]
fn the_clock_runs_smoothly_and_further_behind_when_there_is_jitter() {
    let walk = |cx: &mut Think, at: &mut Position| at.0.x = cx.tick().0 as f32;
    let mut rig =
        Rig::with(inline().think(walk), Settings { send_every: 3, ..Settings::default() }, 2);
    let walker = rig.world().spawn((Position(Vec3::ZERO), Audience::Everyone));
    rig.players[1].down.jitter = Duration::from_millis(120);
    rig.run(200);
    let drawn =
        |rig: &Rig| [0, 1].map(|it| rig.players[it].view().sample::<Position>(walker).unwrap().0.x);
    let mut stutters = [0; 2];
    for _ in 0..500 {
        let before = drawn(&rig);
        rig.run(1);
        for (player, (after, before)) in drawn(&rig).into_iter().zip(before).enumerate() {
            assert!(after >= before);
            stutters[player] += usize::from(!(0.85..1.15).contains(&(after - before)));
        }
    }
    let [calm, jittery] = [0, 1].map(|it| rig.players[it].view().delay().as_millis());
    assert!(calm < 90 && jittery > 150 && jittery < 400, "{calm} and {jittery} ms");
    assert!(stutters[0] == 0 && stutters[1] < 10, "{stutters:?}");
}
