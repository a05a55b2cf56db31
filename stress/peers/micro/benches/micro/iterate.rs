//! A query over the same entities in one archetype, and in 1,000 small ones.

use divan::Bencher;

use crate::components::{Health, Position, Velocity, body, tag};
use crate::engine::{Bevy, Engine, Hecs, Nextthink};

const ENTITIES: u32 = 20_000;
const ARCHETYPES: [usize; 2] = [1, 1000];

fn spread<E: Engine>(archetypes: usize) -> E {
    let mut engine = E::default();
    let entities = engine.spawn_batch((0..ENTITIES).map(body));
    for (index, entity) in entities.into_iter().enumerate() {
        tag(&mut engine, entity, index % archetypes);
    }
    engine
}

/// Every engine is driven by `fold` or `for_each`, which is its quickest plain loop.
#[divan::bench_group(items_count = ENTITIES)]
mod read {
    use super::*;

    fn total<'a>(healths: impl Iterator<Item = &'a Health>) -> u32 {
        healths.fold(0, |total, health| total.wrapping_add(health.0))
    }

    fn measure(bencher: Bencher, mut total: impl FnMut() -> u32) {
        assert_eq!(total(), (0..ENTITIES).sum());
        bencher.bench_local(total);
    }

    #[divan::bench(args = ARCHETYPES)]
    fn nextthink(bencher: Bencher, archetypes: usize) {
        let Nextthink(world) = spread(archetypes);
        measure(bencher, || total(world.query::<&Health>()));
    }

    #[divan::bench(args = ARCHETYPES)]
    fn hecs(bencher: Bencher, archetypes: usize) {
        let Hecs(mut world) = spread(archetypes);
        measure(bencher, || total(world.query_mut::<&Health>().into_iter()));
    }

    #[divan::bench(args = ARCHETYPES)]
    fn bevy(bencher: Bencher, archetypes: usize) {
        let Bevy(mut world) = spread(archetypes);
        let mut query = world.query::<&Health>();
        measure(bencher, || total(query.iter(&world)));
    }
}

/// No snapshot shares nextthink's world here, so it writes in place like the others.
#[divan::bench_group(items_count = ENTITIES)]
mod write {
    use super::*;

    fn advance(position: &mut Position, velocity: &Velocity) {
        position.0 = std::array::from_fn(|axis| position.0[axis] + velocity.0[axis]);
    }

    #[divan::bench(args = ARCHETYPES)]
    fn nextthink(bencher: Bencher, archetypes: usize) {
        let Nextthink(mut world) = spread(archetypes);
        bencher.bench_local(|| {
            let rows = world.query_mut::<(&mut Position, &Velocity)>();
            rows.for_each(|(position, velocity)| advance(position, velocity));
        });
    }

    #[divan::bench(args = ARCHETYPES)]
    fn hecs(bencher: Bencher, archetypes: usize) {
        let Hecs(mut world) = spread(archetypes);
        bencher.bench_local(|| {
            let rows = world.query_mut::<(&mut Position, &Velocity)>().into_iter();
            rows.for_each(|(position, velocity)| advance(position, velocity));
        });
    }

    #[divan::bench(args = ARCHETYPES)]
    fn bevy(bencher: Bencher, archetypes: usize) {
        let Bevy(mut world) = spread(archetypes);
        let mut query = world.query::<(&mut Position, &Velocity)>();
        bencher.bench_local(|| {
            let rows = query.iter_mut(&mut world);
            rows.for_each(|(mut position, velocity)| advance(&mut position, velocity));
        });
    }
}
