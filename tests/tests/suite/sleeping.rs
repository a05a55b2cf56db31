//! Chunks with nothing due are passed over, yet every alarm rings on time, whoever set it.

use std::collections::BTreeMap;

use nextthink::prelude::*;

use crate::support::*;

#[derive(Message, Clone)]
struct Rang(Entity, bool);

/// Sets the receiver's own alarm.
#[derive(Message, Clone)]
struct Snooze(u64);

/// Alarms for others to set in this tick: the entity, the deadline, and whether it is the late one.
#[derive(Resource, Clone, Default)]
struct Orders {
    by_command: Vec<(Entity, u64, bool)>,
    by_step: Vec<(Entity, u64, bool)>,
    by_message: Vec<(Entity, u64)>,
}

fn early(cx: &mut Think, me: Entity) {
    cx.emit(Rang(me, false));
}

fn late(cx: &mut Think, me: Entity) {
    cx.emit(Rang(me, true));
}

fn alarm(tick: u64, is_late: bool) -> NextThink {
    if is_late { NextThink::at(Tick(tick), late) } else { NextThink::at(Tick(tick), early) }
}

fn give_orders(cx: &mut Think, _: With<Tag>) {
    let orders = cx.resource::<Orders>();
    orders.by_command.iter().for_each(|&(it, tick, late)| cx.insert(it, alarm(tick, late)));
    orders.by_message.iter().for_each(|&(it, delay)| cx.send(it, Snooze(delay)));
}

fn step(world: &mut World, step: &Step) {
    for &(entity, tick, late) in &step.before.resource::<Orders>().unwrap().by_step {
        world.insert(entity, alarm(tick, late)).unwrap();
    }
}

#[test]
fn no_alarm_is_missed() {
    for seed in seeds(6) {
        let builder = Simulation::builder().executor(eager_crew(1 + seed as usize % 3));
        let builder = builder.think_when_due(early).think(give_orders).exclusive(step);
        let snooze = |cx: &mut Think, delay: &Snooze| cx.think_in(delay.0, early);
        let mut sim = builder.think_when_due(late).on_message(snooze).build().unwrap();
        sim.world_mut().spawn(Tag);
        sim.world_mut().insert_resource(Orders::default());

        let (rng, mut all, mut alarms) = (&mut Rng(seed), Vec::new(), BTreeMap::new());
        let (mut has_orders, mut rung) = (false, 0);
        for now in 1..600 {
            // What is set within the tick takes effect after the early think.
            let (mut orders, mut set_within) = (Orders::default(), None);
            let (tick, is_late) = (now + rng.pick(&[0, 1, 2, 9, 40]), rng.below(2) == 0);
            let delay = (tick - now).max(1);
            let target = (!all.is_empty()).then(|| rng.pick(&all));
            match (rng.below(16), target) {
                (0, _) | (_, None) => {
                    // Most are alone in their chunk, so that despawns free chunk ids for others.
                    let entity = sim.world_mut().spawn(alarm(tick, is_late));
                    set_apart(sim.world_mut(), entity, rng.below(32));
                    all.push(entity);
                    alarms.insert(entity, (tick, is_late));
                }
                (1, Some(entity)) if all.len() > 6 => {
                    sim.world_mut().despawn(entity);
                    all.retain(|&it| it != entity);
                    alarms.remove(&entity);
                }
                (2, Some(entity)) => {
                    sim.world_mut().insert(entity, alarm(tick, is_late)).unwrap();
                    alarms.insert(entity, (tick, is_late));
                }
                (3, Some(entity)) => set_apart(sim.world_mut(), entity, rng.below(32)),
                (4, Some(entity)) => {
                    sim.input_sender().send(entity, Snooze(delay)).unwrap();
                    alarms.insert(entity, (now + delay, false));
                }
                (5, Some(entity)) => {
                    orders.by_command.push((entity, tick, is_late));
                    set_within = Some((entity, (tick, is_late)));
                }
                (6, Some(entity)) => {
                    orders.by_step.push((entity, tick, is_late));
                    set_within = Some((entity, (tick, is_late)));
                }
                (7, Some(entity)) => {
                    orders.by_message.push((entity, delay));
                    set_within = Some((entity, (now + delay, false)));
                }
                _ => {}
            }
            if std::mem::replace(&mut has_orders, set_within.is_some()) || has_orders {
                sim.world_mut().insert_resource(orders);
            }
            run(&mut sim, 1);

            let mut expected = Vec::new();
            for stage in [false, true] {
                let due = alarms.extract_if(.., |_, &mut (tick, it)| tick <= now && it == stage);
                expected.extend(due.map(|(entity, _)| (entity, stage)));
                alarms.extend(set_within.take());
            }
            rung += expected.len();
            let rang = sim.events::<Rang>().map(|it| (it.0, it.1));
            assert_eq!(sorted(rang), sorted(expected), "seed {seed}, tick {now}");
        }
        assert!(rung > 50);
    }
}

#[test]
fn sleeping_chunks_get_no_job() {
    let mut sim = inline().think_when_due(early).build().unwrap();
    for number in 0..8 {
        let entity = sim.world_mut().spawn(alarm(100, false));
        set_apart(sim.world_mut(), entity, number);
    }
    run(&mut sim, 99);
    assert!(sim.stats().batches.is_empty());
    run(&mut sim, 1);
    assert_eq!(sim.events::<Rang>().count(), 8);
}
