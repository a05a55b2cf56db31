//! Stages and exclusive steps.

use nextthink::prelude::*;

use crate::support::*;

#[test]
fn a_later_stage_sees_what_an_earlier_one_did() {
    fn build(cx: &mut Think, _: With<Tag>) {
        cx.spawn((Count(0), Position(Vec3::X), Layer(0)));
    }

    fn survey(cx: &mut Think, diary: &mut Diary) {
        diary.0.push(cx.world().find(Vec3::ZERO, 2.0).count() as u64);
    }

    on_every_crew(|builder| {
        let builder = builder.think(build).think(survey).stage().think(survey).think(count_up);
        let mut sim = builder.build().unwrap();
        let entity = sim.world_mut().spawn((Tag, Diary::default()));
        run(&mut sim, 2);
        assert_eq!(diary(&sim, entity), [0, 1, 1, 2]);
        assert_eq!(sorted(sim.snapshot().query::<&Count>().map(|it| it.0)), [1, 2]);
        assert_eq!(sim.snapshot().commit_record().spawned.len(), 1);
        sim
    });
}

#[test]
fn an_exclusive_step_runs_between_its_neighbours() {
    fn double(world: &mut World, step: &Step) {
        world.query_mut::<(Entity, &mut Count)>().par_for_each(step.crew, |(entity, count)| {
            assert_eq!(step.before.get(entity), Some(&*count));
            count.0 *= 2;
        });
        world.insert_resource(Score(step.tick.0 as i64));
    }

    on_every_crew(|builder| {
        let add_score =
            |cx: &mut Think, count: &mut Count| count.0 += 100 * cx.resource::<Score>().0;
        let mut sim = builder.think(count_up).exclusive(double).think(add_score).build().unwrap();
        sim.world_mut().spawn_batch(vec![Count(0); 9000]);
        run(&mut sim, 2);
        assert!(sim.snapshot().query::<&Count>().all(|it| it.0 == (102 + 1) * 2 + 200));
        sim
    });
}

#[test]
fn inputs_are_handled_once_and_before_a_leading_exclusive_step() {
    let step =
        |world: &mut World, _: &Step| world.query_mut::<&mut Diary>().for_each(|it| it.0.push(0));
    let mut sim = inline().exclusive(step).think(count_up).on_message(write_down).build().unwrap();
    let entity = sim.world_mut().spawn(Diary::default());
    sim.input_sender().send(entity, Note(7)).unwrap();
    run(&mut sim, 1);
    assert_eq!(diary(&sim, entity), [7, 0]);
}
