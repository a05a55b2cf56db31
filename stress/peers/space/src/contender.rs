//! What is timed, and the loop around another library's index.

use nextthink::prelude::Vec3;
use rayon::prelude::*;

use crate::scene::{Body, Scene, Tally};

/// Fewer are not worth sharing out.
const LEAST_PER_JOB: usize = 2048;

pub trait Contender: Send {
    /// Runs the queries, moves the entities, and brings the index up to date.
    fn tick(&mut self, tick: u64);
    fn tally(&self) -> Tally;
}

pub trait Index: Send + Sync {
    fn new(scene: &Scene) -> Self;
    fn ask(&self, scene: &Scene, body: &Body, at: Vec3, tally: &mut Tally);
    /// `before` has where each entity was, by id.
    fn update(&mut self, scene: &Scene, movers: &[u32], before: &[Vec3]);
}

pub struct Peer<I> {
    scene: Scene,
    index: I,
    movers: Vec<u32>,
    before: Vec<Vec3>,
    tally: Tally,
}

impl<I: Index + 'static> Peer<I> {
    pub fn boxed(scene: &Scene) -> Box<dyn Contender> {
        let movers = scene.bodies.iter().filter(|it| it.is_moving).map(|it| it.id).collect();
        let (index, before, tally) = (I::new(scene), scene.positions.clone(), Tally::default());
        Box::new(Self { scene: scene.clone(), index, movers, before, tally })
    }
}

impl<I: Index> Contender for Peer<I> {
    fn tick(&mut self, tick: u64) {
        let Self { scene, index, movers, before, tally } = self;
        let bodies = scene.bodies.par_iter().zip(&scene.positions).with_min_len(LEAST_PER_JOB);
        let tallies = bodies.filter(|(body, _)| body.asks(tick)).fold(
            Tally::default,
            |mut tally, (body, &at)| {
                index.ask(scene, body, at, &mut tally);
                tally
            },
        );
        *tally = tally.merge(tallies.reduce(Tally::default, Tally::merge));

        let Scene { bodies, positions, radius, .. } = scene;
        let all =
            bodies.par_iter().zip(positions).zip(&mut *before).with_min_len(8 * LEAST_PER_JOB);
        all.filter(|((body, _), _)| body.is_moving).for_each(|((body, position), before)| {
            (*before, *position) = (*position, *position + body.step(*radius, tick));
        });
        index.update(scene, movers, before);
    }

    fn tally(&self) -> Tally {
        self.tally
    }
}
