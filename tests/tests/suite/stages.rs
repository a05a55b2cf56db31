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

#[test]
fn an_exclusive_step_sends_for_the_next_tick_and_emits_at_once() {
    fn collide(world: &mut World, step: &Step) {
        let [newborn, gone] = [(); 2].map(|()| world.spawn(Diary::default()));
        world.despawn(gone);
        [(newborn, 1), (gone, 2), (newborn, 3)]
            .into_iter()
            .for_each(|(to, it)| step.send(to, Note(it)));
        step.emit(Note(step.tick.0));
    }

    let game = |builder: Builder| builder.exclusive(collide).think(count_up).on_message(write_down);
    on_every_crew(|builder| {
        let mut sim = game(builder).rollback(2).self_check().build().unwrap();
        run(&mut sim, 2);
        let diaries = sorted(sim.snapshot().query::<&Diary>().map(|it| it.0.clone()));
        assert_eq!(diaries, [vec![], vec![1, 3]]);
        assert_eq!(Vec::from_iter(sim.events::<Note>().map(|it| it.0)), [2]);
        assert_eq!((sim.stats().messages, sim.stats().dead_letters), (2, 1));
        assert_resumes(&mut sim, 2, game);
        sim
    });
}

#[test]
fn what_an_exclusive_step_sends_is_limited_and_checked() {
    let limits = nextthink::Limits { messages_per_tick: 10, ..Default::default() };
    let flood = |_: &mut World, step: &Step| (0..u64::MAX).for_each(|it| step.emit(Note(it)));
    let error = inline().exclusive(flood).limits(limits).build().unwrap().tick().unwrap_err();
    assert_eq!(error.fault, nextthink::Fault::Limit);
    assert_mentions(error, &["more than 10 messages"]);

    let calls = std::sync::atomic::AtomicU64::new(0);
    let fickle = move |_: &mut World, step: &Step| {
        step.emit(Note(calls.fetch_add(1, std::sync::atomic::Ordering::Relaxed)));
    };
    let mut sim = inline().exclusive(fickle).named("fickle").self_check().build().unwrap();
    assert_eq!(sim.tick().unwrap_err().think.as_deref(), Some("fickle"));
}
