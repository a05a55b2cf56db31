//! The edits that the host makes between ticks.

use nextthink::prelude::*;

use super::keepsake::Keepsake;
use super::naive::Model;
use super::script::{Change, Heard, Id, Plan, mix, wake};
use crate::support::*;

pub enum Edit {
    /// The ids of a batch.
    Spawn(Vec<u64>),
    Change(Entity, Change),
    MixOne(Entity, u64),
    MixAll(u64),
    Plan(Plan),
    Input(Entity, u64),
}

impl Edit {
    /// Returns the entities that it spawned.
    pub fn apply(&self, sim: &mut Simulation) -> Vec<Entity> {
        let world = sim.world_mut();
        match *self {
            Self::Spawn(ref ids) => {
                return world.spawn_batch(
                    ids.iter().map(|&id| (Id(id), NextThink::NEVER, Count(0), Heard(0))),
                );
            }
            Self::Change(entity, change) => match change {
                Change::Despawn => _ = world.despawn(entity),
                Change::SetCount(value) => _ = world.insert(entity, Count(value)),
                Change::DropCount => _ = world.remove::<Count>(entity),
                Change::SetDiary(value) => _ = world.insert(entity, Diary(vec![value])),
                Change::DropDiary => _ = world.remove::<Diary>(entity),
                Change::SetKeepsake(value) => _ = world.insert(entity, Keepsake::new(value)),
                Change::DropKeepsake => _ = world.remove::<Keepsake>(entity),
                Change::SetTag(true) => _ = world.insert(entity, Tag),
                Change::SetTag(false) => _ = world.remove::<Tag>(entity),
                Change::Wake(tick) => _ = world.insert(entity, NextThink::at(Tick(tick), wake)),
            },
            Self::MixOne(entity, value) => {
                _ = world.get_mut::<Count>(entity).map(|it| mix(&mut it.0, value))
            }
            Self::MixAll(value) => {
                world.query_mut::<&mut Count>().for_each(|it| mix(&mut it.0, value))
            }
            Self::Plan(ref plan) => world.insert_resource(plan.clone()),
            Self::Input(entity, value) => sim.input_sender().send(entity, Note(value)).unwrap(),
        }
        Vec::new()
    }

    fn mirror(&self, model: &mut Model, spawned: &[Entity]) {
        match *self {
            Self::Spawn(ref ids) => {
                spawned.iter().zip(ids).for_each(|(&it, &id)| model.spawn(it, id))
            }
            Self::Change(entity, change) => model.change(entity, change),
            Self::MixOne(entity, value) => model.mix_into(entity, value),
            Self::MixAll(value) => {
                model.things.values_mut().flat_map(|it| &mut it.count).for_each(|it| mix(it, value))
            }
            Self::Plan(_) => {}
            Self::Input(entity, value) => model.held.push((entity, value)),
        }
    }
}

/// Makes the same random edits to the world and the model, and returns them.
pub fn make_edits(sim: &mut Simulation, model: &mut Model, rng: &mut Rng) -> Vec<Edit> {
    let (now, alive, mut edits) = (model.now, model.things.len(), Vec::new());
    let mut make = |edit: Edit, sim: &mut Simulation, model: &mut Model| {
        edit.mirror(model, &edit.apply(sim));
        edits.push(edit);
    };
    if alive > 16_000 || rng.below(15) == 0 {
        // A run of rows, so that whole chunks empty.
        let doomed: Vec<_> =
            sim.world().query::<Entity>().skip(rng.below(3000)).take(alive / 2).collect();
        doomed.into_iter().for_each(|it| make(Edit::Change(it, Change::Despawn), sim, model));
    }
    let batch = if alive < 6000 { 9000 } else { rng.pick(&[0, 0, 0, 1, 70]) };
    make(Edit::Spawn((0..batch).map(|_| rng.bits()).collect()), sim, model);

    let known: Vec<Entity> = model.known.iter().copied().collect();
    for _ in 0..rng.pick(&[0, 0, 3, 40, 1500]) {
        let entity = rng.pick(&known);
        let edit = match rng.below(3) {
            0 => Edit::MixOne(entity, rng.bits()),
            1 => Edit::Input(entity, rng.bits()),
            _ => Edit::Change(entity, Change::random(rng, now)),
        };
        make(edit, sim, model);
    }
    if rng.below(10) == 0 {
        make(Edit::MixAll(rng.bits()), sim, model);
    }
    let targets = (0..rng.pick(&[5, 3000])).map(|_| rng.pick(&known)).collect();
    let plan = Plan {
        seed: rng.bits(),
        rate: rng.pick(&[0, 1, 5, 20, 100, 1000]),
        kinds: rng.bits(),
        targets,
    };
    make(Edit::Plan(plan), sim, model);
    edits
}
