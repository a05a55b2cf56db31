//! What a host does between ticks. Edits are the first since a tick, so they pay for any copying.

use nextthink::prelude::*;

use crate::scene::{PICKS, Pay, Person, Purse, Scene, Sick, Tax};
use crate::{Operation, time};

/// Times `edit` for some people, who are then replaced. The first ticks make the buffers.
fn edit<R>(scene: &mut Scene, edit: impl Fn(&mut World, Entity) -> R) -> f64 {
    loop {
        let (people, world) = (scene.pick(), scene.sim.world_mut());
        let cost = time(PICKS, || people.iter().for_each(|&it| drop(edit(world, it))));
        scene.replace(&people);
        scene.tick();
        if scene.sim.snapshot().tick() > Tick(100) {
            return cost;
        }
    }
}

fn tick_after(scene: &mut Scene, prepare: impl FnOnce(&mut Simulation, Entity)) -> f64 {
    let person = scene.pick()[PICKS / 2];
    prepare(&mut scene.sim, person);
    time(1, || scene.tick())
}

pub const OPERATIONS: &[(&str, Operation)] = &[
    ("edit: spawn", |it| edit(it, |world, _| Person::spawn(world, Position(Vec3::X)))),
    ("edit: despawn", |it| edit(it, World::despawn)),
    ("edit: insert", |it| edit(it, |world, person| world.insert(person, Sick(1.0)))),
    ("edit: remove", |it| edit(it, World::remove::<Purse>)),
    ("edit: get_mut", |it| {
        edit(it, |world, person| world.get_mut(person).map(|Purse(it)| *it += 1))
    }),
    ("edit: attach", |it| {
        edit(it, |world, person| {
            let child = world.spawn(Sick(0.0));
            world.attach(child, person)
        })
    }),
    ("edit: resource_mut", |it| edit(it, |world, _| world.resource_mut().map(|Tax(it)| *it += 1))),
    ("input: send", |it| {
        let (people, sender) = (it.pick(), it.sim.input_sender());
        let cost = time(PICKS, || people.iter().all(|&to| sender.send(to, Pay(1)).is_ok()));
        it.tick();
        cost
    }),
    ("tick: idle", |it| tick_after(it, |_, _| {})),
    ("tick: with one input", |it| {
        tick_after(it, |sim, to| sim.input_sender().send(to, Pay(1)).expect("there is room"))
    }),
    ("tick: after one value is edited", |it| {
        tick_after(it, |sim, person| _ = sim.world_mut().get_mut(person).map(|Purse(it)| *it += 1))
    }),
    ("tick: after one entity is moved", |it| {
        tick_after(it, |sim, person| {
            _ = sim.world_mut().get_mut(person).map(|Position(it)| it.x += 0.1)
        })
    }),
    ("tick: after one spawn", |it| {
        tick_after(it, |sim, _| _ = Person::spawn(sim.world_mut(), Position(Vec3::X)))
    }),
    ("tick: after 100 moves and inputs, with those", |it| time(1, || it.stir())),
    ("stats", |it| time(1, || it.sim.stats())),
    ("archetypes", |it| time(1, || it.sim.world().archetypes())),
    ("rollback by 2 ticks", |it| {
        (0..2).for_each(|_| it.stir());
        let tick = Tick(it.sim.snapshot().tick().0 - 2);
        let cost = time(1, || it.sim.rollback(tick).expect("it is kept"));
        (0..2).for_each(|_| it.tick());
        cost
    }),
    ("restore, with the next tick", |it| {
        let before = it.sim.snapshot().clone();
        it.stir();
        time(1, || (it.sim.restore(&before), it.tick()))
    }),
];
