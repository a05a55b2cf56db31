//! Operations on the whole world, timed for each entity in it.

use nextthink::prelude::*;
use nextthink::save::Recorder;
use nextthink::space::Overlaps;

use crate::scene::{Purse, Scene, game};
use crate::{Operation, time};

fn each<R>(scene: &Scene, work: impl FnOnce(&Snapshot) -> R) -> f64 {
    time(scene.people.len(), || work(scene.sim.snapshot()))
}

fn saved(snapshot: &Snapshot) -> Vec<u8> {
    let mut file = Vec::new();
    snapshot.save(&mut file).expect("it can be saved");
    file
}

pub const OPERATIONS: &[(&str, Operation)] = &[
    ("each entity: query", |it| {
        each(it, |world| world.query::<&Purse>().map(|it| it.0).sum::<u64>())
    }),
    ("each entity: query_mut, with the tick", |it| {
        time(it.people.len(), || {
            it.sim.world_mut().query_mut::<&mut Purse>().for_each(|purse| purse.0 += 1);
            it.tick();
        })
    }),
    ("each entity: spawn_batch and build", |it| {
        let people = it.sim.world().query::<(&Position, &Layer, &Shape)>();
        let people: Vec<_> = people.map(|(&place, &layer, &shape)| (place, layer, shape)).collect();
        each(it, |_| {
            let mut world = World::new();
            world.spawn_batch(people);
            game().world(world).build()
        })
    }),
    ("each entity: overlaps", |it| {
        let mut overlaps = Overlaps::default();
        each(it, |world| overlaps.between(world, Layer(2), Layer(2), it.sim.crew()).len())
    }),
    ("each entity: state_hash", |it| each(it, Snapshot::state_hash)),
    ("each entity: diff, after 100 changes", |it| {
        let before = it.sim.snapshot().clone();
        it.stir();
        each(it, |world| world.diff(&before).expect("they differ"))
    }),
    ("each entity: save", |it| each(it, saved)),
    ("each entity: load", |it| {
        let file = saved(it.sim.snapshot());
        each(it, |_| game().load(&file[..]).expect("it loads"))
    }),
    ("each entity: record a tick of a replay", |it| {
        let mut recorder = Recorder::new(Vec::new(), &it.sim).expect("it can be saved");
        it.tick();
        each(it, |_| recorder.record(&it.sim).expect("it can be hashed"))
    }),
    ("each entity: write_json", |it| each(it, |world| world.write_json(std::io::sink()))),
];
