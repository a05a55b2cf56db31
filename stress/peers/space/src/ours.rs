//! nextthink: the whole tick, with thinks for one entity at a time.

use nextthink::jobs::Pool;
use nextthink::prelude::*;

use crate::contender::Contender;
use crate::scene::{Body, Scene, Tally, Task};

pub fn set_up(scene: &Scene, threads: usize) -> Simulation {
    let (mut world, &Scene { task, radius, .. }) = (World::new(), scene);
    // Handles are given out in order, so an entity's slot is its id.
    let bodies = scene.bodies.iter().zip(&scene.positions);
    let bodies = bodies.map(|(&body, &at)| (body, Position(at), Layer(0), Tally::default()));
    match task {
        Task::Ray => world.spawn_batch(bodies.zip(scene.shapes.iter().copied())),
        _ => world.spawn_batch(bodies),
    };

    let ask = move |cx: &mut Think, body: &Body, &Position(at): &Position, tally: &mut Tally| {
        if !body.asks(cx.tick().0) {
            return;
        }
        let (world, add) = (cx.world(), |entity: Entity| tally.add(entity.slot()));
        match task {
            Task::Radius => {
                world.find(at, radius).on(Layer(0)).unsorted().map(|it| it.entity).for_each(add)
            }
            Task::Nearest => {
                let nearest =
                    world.find(body.probe(at, radius), f32::INFINITY).on(Layer(0)).nearest();
                nearest.map(|it| it.entity).into_iter().for_each(add);
            }
            Task::Neighbour => {
                let nearest =
                    world.find(at, f32::INFINITY).on(Layer(0)).except(cx.entity()).nearest();
                nearest.map(|it| it.entity).into_iter().for_each(add);
            }
            Task::Ray => {
                let hit = world.trace(at, at + body.ray(radius)).except(cx.entity()).first();
                hit.into_iter().for_each(|it| tally.add_hit(it.fraction));
            }
        }
    };
    let step = move |cx: &mut Think, body: &Body, position: &mut Position| {
        if body.is_moving {
            position.0 += body.step(radius, cx.tick().0);
        }
    };
    let builder = Simulation::builder().world(world).think(ask).think(step);
    builder
        .executor(Pool::new(threads).expect("threads start"))
        .build()
        .expect("the set-up is sound")
}

impl Contender for Simulation {
    fn tick(&mut self, _: u64) {
        Simulation::tick(self).expect("no think panics");
    }

    fn tally(&self) -> Tally {
        self.snapshot().query::<&Tally>().copied().fold(Tally::default(), Tally::merge)
    }
}
